"""Turns transitions into records. Observers are told before a call returns, so a record is written before its answer.

A trace is an aid, so a file that cannot be written costs records and never a recognition. What does reach the file
can always be read: each run's first step of a recognition holds the request, and stands after its instance.
"""

import logging
import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, Self

from cachetools import LRUCache

from ...engine.contract.errors import error_at
from ...engine.contract.ids import random_id
from ...engine.contract.plain import has_surrogate, without_surrogates
from ...engine.contract.result import IntentResult
from ...engine.lifecycle.handoff import Handoff
from ...engine.lifecycle.intent import Intent
from ...engine.lifecycle.machine import Transition
from .appending import TraceFile
from .records import VERSION, InstanceRecord, StepRecord, sources_in, to_base64
from .redaction import Redactor, redacted_settings

_log = logging.getLogger("intent_runtime")

_TICKET = re.compile(r"(h-[0-9a-f]{12})[0-9a-f]{20}|([tv])-[0-9a-f]{32}")
_REMEMBERED_REQUESTS = 8192


class Trace:
    """Appends the steps of the instances that it watches to a file, which then holds users' text.

    Fields that a schema marks as secret are masked. `redact` is given each other text before it is written, and
    returns what to write in its place.
    """

    def __init__(self, path: str | os.PathLike[str], *, redact: Callable[[str], str] | None = None) -> None:
        if redact is not None and not callable(redact):
            raise error_at("CONFIG_INVALID", "config", "/redact", "should be a function from a text to a text")
        self._file = TraceFile(Path(path))
        self._run = random_id("r")
        self._lock = RLock()
        self._redact = redact
        self._watched: dict[str, Intent] = {}
        self._instances_in_file: set[str] = set()
        self._requests_in_file = LRUCache[tuple[str | None, str], int](_REMEMBERED_REQUESTS)
        """A hash of the request that was last written for a recognition, so that its later steps need not repeat it."""
        self._closed = self._warned = False

    def watch(self, intent: Intent, name: str = "main") -> None:
        """Record the handoffs, parses and messages of `intent` from now on. `replay --config` finds it by `name`."""
        with self._lock:
            if name not in self._watched:
                self._watched[name] = intent
                intent.observe(partial(self._record, name, Redactor.of(intent.recognizer.compiled, self._redact)))
            elif self._watched[name] is not intent:
                raise error_at("CONFIG_INVALID", "config", "/name", "is taken by another instance of this trace")

    def on_transition(self, step: Transition) -> None:
        """The `on_transition` callback for sessions. The other machines are left to `watch`."""
        if step.machine == "session":
            self._record(None, None, step)

    def close(self) -> None:
        """Stop recording. Nothing is buffered, so a trace that is never closed loses nothing."""
        with self._lock:
            self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, instance: str | None, redactor: Redactor | None, step: Transition) -> None:
        if self._closed:
            return
        # The caller's hook runs outside the lock, so a slow one keeps no other thread waiting.
        record = self._step_record(instance, step)
        record = _encodable(redactor.redacted(record) if redactor else record)
        with self._lock:
            try:
                self._write(record)
            except OSError as error:
                if not self._warned:
                    _log.warning("The trace %s is losing records: %s.", self._file.path, error.strerror)
                self._warned = True

    def _write(self, record: StepRecord) -> None:
        instance, key = record.instance, (record.instance, record.id)
        request = hash(record.request.to_json()) if record.request and record.machine != "message" else None
        with self._file.locked() as file:
            if self._file.has_lost_lines(file):
                self._instances_in_file.clear()
                self._requests_in_file.clear()
            if record.machine == "parse" and request is None and key not in self._requests_in_file:
                return
            if record.source and request is not None and self._requests_in_file.get(key) == request:
                record = record.model_copy(update={"request": None})
            lines = _without_tickets(record.to_json()) + "\n"
            if instance is not None and instance not in self._instances_in_file:
                lines = f"{self._instance_record(instance).to_json()}\n{lines}"
            self._file.append(file, lines.encode())
        if instance is not None:
            self._instances_in_file.add(instance)
        if request is not None:
            self._requests_in_file[key] = request

    def _instance_record(self, name: str) -> InstanceRecord:
        compiled = self._watched[name].recognizer.compiled
        heading, settings = self._heading("instance"), redacted_settings(compiled)
        return InstanceRecord(**heading, name=name, settings=settings, classes=compiled.has_classes or None)

    def _step_record(self, instance: str | None, step: Transition) -> StepRecord:
        subject, request = step.subject, step.request
        if request is None and isinstance(subject, Handoff):
            # Its `prepare` may be in another process's file.
            request = subject.request
        parts: dict[str, Any] = {"machine": step.machine, "id": subject.id, "instance": instance}
        record = StepRecord(
            **self._heading("step"),
            **parts,
            event=step.event,
            source=step.source,
            target=step.target,
            session=subject.session_id if instance is not None else None,
            previous=subject.previous if isinstance(subject, Handoff) else None,
            request=request,
            result=step.result,
            quote_starts=_quote_starts(step.result) if step.result else None,
            error=step.error and step.error.to_body(),
        )
        return record if step.candidate is None else record.model_copy(update={"candidate": step.candidate})

    def _heading(self, kind: str) -> dict[str, Any]:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        return {"trace": VERSION, "run": self._run, "time": time, "type": kind}


def _quote_starts(result: IntentResult) -> dict[str, int] | None:
    """A result names a quote's words and not their place. Only a quote that stands once in the message needs none."""
    text = result.input
    return {
        place: source.start
        for place, source in sources_in(result)
        if source.start is not None and source.quote
        if source.root != "input" or text.find(source.quote) != text.rfind(source.quote)
    } or None


def _encodable(record: StepRecord) -> StepRecord:
    if record.candidate is None or not has_surrogate(record.candidate):
        return record
    exact = to_base64(_without_tickets(record.candidate))
    return record.model_copy(update={"candidate": without_surrogates(record.candidate), "candidate_bytes": exact})


def _without_tickets(text: str) -> str:
    """Whoever knows a handoff's id and token, or a conversation's minted name, can continue it. So none is held whole.

    They are found by their shape, since a model may copy the ticket of a handoff that only another process has seen.
    The 48 bits that stay of an id tell a trace's handoffs apart, and leave 80 unknown.
    """
    return _TICKET.sub(lambda found: found[1] or f"{found[2]}-hidden", text)
