"""Runs a class's own validators. The class has the last word: its JSON Schema only describes it to the model.

Pydantic validates a whole object at once, while a conversation gives one value at a time. So the fields are taken out
of the class's core schema, and each is checked at the first moment that it can be:

- alone, when its value arrives;
- beside the fields before it, if a validator of its own reads them through `info.data`;
- with the model's validators, once the goal is otherwise complete.
"""

import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any, NoReturn, cast

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails as Complaint
from pydantic_core import SchemaValidator, core_schema, to_json

from ..contract.errors import IntentError
from ..contract.plain import without_surrogates
from .keywords import Node, Schema, Steps
from .secrets import masked
from .validator import Breach, Spend, UncheckableError, Validator, uncounted

FIELD_HOLDERS = ("model-fields", "dataclass-args", "typed-dict")
PREPARERS = ("function-before", "function-wrap", "function-plain")
"""The validators that see a value before its type does, and so may accept what the type would not."""

_Validate = Callable[[bytes], object]
_RAISED_BY_VALIDATORS = ("value_error", "assertion_error")
# Pydantic words these for a programmer and in English, and JSON Schema has no keyword for them.
_WORDED_BY_US = {
    **dict.fromkeys(("date_future", "datetime_future"), "future"),
    **dict.fromkeys(("date_past", "datetime_past"), "past"),
    "decimal_max_places": "decimalPlaces",
}


@dataclass(frozen=True, slots=True)
class Failure:
    """What a validator that reads several fields says against them."""

    field: str | None
    """None if the model as a whole objects."""
    message: str


@dataclass(frozen=True, slots=True)
class _Field:
    attribute: str
    schema: Node
    required: bool


class _NeedsOthersError(BaseException):
    """A validator asked for the other fields. It is no `Exception`, so that the validator does not catch it."""


class _InfoWithoutData:
    """Pydantic's `ValidationInfo`, for a field that is checked alone."""

    def __init__(self, info: object) -> None:
        self._info = info

    @property
    def data(self) -> NoReturn:
        raise _NeedsOthersError

    def __getattr__(self, name: str) -> object:
        return getattr(self._info, name)


