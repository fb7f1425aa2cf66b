"""Reads traces back into stories: the steps of one handoff, parse, message or session each.

The steps of a handoff or a message may come from several processes, in one file or many, and not in the order in which
they were taken. So all lines are read first, and each story is then put in order by its machine's table and by time.

A line that a crash cut off costs only itself, with a warning. Any other damage is refused with its line, because a
replay that skipped it would vouch for traffic that it never saw.
"""

import codecs
import heapq
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic_core import from_json

from ...engine.contract.config import read_config
from ...engine.contract.errors import IntentError, cause_of
from ...engine.contract.request import Request
from ...engine.contract.sources import pointer
from ...engine.lifecycle.tables import TABLES
from .records import SEAL, VERSION, InstanceRecord, Record, StepRecord, begins_as_a_record

_RECORD = TypeAdapter[Record](Record)


@dataclass(frozen=True, slots=True)
class Attempt:
    """A step that judged a candidate, with the configuration and the request that it was judged under."""

    step: StepRecord
    instance: InstanceRecord
    request: Request


@dataclass(frozen=True, slots=True)
class Recognition:
    """A handoff or a parse."""

    number: int
    """Its place in the trace, from 1. `replay` and `inspect` both call it by this."""
    place: str
    """Its first line, with the file's name if there are several."""
    instance: InstanceRecord
    request: Request
    """As it was last recognised."""
    steps: list[StepRecord]
    attempts: list[Attempt]

    @property
    def accepting(self) -> StepRecord | None:
        return next((step for step in self.steps if step.result), None)


@dataclass(frozen=True, slots=True)
class Stories:
    recognitions: list[Recognition]
    messages: list[list[StepRecord]]
    sessions: dict[str, list[StepRecord]]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class _Line:
    path: Path
    number: int
    step: StepRecord
    instance: InstanceRecord | None
    request: Request | None
    """The step's own, or else the one that its run last wrote for this recognition."""


class _DamageError(Exception):
    """The text completes "line N ..."."""


def read_trace(*paths: Path) -> Stories:
    """One trace from one file or several. Raises `INPUT_INVALID` if any is damaged."""
    reader = _Reader(names_files=len(paths) > 1)
    by_subject: dict[tuple[object, ...], list[_Line]] = defaultdict(list)
    for line in heapq.merge(*(reader.read(path) for path in paths), key=lambda line: line.step.time):
        by_subject[_subject(line.step)].append(line)
    stories = Stories([], [], {}, reader.warnings)
    for lines in by_subject.values():
        lines.sort(key=lambda line: (_stage(line.step.machine, line.step.source, line.step.target), line.step.time))
        first, steps = lines[0], [line.step for line in lines]
        if first.step.machine == "session":
            stories.sessions[first.step.id] = steps
        elif first.step.machine == "message":
            stories.messages.append(steps)
        else:
            stories.recognitions.append(_recognition(len(stories.recognitions) + 1, reader.place(first), lines))
    if not stories.recognitions:
        stories.warnings.append("The trace holds no recognition.")
    return stories


def _subject(step: StepRecord) -> tuple[object, ...]:
    """A parse stays in its process, and a message's id is unique only in its conversation."""
    within = {"parse": (step.run, step.instance), "message": step.session}.get(step.machine)
    return step.machine, within, step.id


@cache
def _stage(machine: str, source: str | None, target: str) -> int:
    """Birth, work, the ending, and what follows it. That order holds even where two hosts' clocks disagree."""
    table = next(each for each in TABLES if each.name == machine)
    return 0 if source is None else 1 + table.is_final(target) + table.is_final(source)


def _recognition(number: int, place: str, lines: list[_Line]) -> Recognition:
    known = [Attempt(each.step, each.instance, each.request) for each in lines if each.instance and each.request]
    attempts = [each for each in known if each.step.candidate is not None]
    last = (attempts or known)[-1]
    return Recognition(number, place, last.instance, last.request, [line.step for line in lines], attempts)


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
    def __init__(self, *, names_files: bool) -> None:
        self.warnings: list[str] = []
        self._names_files = names_files
        self._instances: dict[tuple[str, str | None], InstanceRecord] = {}
        self._requests: dict[tuple[str, str | None, str], Request] = {}
        self._earlier_lines: set[int] = set()

    def place(self, line: _Line) -> str:
        return f"{line.path} line {line.number}" if self._names_files else f"line {line.number}"

    def read(self, path: Path) -> list[_Line]:
        """A line that an earlier file has too is read once, so that a file may be given along with a copy of it."""
        found: list[_Line] = []
        digests: set[int] = set()
        for number, text, is_last in _lines(path):
            digests.add(hash(text))
            if hash(text) in self._earlier_lines:
                continue
            try:
                record = _parse(text, is_last=is_last)
                if record is None:
                    where = f" of {path}" if self._names_files else ""
                    self.warnings.append(f"Line {number}{where} was cut off while it was written, and is left out.")
                elif isinstance(record, InstanceRecord):
                    self._describe(record)
                else:
                    found.append(_Line(path, number, record, *self._setting_of(record)))
            except _DamageError as damage:
                raise IntentError("INPUT_INVALID", f"{path}: line {number} {damage}.", "input") from None
        self._earlier_lines |= digests
        return found

    def _describe(self, instance: InstanceRecord) -> None:
        try:
            read_config(instance.settings)
        except IntentError as error:
            raise _DamageError(f"is damaged: settings/{error.message.removesuffix('.')}") from None
        self._instances[instance.run, instance.name] = instance

    def _setting_of(self, step: StepRecord) -> tuple[InstanceRecord | None, Request | None]:
        if step.machine in ("session", "message"):
            return None, None
        if (instance := self._instances.get((step.run, step.instance))) is None:
            raise _DamageError("names an instance that no earlier line describes. Lines are missing before it")
        key = (step.run, step.instance, step.id)
        if (request := step.request or self._requests.get(key)) is None:
            if step.source is None:
                raise _DamageError(f"begins a {step.machine} and has no request")
            raise _DamageError(f"continues a {step.machine} that no earlier line begins. Lines are missing before it")
        is_verdict = step.event in ("accept", "reject", "exhaust")
        if is_verdict and (step.candidate is None or not (step.result or step.error)):
            raise _DamageError("judges a candidate, and lacks the candidate or its outcome")
        self._requests[key] = request
        return instance, request


def _parse(line: bytes, *, is_last: bool) -> Record | None:
    """None for a line that was cut off."""
    text = line.removesuffix(SEAL)
    try:
        return _RECORD.validate_json(text)
    except ValidationError as error:
        if line.endswith(SEAL) or (is_last and _is_unfinished(text, error)):
            return None
        raise _DamageError(_cause(text, error)) from None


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
