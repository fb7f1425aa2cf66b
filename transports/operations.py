"""What an operator sees of each handoff and parse: one log line when it ends, and one OpenTelemetry span.

Both are made of states, codes and times alone, so neither can hold a user's text, a key or a token.
"""

import time
from collections.abc import Callable, Mapping
from typing import cast
from weakref import WeakKeyDictionary

from opentelemetry import trace

from ..engine.lifecycle.handoff import Handoff
from ..engine.lifecycle.intent import Intent
from ..engine.lifecycle.machine import Stateful, Transition
from ..engine.lifecycle.parse import Parse
from .stderr import take_over_warnings, write_line

# Whoever knows a handoff's whole id may continue it. This much tells lines apart, and leaves 96 bits unknown.
_SHOWN_OF_AN_ID = 10

_tracer = trace.get_tracer("intent_runtime")


def log_operations(instances: Mapping[str, Intent], write: Callable[[str], object] | None = None) -> None:
    """Report these instances' work from now on. Lines go to stderr, or to `write`, such as a logger's `info`."""
    if write is None:
        take_over_warnings()
    for name, intent in instances.items():
        intent.observe(_Reporter(name, write or _write_with_time))


class _Reporter:
    def __init__(self, instance: str, write: Callable[[str], object]) -> None:
        self._instance = instance
        self._write = write
        self._spans = WeakKeyDictionary[Stateful, trace.Span]()

    def __call__(self, step: Transition) -> None:
        if step.source is None:
            if (span := _tracer.start_span(f"intent.{step.machine}")).is_recording():
                self._spans[step.subject] = span
        elif step.source != step.target and step.subject.table.is_final(step.target):
            self._finish(step)
        elif span := self._spans.get(step.subject):
            span.add_event(step.event, {"intent.code": step.reason} if step.reason else None)

    def _finish(self, step: Transition) -> None:
        facts = self._facts(step)
        if span := self._spans.pop(step.subject, None):
            span.set_attributes({f"intent.{key}": value for key, value in facts.items()})
            if step.target in ("failed", "expired"):
                span.set_status(trace.StatusCode.ERROR, step.reason)
            span.end()
        pairs = " ".join(f"{key}={value}" for key, value in facts.items())
        self._write(f"{step.machine} {pairs} ms={step.subject.age * 1000:.0f}")

    def _facts(self, step: Transition) -> dict[str, str | int]:
        work = cast("Handoff | Parse", step.subject)
        history = work.history
        return {
            "id": work.id[:_SHOWN_OF_AN_ID],
            "instance": self._instance,
            "session": work.session_id or "-",
            "states": ">".join(dict.fromkeys([work.table.initial, *(each.target for each in history)])),
            "event": step.event,
            "code": step.reason or "OK",
            "rejected": sum(each.event in ("reject", "exhaust") for each in history),
        }


def _write_with_time(line: str) -> None:
    write_line(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {line}")
