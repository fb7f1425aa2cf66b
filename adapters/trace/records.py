"""What a line of a trace holds.

Each line carries its own version and its writer's `run`, because several processes and releases append to one file.
Version 1 only ever gains keys that may be left out.
"""

import base64
from collections.abc import Iterator
from typing import Annotated, Literal, cast

from pydantic import Field, field_validator

from ...engine.contract.errors import ErrorBody
from ...engine.contract.request import Request
from ...engine.contract.result import IntentResult
from ...engine.contract.sources import SourceRef
from ...engine.contract.wire import JsonObject, Omittable, WireModel

VERSION = 1
_OPENING = b'{"trace":'
SEAL = b" <cut off>"
"""What a writer puts after a line that it finds unfinished, so that readers can tell it from damage."""


class _Record(WireModel):
    trace: Literal[1]
    run: str
    time: str


class InstanceRecord(_Record):
    """What replay needs of an instance. It comes before the run's first step of that instance."""

    type: Literal["instance"]
    name: str
    settings: JsonObject
    classes: Omittable[bool] = None
    """True if a schema was a Python class. `settings` then has its JSON Schema, which lacks its validators."""


class StepRecord(_Record):
    type: Literal["step"]
    machine: Literal["handoff", "parse", "message", "session"]
    id: str
    event: str
    source: Omittable[str] = None
    target: str
    instance: Omittable[str] = None
    session: Omittable[str] = None
    previous: Omittable[str] = None
    request: Omittable[Request] = None
    candidate: Omittable[str] = None
    candidate_bytes: Omittable[str] = None
    """In base 64, for a candidate with a lone surrogate. JSON cannot carry one, so `candidate` spells it out."""
    result: Omittable[IntentResult] = None
    quote_starts: Omittable[dict[str, int]] = None
    """Where the engine found each quote of `result` whose words occur more than once, by the source's JSON Pointer."""
    error: Omittable[ErrorBody] = None
    redacted: Omittable[bool] = None
    """True if redaction changed anything, so that the record no longer says exactly what the engine saw."""

    @field_validator("candidate_bytes")
    @classmethod
    def _decodable(cls, encoded: str) -> str:
        _from_base64(encoded)
        return encoded

    @property
    def exact_candidate(self) -> str | None:
        return _from_base64(self.candidate_bytes) if self.candidate_bytes else self.candidate


def models_in(part: object, place: str = "") -> Iterator[tuple[str, WireModel]]:
    """Each contract object in `part`, with its JSON Pointer in the wire form. Users' values are not entered."""
    if isinstance(part, list):
        for index, item in enumerate(cast(list[object], part)):
            if isinstance(item, WireModel):
                yield from models_in(item, f"{place}/{index}")
    elif isinstance(part, WireModel):
        yield place, part
        fields = type(part).model_fields
        for name, member in vars(part).items():
            if isinstance(member, list | WireModel):
                yield from models_in(cast(object, member), f"{place}/{fields[name].alias}")


def sources_in(result: IntentResult) -> Iterator[tuple[str, SourceRef]]:
    """The sources of a turn's changes, field reports and issues. `quoteStarts` is about these."""
    parts = {"/turn/changes": result.turn.changes, "/fieldResults": result.field_results, "/issues": result.issues}
    for under, part in parts.items():
        yield from ((place, each) for place, each in models_in(part, under) if isinstance(each, SourceRef))


def begins_as_a_record(fragment: bytes) -> bool:
    return _OPENING.startswith(fragment[: len(_OPENING)])


def to_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogatepass")).decode()


def _from_base64(encoded: str) -> str:
    return base64.b64decode(encoded, validate=True).decode(errors="surrogatepass")


Record = Annotated[InstanceRecord | StepRecord, Field(discriminator="type")]