class Model:
    """A class that pydantic accepts. Values come and go under their names in its JSON Schema."""

    def __init__(self, adapter: TypeAdapter[Any], name: str, finish: Callable[[Any], Any] | None = None) -> None:
        """`finish` turns an instance into what the application is given."""
        self.adapter = adapter
        self.name = name
        self._finish = finish
        node = cast(Node, adapter.core_schema)
        self._definitions: list[Node] = node.get("definitions", [])
        defined = {each["ref"]: each for each in self._definitions}
        # A field whose alias is only a path goes by its own name in the JSON Schema. None leaves it to the class.
        self._by_name = _has_path_alias(node) or None
        self._config: Any = None
        self._prepares = False
        while node and node["type"] not in FIELD_HOLDERS:
            self._prepares |= node["type"] in PREPARERS
            self._config = node.get("config", self._config)
            node = defined[node["schema_ref"]] if node["type"] == "definition-ref" else node.get("schema", {})
        self._config = node.get("config", self._config)
        self.holds_fields = bool(node)
        self.fields = _fields_in(node, self._config or {})
        self._alone: dict[str, _Validate] = {}
        self._starts: dict[int, _Validate] = {}

    def complaint(self, field: str, value: JsonValue) -> Complaint | None:
        """What the field's own validators say against a value. Its `loc` starts with the field."""
        if (own := self.fields.get(field)) is None:
            return None
        if field not in self._alone:
            self._alone[field] = self._validator({own.attribute: _without_data(own.schema)})
        try:
            complaints = self._run(self._alone[field], {own.attribute: value})
        except _NeedsOthersError:
            return None
        return complaints[0] if complaints and not self._may_be_prepared(field, value) else None

    def failures(self, values: Mapping[str, JsonValue], *, complete: bool) -> list[Failure]:
        if complete:
            complaints = self._run(self._validate, values)
        elif not self._prepares:
            complaints = self._complaints_so_far(values)
        else:
            return []
        found = {self._field_of(each): _message_of(each) for each in reversed(complaints)}
        return [Failure(field, message) for field, message in reversed(found.items())]

    def build(self, values: Mapping[str, JsonValue]) -> Any:
        """Raises `INPUT_INVALID` if the class refuses the values."""
        try:
            instance = self._validate(to_json(values))
        except ValidationError as error:
            fields = dict.fromkeys(self._field_of(each) or "the whole" for each in error.errors())
            message = f"The goal is not ready: {self.name} refuses {', '.join(fields)}. Take goals from result.ready()."
            # Pydantic's error shows the values, which may be secret.
            raise IntentError("INPUT_INVALID", message, "input") from None
        except Exception as fault:
            raise self._broken(fault) from None
        return self._finish(instance) if self._finish else instance

    def _validate(self, text: bytes) -> Any:
        # As JSON, so that a strict class takes a date as text.
        return self.adapter.validate_json(text, by_name=self._by_name)

    def _run(self, validate: _Validate, values: Mapping[str, JsonValue]) -> list[Complaint]:
        try:
            validate(to_json(values))
        except ValidationError as error:
            return error.errors(include_url=False, include_input=False)
        except Exception as fault:
            raise self._broken(fault) from None
        return []

    def _broken(self, fault: Exception) -> IntentError:
        """The exception's own text may hold the user's values, so only its type and place are told."""
        *_, (frame, line) = traceback.walk_tb(fault.__traceback__)
        place = f"{frame.f_code.co_qualname} (line {line} of {frame.f_globals.get('__name__')})"
        message = f"{self.name} raised {type(fault).__name__} in {place}. A validator refuses a value with ValueError."
        return IntentError("SCHEMA_INVALID", message, "validation")

    def _may_be_prepared(self, field: str, value: JsonValue) -> bool:
        """Whether a model validator that runs before the fields' own turns this value into one that they accept."""
        if not self._prepares:
            return False
        try:
            complaints = self._run(self._validate, {field: value})
        except IntentError:
            # It needs more fields than this one, so the verdict waits for the complete goal.
            return True
        return all(self._field_of(each) != field for each in complaints)

    def _complaints_so_far(self, values: Mapping[str, JsonValue]) -> list[Complaint]:
        """Check the fields before the first required one that is missing. A validator reads only earlier fields."""
        start = dict(takewhile(lambda each: each[0] in values or not each[1].required, self.fields.items()))
        if len(start) not in self._starts:
            self._starts[len(start)] = self._validator({own.attribute: own.schema for own in start.values()})
        given = {own.attribute: values[field] for field, own in start.items() if field in values}
        complaints = self._run(self._starts[len(start)], given)
        return [each for each in complaints if self._field_of(each) in values]

    def _validator(self, schemas: Mapping[str, Any]) -> _Validate:
        fields = {name: core_schema.typed_dict_field(each, required=False) for name, each in schemas.items()}
        schema = core_schema.typed_dict_schema(fields, config=self._config)
        whole = core_schema.definitions_schema(schema, cast(Any, self._definitions))
        return partial(SchemaValidator(whole, self._config).validate_json, by_name=self._by_name)

    def _field_of(self, complaint: Complaint) -> str | None:
        step = next(iter(complaint["loc"]), None)
        if step in self.fields:
            return str(step)
        return next((field for field, own in self.fields.items() if own.attribute == step), None)


