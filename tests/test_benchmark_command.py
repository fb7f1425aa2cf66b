"""The benchmarks of the servers and the parser still run, at a tiny size. A row fails if it gets a wrong answer."""

import subprocess
import sys
from pathlib import Path

import pytest

FIGURES = {"stdio": 3, "http": 1, "start": 1, "parse": 3, "scaling": 3, "holding": 2}
TINY = """
from benchmarks.__main__ import main
from benchmarks.rows import holding, replicas, scaling
holding.LOADS = {name: load for name, load in holding.LOADS.items() if "512 edits" in name or "million" in name}
scaling.STEPS = scaling.STEPS[::2]
replicas.TURNS, replicas.KILLS = 60_000, 2000
main()
"""


def tables_of(*groups):
    """Each row's lines. The groups run side by side, since most of the time goes into starting servers."""
    options = {"cwd": Path(__file__).parents[1], "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [sys.executable, "-X", "utf8", "-c", TINY, "--scale", "0.001"]
    for process in [subprocess.Popen([*command, *rows], **options) for rows in groups]:
        output, _ = process.communicate(timeout=600)
        assert process.returncode == ("MISS" in output)
        for table in output.replace("\n  ", "\t").splitlines():
            row, *lines = table.split("\t")
            yield row, [" ".join(line.split()) for line in lines]


@pytest.fixture(scope="module")
def tables():
    first, second = "stdio start scaling stores replicas", "http parse tokens endurance holding faults"
    return dict(tables_of(first.split(), second.split()))


def test_each_timed_row_gives_its_figures(tables):
    assert {row: len(tables[row]) for row in FIGURES} == FIGURES
    assert sum("SQLite" in line for line in tables["stores"]) == 4


def test_the_candidate_does_not_grow_and_the_task_is_small(tables):
    candidate, _, task = tables["tokens"]
    assert candidate.startswith("pass candidate")
    assert task.startswith("pass task")


def test_killed_replicas_on_sqlite_give_no_wrong_answer(tables):
    assert tables["replicas"][0].startswith("pass SQLite: wrong answers in 60 turns 0 (2 kills")


@pytest.mark.usefixtures("redis_url")
def test_killed_replicas_on_redis_give_no_wrong_answer_and_leave_nothing_for_ever(tables):
    assert tables["replicas"][1].startswith("pass Redis: wrong answers in 60 turns 0 (2 kills")
    assert tables["endurance"][0].startswith("pass wrong answers in 100 turns")
    assert tables["endurance"][-1].startswith("pass keys")


def test_enough_of_a_models_mistakes_are_stopped(tables):
    assert any(line.startswith("pass mistakes that this engine stops") for line in tables["faults"])
