"""A set of labelled conversations. A label gives the whole state after a message, so whatever it omits is wrong.

A slip in a label would be blamed on the model, so every slip that can be seen is refused here.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, cast

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_validator, model_validator

from ..contract.plain import same_json
from ..contract.wire import JsonObject, WireModel
from ..quotes.folding import fold


def alike(left: JsonValue, right: JsonValue) -> bool:
    """JSON equality, with strings compared as quotes are: without regard to case, width or white space."""
    return same_json(_folded(left), _folded(right))


def _folded(value: JsonValue) -> JsonValue:
    if isinstance(value, list):
        return [_folded(item) for item in value]
    if isinstance(value, dict):
        return {key: _folded(item) for key, item in value.items()}
    return fold(value) if isinstance(value, str) else value


class ValueLabel(WireModel):
    any_of: list[JsonValue] = Field(default_factory=list[JsonValue])
    """The accepted spellings. Unless it is empty, one must be held."""
    tolerate: list[JsonValue] = Field(default_factory=list[JsonValue])
    """Values that are neither right nor wrong to hold."""

    @model_validator(mode="before")
    @classmethod
    def _plain_value(cls, given: JsonValue) -> JsonValue:
        spelled_out = isinstance(given, dict) and ("anyOf" in given or "tolerate" in given)
        return given if spelled_out else {"anyOf": [given]}

    def is_met_by(self, value: JsonValue) -> bool:
        return any(alike(value, each) for each in self.any_of)

    def admits(self, value: JsonValue) -> bool:
        return any(alike(value, each) for each in (*self.any_of, *self.tolerate))


def _not_blank(word: str) -> str:
    if not fold(word):
        raise ValueError("is blank, so it would match any text")
    return word


_Word = Annotated[str, AfterValidator(_not_blank)]


class Topic(WireModel):
    """How to know a prohibition or a condition, whose wording is the model's: by words that any wording has."""

    any_of: Annotated[list[_Word], Field(min_length=1)]
    none_of: list[_Word] = Field(default_factory=list[str])

    @model_validator(mode="before")
    @classmethod
    def _plain_words(cls, given: JsonValue) -> JsonValue:
        return {"anyOf": given} if isinstance(given, list) else given

    def is_in(self, text: str) -> bool:
        folded = fold(text)
        has_one, has_other = (any(fold(word) in folded for word in words) for words in (self.any_of, self.none_of))
        return has_one and not has_other


Values = dict[str, ValueLabel]


def _as_list(given: object) -> object:
    return [cast(object, given)] if isinstance(given, dict) else given


class LabelledTurn(WireModel):
    """A message of the user or the assistant. A label that is left out is that of the user's turn before."""

    user: str | None = None
    assistant: str | None = None
    done: bool = False
    values: Annotated[list[Values] | None, BeforeValidator(_as_list)] = None
    """One object for the state as a whole, or several: one for each goal."""
    by_action: dict[str, Values] | None = None
    """In place of `values`: for each action, the latest value of each field among the goals that have it."""
    asks: bool = False
    """Whether the message leaves a real doubt, so that a question about it is not needless."""
    standing: list[str] | None = None
    tolerated: list[str] | None = None

    @model_validator(mode="after")
    def _one_speaker(self) -> Self:
        labels = {"values", "by_action", "asks", "standing", "tolerated"}
        keys = {"user", *labels} if self.user is not None else {"assistant", "done"}
        if (self.user is None and self.assistant is None) or self.model_fields_set - keys:
            raise ValueError("should have either `user`, with any labels, or `assistant`, with or without `done`")
        if self.values is not None and self.by_action is not None:
            raise ValueError("has both `values` and `byAction`; keep one")
        return self


class EvalSettings(WireModel):
    """What a file, or one conversation in it, may set. The engine checks each as it does any other."""

    language: str | None = None
    field_schema: JsonObject | None = Field(default=None, alias="schema")
    actions: JsonObject | None = None
    semantics: JsonObject | None = None
    fields: JsonValue = None
    context: JsonObject | None = None
    reference_time: str | None = None

    def over(self, others: Mapping[str, Any]) -> dict[str, Any]:
        """Some keyword arguments, with these settings in place of theirs. `schema` and `actions` replace each other."""
        given = self.model_dump(include=set(EvalSettings.model_fields), exclude_none=True, by_alias=False)
        replaced = ("schema", "actions") if self.field_schema is not None or self.actions is not None else ()
        kept = {key: value for key, value in others.items() if key not in replaced}
        return kept | {key.removeprefix("field_"): value for key, value in given.items()}


class LabelledConversation(EvalSettings):
    id: str
    prohibitions: dict[str, Topic] | None = None
    conditions: dict[str, Topic] | None = None
    turns: list[LabelledTurn]

    @property
    def has_field_labels(self) -> bool:
        return any(turn.values is not None or turn.by_action is not None for turn in self.turns)

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        names = [*(self.prohibitions or ()), *(self.conditions or ())]
        _refuse_repeats(names, "has a prohibition and a condition named")
        if all(turn.user is None for turn in self.turns):
            raise ValueError("has no turn of the user")
        if not self.has_field_labels and self.prohibitions is None and self.conditions is None:
            raise ValueError("labels nothing, so any answer would be right; give values, prohibitions or conditions")
        for turn in self.turns:
            for name in {*(turn.standing or ()), *(turn.tolerated or ())}.difference(names):
                raise ValueError(f"uses the name {name!r}, which is in neither its prohibitions nor its conditions")
        return self


class LabelledSet(EvalSettings):
    version: Literal[1] = 1
    description: str = ""
    conversations: Annotated[list[LabelledConversation], Field(min_length=1)]

    @field_validator("conversations")
    @classmethod
    def _distinct_ids(cls, conversations: list[LabelledConversation]) -> list[LabelledConversation]:
        _refuse_repeats([each.id for each in conversations], "has two with the id")
        return conversations


def _refuse_repeats(names: list[str], problem: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{problem} {name!r}; rename one")
