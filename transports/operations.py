"""What an operator sees: a log line and an OpenTelemetry span for each handoff and parse, and OpenTelemetry metrics.

All are made of states, codes, counts and times alone, so none can hold a user's text, a key or a ticket.
"""

import time
from collections.abc import Callable, Mapping
from threading import Lock

from cachetools import LRUCache
from opentelemetry import metrics, trace

from ..engine.contract.errors import IntentError
from ..engine.contract.model import Usage
from ..engine.lifecycle.intent import Intent
from ..engine.lifecycle.machine import Transition
from ..engine.lifecycle.parse import Parse
from .stderr import take_over_warnings, write_line

# Whoever knows a handoff's whole id may continue it. This much tells lines apart, and leaves 96 bits unknown.
_SHOWN_OF_AN_ID = 10
_REMEMBERED_PARENTS = 8192
# From a cached answer to a handoff that waits for half an hour. OpenTelemetry's default buckets suit milliseconds.
_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 1800)

_tracer = trace.get_tracer("intent_runtime")
_meter = metrics.get_meter("intent_runtime")
_turns = _meter.create_counter("intent.turns", "{turn}", "Handoffs and parses that ended")
_duration = _meter.create_histogram(
    "intent.turn.duration", "s", "Time from a turn's start to its end", explicit_bucket_boundaries_advisory=_SECONDS
)
_rejections = _meter.create_counter("intent.rejections", "{candidate}", "Candidates that broke a rule")
_tokens = _meter.create_counter("intent.tokens", "{token}", "Tokens that the model's provider reported")
_unread = _meter.create_counter("intent.messages.unread", "{message}", "Messages that could not be read")
_sessions = _meter.create_up_down_counter("intent.sessions.open", "{session}", "Sessions that hold a slot")
_sessions_ended = _meter.create_counter("intent.sessions.ended", "{session}", "Sessions that ended")
_store_errors = _meter.create_counter("intent.store.errors", "{error}", "Tool calls and sweeps that the store failed")


def log_operations(instances: Mapping[str, Intent], write: Callable[[str], object] | None = None) -> None:
    """Report these instances' work from now on. Lines go to stderr, or to `write`, such as a logger's `info`."""
    if write is None:
        take_over_warnings()
    for name, intent in instances.items():
        intent.observe(_Reporter(name, write or _write_with_time))


def count_session(step: Transition) -> None:
    """An observer of sessions."""
    if step.source is None:
        _sessions.add(1)
    elif _is_end(step):
        _sessions.add(-1)
        _sessions_ended.add(1, {"intent.event": step.event})


def count_store_error(error: IntentError) -> None:
    """Count `error` if it is the store's."""
    if error.stage == "store":
        _store_errors.add(1, {"intent.code": error.code})


class _Reporter:
    """Observes one instance.

    A handoff may end in another process than it began in, or never be heard of again. So no span is held open: it is
    made at the end, from the history. Only the span of the call that began the turn is remembered, to be its parent.
    """

    def __init__(self, instance: str, write: Callable[[str], object]) -> None:
        self._instance = instance
        self._labels = {"intent.instance": instance}
        self._write = write
        self._parents = LRUCache[str, trace.SpanContext](_REMEMBERED_PARENTS)
        self._lock = Lock()

    def __call__(self, step: Transition) -> None:
        if step.machine == "message":
            if step.target == "unread":
                _unread.add(1, self._labels | {"intent.event": step.event})
        elif step.source is None:
            if (parent := trace.get_current_span().get_span_context()).is_valid:
                with self._lock:
                    self._parents[step.subject.id] = parent
        else:
            if step.error and step.event in ("reject", "exhaust"):
                for rule in {violation.rule for violation in step.error.violations}:
                    _rejections.add(1, self._labels | {"intent.rule": rule})
            if _is_end(step):
                self._finish(step)

    def _finish(self, step: Transition) -> None:
        seconds = step.subject.age
        usage = step.subject.usage if isinstance(step.subject, Parse) else None
        labels = self._labels | {"intent.machine": step.machine, "intent.outcome": step.target}
        _turns.add(1, labels | {"intent.code": step.reason or "OK"})
        _duration.record(seconds, labels)
        if usage:
            _tokens.add(usage.input_tokens, self._labels | {"intent.token.type": "input"})
            _tokens.add(usage.output_tokens, self._labels | {"intent.token.type": "output"})
        facts = self._facts(step, usage)
        self._record_span(step, facts, seconds)
        pairs = " ".join(f"{key}={value}" for key, value in facts.items())
        self._write(f"{step.machine} {pairs} ms={seconds * 1000:.0f}")

    def _facts(self, step: Transition, usage: Usage | None) -> dict[str, str | int]:
        turn = step.subject
        history = turn.history
        return {
            "id": turn.id[:_SHOWN_OF_AN_ID],
            "instance": self._instance,
            "session": turn.session_id or "-",
            "states": ">".join(dict.fromkeys([turn.table.initial, *(each.target for each in history)])),
            "event": step.event,
            "code": step.reason or "OK",
            "rejected": sum(each.event in ("reject", "exhaust") for each in history),
            **(usage.model_dump(by_alias=False) if usage else {}),
        }

    def _record_span(self, step: Transition, facts: Mapping[str, str | int], seconds: float) -> None:
        with self._lock:
            parent = self._parents.pop(step.subject.id, None)
        context = trace.set_span_in_context(trace.NonRecordingSpan(parent)) if parent else None
        now = time.time_ns()
        span = _tracer.start_span(f"intent.{step.machine}", context, start_time=now - int(seconds * 1e9))
        if span.is_recording():
            span.set_attributes({f"intent.{key}": value for key, value in facts.items()})
            for each in step.subject.history[:-1]:
                if each.source is not None:
                    code = {"intent.code": each.reason} if each.reason else None
                    span.add_event(each.event, code, now - int((step.time - each.time) * 1e9))
            if step.target in ("failed", "expired"):
                span.set_status(trace.StatusCode.ERROR, step.reason)
        span.end(now)


def _is_end(step: Transition) -> bool:
    return step.source != step.target and step.subject.table.is_final(step.target)


def _write_with_time(line: str) -> None:
    write_line(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {line}")
