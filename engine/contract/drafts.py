"""What is not settled yet. It is part of the state, so that it outlives the turn that raised it."""

from typing import Any, Literal

from pydantic import JsonValue, SerializerFunctionWrapHandler, model_serializer

from .wire import Extra, Omittable, WireModel

FieldIssueCode = Literal[
    "FIELD_REQUIRED_MISSING",
    "FIELD_VALUE_INVALID",
    "FIELD_CARDINALITY_MISMATCH",
    "FIELD_APPLICABILITY_UNKNOWN",
    "FIELD_DEPENDENCY_MISSING",
    "FIELD_VALIDATION_UNDETERMINED",
    "FIELD_INVALIDATED",
]
DraftStatus = Literal["unknown", "invalid", "invalidated"]


class NullsAreValues(WireModel):
    """A model in which null can be a value, so a key that was not given is left out and never written as null."""

    @model_serializer(mode="wrap")
    def _only_what_was_given(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in write(self).items() if key in self.model_fields_set}


class Draft(NullsAreValues):
    """A field that the user has spoken of, but that has no settled value."""

    id: str
    """Also the id of the issue that reports it."""
    field: str
    status: DraftStatus
    code: FieldIssueCode
    explanation: str
    question: str
    options: Extra[str] = []
    """The values that the question offers. An answer may quote one."""
    before: JsonValue = None
    proposed: JsonValue = None
    unconfirmed: Extra[str] = []
    """JSON Pointers to the parts of `proposed` that no quote has supported. The empty pointer is the whole value."""
    path: Omittable[str] = None
    """The first illegal part, if that is not the whole field."""

    @property
    def has_before(self) -> bool:
        return "before" in self.model_fields_set

    @property
    def has_proposed(self) -> bool:
        return "proposed" in self.model_fields_set


class OpenQuestion(WireModel):
    """How to ask about one entry of a snapshot's `unresolved`, which holds only the message."""

    message: str
    question: Omittable[str] = None
    intent_id: Omittable[str] = None
    options: Extra[str] = []
