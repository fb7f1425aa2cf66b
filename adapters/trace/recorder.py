"""Turns transitions into records. It writes inside the transition, so each is in the file before its answer is sent.

A trace is an aid, so a file that cannot be written costs records and never a recognition. What does reach the file
can always be read: a step is written only where its instance and its request stand before it.
"""

import logging
import os
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, Self
from weakref import WeakSet

from ...engine.contract.errors import ErrorBody, IntentError
from ...engine.contract.ids import random_id
from ...engine.contract.plain import has_surrogate, without_surrogates
from ...engine.contract.shape import error_at
from ...engine.contract.wire import JsonObject
from ...engine.lifecycle.handoff import Handoff
from ...engine.lifecycle.intent import Intent
from ...engine.lifecycle.machine import Stateful, Transition
from ...engine.lifecycle.parse import Parse
from .appending import TraceFile
from .records import VERSION, InstanceRecord, StepRecord, to_base64
from .secrecy import Secrets, short_id

_log = logging.getLogger("intent_runtime")


class Trace:
    """Appends the steps of the instances that it watches to a file, which then holds users' text."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = TraceFile(Path(path))
        self._run = random_id("r")
        self._lock = RLock()
        self._secrets = Secrets()
        self._watched: dict[str, Intent] = {}
        self._instances_in_file: set[str] = set()
        self._requests_in_file: WeakSet[Stateful] = WeakSet()
        self._closed = self._warned = False

    def watch(self, intent: Intent, name: str = "main") -> None:
        """Record the handoffs and parses that `intent` starts from now on. `replay --config` finds it by `name`."""
        with self._lock:
            if name not in self._watched:
                self._watched[name] = intent
                intent.observe(partial(self._record, name))
            elif self._watched[name] is not intent:
                raise error_at("CONFIG_INVALID", "config", "/name", "is taken by another instance of this trace")

    def on_transition(self, step: Transition) -> None:
        """The `on_transition` callback for sessions. Handoffs and parses are left to `watch`."""
        if step.machine == "session":
            self._record(None, step)

    def close(self) -> None:
        """Stop recording. Nothing is buffered, so a trace that is never closed loses nothing."""
        with self._lock:
            self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, instance: str | None, step: Transition) -> None:
        with self._lock:
            if self._closed:
                return
            if step.source is None and isinstance(step.subject, Handoff):
                self._secrets.note(step.subject)
            try:
                self._write(instance, step)
            except OSError as error:
                if not self._warned:
                    _log.warning("The trace %s is losing records: %s.", self._file.path, error.strerror)
                self._warned = True

    def _write(self, instance: str | None, step: Transition) -> None:
        lines = self._secrets.hide(self._step_record(instance, step).to_json()) + "\n"
        with self._file.locked() as file:
            if self._file.has_lost_lines(file):
                self._instances_in_file.clear()
                self._requests_in_file.clear()
            if instance is not None and step.source and step.subject not in self._requests_in_file:
                return
            if instance is not None and instance not in self._instances_in_file:
                lines = f"{self._instance_record(instance).to_json()}\n{lines}"
            self._file.append(file, lines.encode())
        if instance is not None:
            self._instances_in_file.add(instance)
            self._requests_in_file.add(step.subject)

    def _instance_record(self, name: str) -> InstanceRecord:
        return InstanceRecord(**self._heading("instance"), name=name, settings=_settings(self._watched[name]))

    def _step_record(self, instance: str | None, step: Transition) -> StepRecord:
        subject, candidate = step.subject, step.candidate
        parts: dict[str, Any] = {"machine": step.machine, "id": subject.id}
        if isinstance(subject, Handoff):
            parts["id"] = short_id(subject.id)
        if step.source is None and isinstance(subject, Handoff | Parse):
            previous = subject.record.previous if isinstance(subject, Handoff) else None
            parts |= {"session": subject.session_id, "previous": previous and short_id(previous)}
        if candidate is not None and has_surrogate(candidate):
            parts["candidate_bytes"] = to_base64(self._secrets.hide(candidate))
            candidate = without_surrogates(candidate)
        return StepRecord(
            **self._heading("step"),
            **parts,
            instance=instance,
            event=step.event,
            source=step.source,
            target=step.target,
            request=step.request,
            candidate=candidate,
            result=step.result,
            error=step.error and _body(step.error),
        )

    def _heading(self, kind: str) -> dict[str, Any]:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        return {"trace": VERSION, "run": self._run, "time": time, "type": kind}


def _settings(intent: Intent) -> JsonObject:
    """The configuration's wire form has no executor. A pydantic class is recorded as the JSON Schema made of it."""
    compiled = intent.recognizer.compiled
    schemas = {"schema": compiled.schema, "extensionSchema": compiled.labels}
    return intent.config.to_dict() | {key: schema.document for key, schema in schemas.items() if schema}


def _body(error: IntentError) -> ErrorBody:
    details = error.details
    if details and details.newer_request_id:
        details = details.model_copy(update={"newer_request_id": short_id(details.newer_request_id)})
    return error.to_body().model_copy(update={"details": details})
