"""The base of every contract model: frozen, strict, snake_case in Python and camelCase on the wire.

Nothing is coerced, because a value that changed its type on the way in is no longer what the user said.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

_T = TypeVar("_T")

JsonObject = dict[str, JsonValue]

Omittable = Annotated[_T | None, Field(exclude_if=lambda value: value is None)]
"""None in Python, and left out on the wire."""

Items = Annotated[list[_T], Field(fail_fast=True)]
"""A list that is checked up to its first bad item. A complaint about each of a million would take gigabytes."""

Extra = Annotated[list[_T], Field(fail_fast=True, exclude_if=lambda items: not items)]
"""A list that is left out on the wire when it is empty, so that what earlier releases stored still opens."""


class WireModel(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    def to_dict(self) -> dict[str, Any]:
        """The wire form, as a new dict of plain JSON values."""
        return self.model_dump(mode="json")

    def to_json(self) -> str:
        """The wire form, as compact JSON text."""
        return self.model_dump_json()

    def show_through(self, mask: Callable[[Any], Any]) -> None:
        """Have `repr` and `str` show each field as `mask` returns it. Equality and the wire form ignore it."""
        vars(self)["_mask"] = mask

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        mask = vars(self).get("_mask")
        return [(name, mask(value) if mask else value) for name, value in super().__repr_args__()]


class WireSchema(GenerateJsonSchema):
    """Writes a model's JSON Schema as it is on the wire, without the titles and prose that only cost tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        inner: Any = schema["schema"]
        # A key that defaults to None is left out, never null.
        return self.generate_inner(inner["schema"] if inner["type"] == "nullable" else inner)

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return {"enum": schema["expected"]}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        # `discriminator` is OpenAPI's keyword, which strict validators refuse.
        return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written = super().model_schema(schema)
        return {key: value for key, value in written.items() if key not in ("title", "description")}
