"""The tables decide: take out the check of the source state, or any one guard, and a test of behaviour fails."""

import asyncio
import inspect
from dataclasses import replace

import pytest
import test_conversation
import test_handoff
import test_named
import test_parse
import test_sessions
import test_tickets

from intent_runtime.engine.lifecycle import machine
from intent_runtime.engine.lifecycle.tables import TABLES

GUARDED = [(table, row) for table in TABLES for row in table.rows if row.guard]
# The tests that a machine is most likely to fail come first.
MODULES = {
    "handoff": [test_handoff, test_tickets],
    "parse": [test_parse, test_named],
    "message": [test_named, test_conversation],
    "session": [test_sessions],
}
# These repeat one step hundreds of times, and would add only time.
LONG = ("200_turns", "any_number_and_size", "too_many_are_refused", "take_turns", "at_the_fork", "long_unread")


def a_test_fails(table):
    plain = [
        test
        for module in MODULES[table.name]
        for name, test in vars(module).items()
        if not any(part in name for part in LONG)
        if name.startswith("test_") and not inspect.signature(test).parameters
    ]
    for test in plain:
        try:
            asyncio.run(asyncio.wait_for(test(), 30)) if inspect.iscoroutinefunction(test) else test()
        except (Exception, pytest.fail.Exception):
            return True
    return False


def mutate(monkeypatch, table, rows):
    build, mutant = machine._machine, replace(table, rows=tuple(rows))
    monkeypatch.setattr(machine, "_machine", lambda each: build(mutant if each is table else each))


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_the_same_tests_pass_on_the_real_table(table, monkeypatch):
    mutate(monkeypatch, table, table.rows)
    assert not a_test_fails(table)


@pytest.mark.parametrize(
    ("table", "row"), GUARDED, ids=[f"{t.name} {r.source} {r.event} {r.guard}" for t, r in GUARDED]
)
@pytest.mark.parametrize("change", ["always holds", "never holds"])
def test_each_guard_is_needed(table, row, change, monkeypatch):
    stand_in = replace(row, guard="") if change == "always holds" else replace(row, on="nothing")
    mutate(monkeypatch, table, [stand_in if each is row else each for each in table.rows])
    assert a_test_fails(table)


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_the_source_state_is_needed(table, monkeypatch):
    mutate(monkeypatch, table, [replace(row, source=state) for row in table.rows for state in table.states])
    assert a_test_fails(table)
