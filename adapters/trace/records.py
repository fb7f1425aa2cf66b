"""What a line of a trace holds.

Each line carries its own version and its writer's `run`, because several processes and releases append to one file.
"""

import base64
from typing import Annotated, Literal

from pydantic import Field, field_validator

from ...engine.contract.errors import ErrorBody
from ...engine.contract.request import Request
from ...engine.contract.result import IntentResult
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


class StepRecord(_Record):
    type: Literal["step"]
    machine: Literal["handoff", "parse", "session"]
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
    error: Omittable[ErrorBody] = None

    @field_validator("candidate_bytes")
    @classmethod
    def _decodable(cls, encoded: str) -> str:
        _from_base64(encoded)
        return encoded

    @property
    def exact_candidate(self) -> str | None:
        return _from_base64(self.candidate_bytes) if self.candidate_bytes else self.candidate


def begins_as_a_record(fragment: bytes) -> bool:
    return _OPENING.startswith(fragment[: len(_OPENING)])


def to_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogatepass")).decode()


def _from_base64(encoded: str) -> str:
    return base64.b64decode(encoded, validate=True).decode(errors="surrogatepass")


Record = Annotated[InstanceRecord | StepRecord, Field(discriminator="type")]
