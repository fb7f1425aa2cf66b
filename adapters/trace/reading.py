"""Reads a trace back into stories: the steps of one handoff, parse or session each.

A line that a crash cut off costs only itself, with a warning. Any other damage is refused with its line, because a
replay that skipped it would vouch for traffic that it never saw.
"""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic_core import from_json

from ...engine.contract.config import read_config
from ...engine.contract.errors import IntentError
from ...engine.contract.pointers import pointer
from ...engine.contract.request import Request
from ...engine.contract.shape import cause_of
from .records import SEAL, VERSION, InstanceRecord, Record, StepRecord, begins_as_a_record

_RECORD = TypeAdapter[Record](Record)


@dataclass(frozen=True, slots=True)
class Recognition:
    """A handoff or a parse."""

    number: int
    """Its place in the trace, from 1. `replay` and `inspect` both call it by this."""
    line: int
    instance: InstanceRecord
    request: Request
    steps: list[StepRecord]

    @property
    def attempts(self) -> list[StepRecord]:
        """The steps that judged a candidate."""
        return [step for step in self.steps if step.candidate is not None]


@dataclass(slots=True)
class Stories:
    recognitions: list[Recognition] = field(default_factory=list[Recognition])
    sessions: dict[str, list[StepRecord]] = field(default_factory=dict[str, list[StepRecord]])
    warnings: list[str] = field(default_factory=list[str])


class _DamageError(Exception):
    """The text completes "line N ..."."""


def read_trace(path: Path) -> Stories:
    """Raises `INPUT_INVALID` for a damaged trace."""
    reader = _Reader()
    for number, line, is_last in _lines(path):
        try:
            reader.read(number, line, is_last=is_last)
        except _DamageError as damage:
            raise IntentError("INPUT_INVALID", f"{path}: line {number} {damage}.", "input") from None
    if not reader.stories.recognitions:
        reader.stories.warnings.append("The trace holds no recognition.")
    return reader.stories


def _lines(path: Path) -> Iterator[tuple[int, bytes, bool]]:
    """Each filled line, with its number and whether it is the last. As bytes, since a cut can split a character."""
    with path.open("rb") as file:
        stripped = (line.removeprefix(codecs.BOM_UTF8).strip() for line in file)
        filled = ((number, line) for number, line in enumerate(stripped, 1) if line)
        current = next(filled, None)
        while current:
            following = next(filled, None)
            yield *current, following is None
            current = following


class _Reader:
    def __init__(self) -> None:
        self.stories = Stories()
        self._instances: dict[tuple[str, str | None], InstanceRecord] = {}
        self._recognitions: dict[tuple[str, str | None, str], Recognition] = {}

    def read(self, number: int, line: bytes, *, is_last: bool) -> None:
        text = line.removesuffix(SEAL)
        try:
            record = _RECORD.validate_json(text)
        except ValidationError as error:
            if not (line.endswith(SEAL) or (is_last and _is_unfinished(text, error))):
                raise _DamageError(_cause(text, error)) from None
            self.stories.warnings.append(f"Line {number} was cut off while it was written, and is left out.")
            return
        if isinstance(record, InstanceRecord):
            self._describe(record)
        elif record.machine == "session":
            self.stories.sessions.setdefault(record.id, []).append(record)
        elif record.source is None:
            self._begin(number, record)
        else:
            self._continue(record)

    def _describe(self, instance: InstanceRecord) -> None:
        try:
            read_config(instance.settings)
        except IntentError as error:
            raise _DamageError(f"is damaged: settings/{error.message.removesuffix('.')}") from None
        self._instances[instance.run, instance.name] = instance

    def _begin(self, line: int, step: StepRecord) -> None:
        if (instance := self._instances.get((step.run, step.instance))) is None:
            raise _DamageError("names an instance that no earlier line describes. Lines are missing before it")
        if step.request is None:
            raise _DamageError(f"begins a {step.machine} and has no request")
        recognition = Recognition(len(self.stories.recognitions) + 1, line, instance, step.request, [step])
        self.stories.recognitions.append(recognition)
        self._recognitions[step.run, step.instance, step.id] = recognition

    def _continue(self, step: StepRecord) -> None:
        if (recognition := self._recognitions.get((step.run, step.instance, step.id))) is None:
            raise _DamageError(f"continues a {step.machine} that no earlier line begins. Lines are missing before it")
        is_verdict = step.event in ("accept", "reject", "exhaust")
        if is_verdict and (step.candidate is None or not (step.result or step.error)):
            raise _DamageError("judges a candidate, and lacks the candidate or its outcome")
        recognition.steps.append(step)


def _is_unfinished(text: bytes, error: ValidationError) -> bool:
    return begins_as_a_record(text) and error.errors()[0]["msg"].startswith("Invalid JSON: EOF")


def _cause(text: bytes, error: ValidationError) -> str:
    first = error.errors(include_url=False, include_input=False)[0]
    if first["type"] == "json_invalid":
        problem = first["msg"].removeprefix("Invalid JSON: ").replace(" line 1", "")
        return f"is not JSON ({problem}). A trace is UTF-8 text with one record on each line"
    document: JsonValue = from_json(text)
    if isinstance(document, dict) and isinstance(version := document.get("trace"), int) and version > VERSION:
        return f"is of trace version {version}, and this release reads up to {VERSION}. Upgrade intent-runtime"
    # The first step of a place is the record's type.
    if place := pointer(*first["loc"][1:]):
        return f"is damaged: {place[1:200]} {cause_of(first)}"
    return "is not a trace record"
