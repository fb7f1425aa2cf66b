"""Describes a class or a typed function as a JSON Schema, for the model to read and a trace to record."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, cast, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUndefinedAnnotation,
    PydanticUserError,
    SecretBytes,
    SecretStr,
    TypeAdapter,
    create_model,
)
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue, JsonSchemaWarningKind
from pydantic_core import PydanticOmit, core_schema

from .dialect import DRAFT_2020, invalid, unsupported
from .keywords import LENGTH_BOUNDS, NUMBER_BOUNDS, Node, descendants
from .models import FIELD_HOLDERS, PREPARERS, Model
from .secrets import holds_secret

_RUN_BY_THE_CLASS = NUMBER_BOUNDS.union(
    LENGTH_BOUNDS, ("pattern", "format", "multipleOf", "minItems", "maxItems", "uniqueItems", "propertyNames")
)


class _Description(GenerateJsonSchema):
    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        written = super().generate_inner(schema)
        # `Secret[T]` writes the schema of T with no mark, so it is known by the validator that it adds.
        validator = schema.get("python_schema", {}).get("function", {}).get("function")
        is_secret = getattr(validator, "__qualname__", "").startswith("Secret.")
        is_secret |= _makes_secret(schema) and not holds_secret(written)
        return written | {"x-secret": True} if is_secret else written

    def generate(self, schema: core_schema.CoreSchema, mode: JsonSchemaMode = "validation") -> JsonSchemaValue:
        """An inner class gets no title that only repeats its name, since a question would use it for the field."""
        written = super().generate(schema, mode)
        for name, definition in written.get("$defs", {}).items():
            if definition.get("title") == name:
                del definition["title"]
        for node in descendants(written):
            # An infinite default or bound says nothing that JSON could.
            for keyword in [key for key, held in node.items() if isinstance(held, float) and not math.isfinite(held)]:
                del node[keyword]
            # The field is already shown as optional, and this would be repeated in every task.
            if node.get("default", "") is None:
                del node["default"]
        return written

    def field_is_present(self, field: Any) -> bool:
        """A dataclass ignores what it is given for a field with `init=False`, so the user's value would be lost."""
        return field.get("init", True) and super().field_is_present(field)

    def field_title_should_be_set(self, schema: Any) -> bool:
        """A title made from the name says nothing new, and would pass for one that the author chose."""
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        """A number, or its digits as a string, which keeps those that a float would lose."""
        number = next(each for each in super().decimal_schema(schema)["anyOf"] if each["type"] == "number")
        return number | {"type": ["number", "string"], "format": "decimal"}

    def time_schema(self, schema: core_schema.TimeSchema) -> JsonSchemaValue:
        return _with_offset(super().time_schema(schema), schema.get("tz_constraint", "naive"))

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> JsonSchemaValue:
        return _with_offset(super().datetime_schema(schema), schema.get("tz_constraint"))

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> JsonSchemaValue:
        """A validator function may take any JSON. A field that takes only Python objects is left out."""
        if schema["type"] in PREPARERS:
            return {}
        raise PydanticOmit

    def is_subclass_schema(self, schema: core_schema.IsSubclassSchema) -> JsonSchemaValue:
        raise PydanticOmit

    def emit_warning(self, kind: JsonSchemaWarningKind, detail: str) -> None:
        """Pydantic warns of defaults that it cannot write, and a default never fills a value here."""


class _Shape(_Description):
    """Leaves out the rules that the class runs itself, so that no imitation of one can overrule it."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        if schema["type"] in PREPARERS and not _wraps(schema, lambda each: each["type"] in FIELD_HOLDERS):
            return {}
        written = super().generate_inner(schema)
        if _wraps(schema, lambda each: "pydantic_js_extra" in each.get("metadata", ())):
            return written
        return {keyword: held for keyword, held in written.items() if keyword not in _RUN_BY_THE_CLASS}


def _makes_secret(schema: Node) -> bool:
    """Whether it gives a `SecretStr`. An annotation may have replaced its JSON Schema, and with it the mark."""
    own: Node = schema.get("serialization", {}).get("schema", schema)
    made = own.get("lax_schema", {}).get("json_schema", {}).get("function", {}).get("function")
    return isinstance(made, type) and issubclass(made, SecretStr | SecretBytes)


def _wraps(schema: Node, test: Callable[[Node], bool]) -> bool:
    return test(schema) or ("schema" in schema and _wraps(schema["schema"], test))


def _with_offset(written: JsonSchemaValue, constraint: object) -> JsonSchemaValue:
    offset = {None: "optional", "naive": "none"}.get(cast(Any, constraint))
    return written | {"x-offset": offset} if offset else written


def describe(source: Callable[..., Any], path: str) -> tuple[Model, Node, Node]:
    """A class or function as a `Model`, with the schema that describes it and the schema of its bare shape."""
    try:
        model = _class_model(source) if _is_class(source) else _function_model(source, path)
        shown, shape = (model.adapter.json_schema(schema_generator=each) for each in (_Description, _Shape))
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise unsupported(path, f"is not accepted by pydantic: {error.message.splitlines()[0].rstrip('.')}") from None
    except PydanticOmit:
        raise unsupported(path, "has no JSON form") from None
    return model, {"$schema": DRAFT_2020} | shown, {"$schema": DRAFT_2020} | shape


def _is_class(source: object) -> bool:
    return isinstance(get_origin(source) or source, type)


def _class_model(source: Any) -> Model:
    adapter: TypeAdapter[Any] = TypeAdapter(source)
    # A class that defers its build, or names a later class, has no core schema until now.
    adapter.rebuild()
    return Model(adapter, source.__name__)


def _function_model(function: Callable[..., Any], path: str) -> Model:
    """A model of a function's parameters. The function itself is never called."""
    try:
        parameters = inspect.signature(function, eval_str=True).parameters
    except (NameError, ValueError) as error:
        raise invalid(path, f"has a signature that cannot be read: {error}") from None
    # What `partial` has bound is the application's to give, never the user's.
    bound: dict[str, Any] = {}
    while isinstance(function, partial):
        bound, function = bound | function.keywords, function.func
    names: dict[str, str] = {}
    fields: dict[str, Any] = {}
    for name, parameter in parameters.items():
        if name in bound or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        annotation: Any = Any if parameter.annotation is parameter.empty else parameter.annotation
        attribute = name
        if name.startswith("_") or hasattr(BaseModel, name):
            attribute, annotation = f"parameter_{name}", Annotated[annotation, Field(alias=name)]
        names[attribute] = name
        fields[attribute] = (annotation, ... if parameter.default is parameter.empty else parameter.default)
    title = getattr(function, "__name__", type(function).__name__)
    config = ConfigDict(protected_namespaces=(), arbitrary_types_allowed=True)
    module = getattr(function, "__module__", None) or __name__
    arguments = create_model(title, __config__=config, __doc__=inspect.getdoc(function), __module__=module, **fields)
    return Model(TypeAdapter(arguments), title, lambda given: {names[key]: value for key, value in given})