class ClassValidator(Validator):
    """One field of a class. Its `schema` describes it, but the class decides.

    `shape` holds what the class cannot be asked: the JSON types, which pydantic would coerce, and the rules that were
    added through `json_schema_extra`.
    """

    def __init__(
        self, schema: Schema, shape: Schema, complain: Callable[[JsonValue], Complaint | None], *, secret: bool
    ) -> None:
        super().__init__(schema)
        self._shape = Validator(shape)
        self._complain = complain
        self._secret = secret

    def accepts(self, value: JsonValue) -> bool:
        return self._shape.accepts(value) and self._complain(value) is None

    def breach(self, value: JsonValue, spend: Spend = uncounted) -> Breach | None:
        if breach := self._shape.breach(value, spend):
            return breach
        if (complaint := self._complain(value)) is None:
            return None
        if complaint["type"] not in _RAISED_BY_VALIDATORS:
            # Where the schema has the same rule, the engine can word it in the user's language.
            with suppress(UncheckableError):
                if (breach := super().breach(value, spend)) and breach.keyword not in ("anyOf", "oneOf", "unexplained"):
                    return breach
        if keyword := _WORDED_BY_US.get(complaint["type"]):
            return Breach(
                *_part_at(value, complaint["loc"][1:]), keyword, complaint.get("ctx", {}).get("decimal_places")
            )
        message = masked(_message_of(complaint), [value] if self._secret else [])
        return Breach(*_part_at(value, complaint["loc"][1:]), "validator", message)


def _message_of(complaint: Complaint) -> str:
    text = complaint["msg"].removeprefix("Value error, ").removeprefix("Assertion failed, ")
    return without_surrogates(text)


def _part_at(value: JsonValue, location: Steps) -> tuple[Steps, JsonValue]:
    """Pydantic's location also names the branches of unions, which are no steps in the value."""
    steps: Steps = ()
    for step in location:
        if isinstance(value, dict) and step in value:
            steps, value = (*steps, step), value[str(step)]
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            steps, value = (*steps, step), value[step]
    return steps, value


def _fields_in(holder: Node, config: Node) -> dict[str, _Field]:
    """The fields of a model, dataclass or typed dict, by their names in its JSON Schema."""
    listed: Any = holder.get("fields", {})
    named = {each["name"]: each for each in listed} if holder.get("type") == "dataclass-args" else listed
    fields: dict[str, _Field] = {}
    for attribute, field in named.items():
        if field.get("init", True):
            required = field.get("required", True) and field["schema"]["type"] != "default"
            alias = field.get("validation_alias") if config.get("validate_by_alias", True) else None
            fields[_simple_name(alias) or attribute] = _Field(attribute, field["schema"], required)
    return fields


def _simple_name(alias: Any) -> str | None:
    """An alias is a name, a path, or a choice of paths. JSON Schema has the first choice that is only a name."""
    if alias is None or isinstance(alias, str):
        return alias
    paths = [cast(list[str], each) for each in alias if isinstance(each, list)]
    return next((path[0] for path in paths if len(path) == 1), None)


def _has_path_alias(part: Any) -> bool:
    if isinstance(part, dict):
        node = cast(Node, part)
        alias = node.get("validation_alias") if "schema" in node else None
        return (isinstance(alias, list) and _simple_name(alias) is None) or _has_path_alias(list(node.values()))
    return isinstance(part, list) and any(map(_has_path_alias, cast(list[Any], part)))


def _without_data(part: Any) -> Any:
    """A copy of a field's core schema whose validators stop when they read `info.data`."""
    if isinstance(part, list):
        return [_without_data(each) for each in cast(list[Any], part)]
    if not isinstance(part, dict):
        return part
    node = cast(Node, part)
    if node.get("type") == "with-info":
        function = node["function"]

        def alone(*arguments: Any) -> Any:
            return function(*arguments[:-1], _InfoWithoutData(arguments[-1]))

        return node | {"function": alone}
    # An inner class has its own fields, and is always checked whole.
    if node.get("type") in ("model", *FIELD_HOLDERS):
        return node
    return {key: held if key in ("default", "metadata") else _without_data(held) for key, held in node.items()}
