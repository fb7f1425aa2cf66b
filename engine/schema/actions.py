"""Compiles the `actions` setting: a schema for each action, and one for facts, which may be any action's field."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from pydantic import BaseModel, JsonValue

from ..contract.config import Limits
from ..contract.errors import IntentError, error_at
from ..contract.plain import has_surrogate
from ..contract.sources import pointer
from .business import BusinessSchema, compile_schema, copy_document
from .dialect import raise_together
from .keywords import Node
from .openapi import referred_components, with_components
from .validator import Breach, Spend, Validator, uncounted

# Where MCP, Anthropic and OpenAI keep the schema of a tool's arguments.
_TOOL_SCHEMAS = ("inputSchema", "input_schema", "parameters")


def compile_actions(setting: object, limits: Limits) -> dict[str, BusinessSchema]:
    problems: list[IntentError] = []
    sources = {name: _unwrapped(source) for name, source in _named(setting)}
    documents: dict[str, Node] = {}
    for name, source in list(sources.items()):
        if isinstance(source, Mapping):
            documents[name] = copy_document(cast(object, source), pointer("actions", name), limits)
    definitions = _definitions(documents)
    actions: dict[str, BusinessSchema] = {}
    for name, source in sources.items():
        if name in definitions:
            continue
        try:
            # A schema that brings its own components does not refer to the other actions.
            refers = name in documents and "components" not in documents[name]
            whole = with_components(documents[name], documents) if refers else source
            actions[name] = compile_schema(whole, key=("actions", name), limits=limits, needs_fields=False)
        except IntentError as problem:
            problems.append(problem)
    raise_together(problems)
    if not actions:
        raise _refusal("declares no action; give at least one, or leave it out")
    return actions


def _refusal(cause: str, *steps: str | int) -> IntentError:
    return error_at("CONFIG_INVALID", "config", pointer("actions", *steps), cause)


def _named(setting: object) -> Iterator[tuple[str, object]]:
    """Each action with its name. In a list, tools, classes and functions go by their own."""
    entries: list[tuple[object, object]]
    if isinstance(setting, Mapping):
        entries = list(cast(Mapping[object, object], setting).items())
    elif isinstance(setting, list | tuple):
        entries = [(_own_name(each), each) for each in cast(Sequence[object], setting)]
    else:
        raise _refusal("should map names to schemas, classes or functions, or be a list of tools")
    seen: set[str] = set()
    for index, (name, source) in enumerate(entries):
        if not isinstance(name, str) or not name.strip() or has_surrogate(name):
            raise _refusal("has no name; an action's name is text that is not blank", index)
        if name in seen:
            raise _refusal("is declared twice; rename one of them", name)
        seen.add(name)
        yield name, source


def _own_name(source: object) -> object:
    return tool.get("name") if (tool := _as_tool(source)) is not None else getattr(source, "__name__", None)


def _as_tool(source: object) -> Mapping[str, Any] | None:
    """The source as a tool's definition, if it is one. No JSON Schema has these keys."""
    if isinstance(source, BaseModel):
        source = source.model_dump(by_alias=True, exclude_none=True)
    if not isinstance(source, Mapping):
        return None
    tool = cast(Mapping[str, Any], source)
    if tool.get("type") == "function":
        return _as_tool(tool["function"]) if "function" in tool else tool
    return tool if any(key in tool for key in _TOOL_SCHEMAS) else None


def _unwrapped(source: object) -> object:
    """For a tool, the schema of its arguments, under the tool's description."""
    if (tool := _as_tool(source)) is None:
        return source
    schema: object = next((tool[key] for key in _TOOL_SCHEMAS if key in tool), {"type": "object"})
    if isinstance(schema, Mapping) and tool.get("description"):
        return {**cast(Mapping[str, Any], schema), "description": tool["description"]}
    return cast(object, schema)


def _definitions(documents: Mapping[str, Node]) -> set[str]:
    """The OpenAPI components that are no objects, such as enums. They serve the others, and are not actions."""
    referred = referred_components(documents)
    return {
        name
        for name, document in documents.items()
        if document.get("type") != "object" and {"properties", "allOf", "$ref"}.isdisjoint(document)
        if name in referred or document.get("title") == name
    }


class _AnyOf(Validator):
    """A fact's rules: those of any one action that has the field."""

    def __init__(self, schema: Node, choices: list[Validator]) -> None:
        super().__init__(schema)
        self._choices = choices

    def accepts(self, value: JsonValue) -> bool:
        return any(each.accepts(value) for each in self._choices)

    def breach(self, value: JsonValue, spend: Spend = uncounted) -> Breach | None:
        return None if self.accepts(value) else self._choices[0].breach(value, spend)


def facts_schema(actions: Mapping[str, BusinessSchema]) -> BusinessSchema:
    """The fields of all the actions. None is required, and no rule links them, since no goal holds them together."""
    choices: dict[str, list[Validator]] = {}
    described: dict[str, list[Node]] = {}
    for action in actions.values():
        derived = {"x-derived": True} if action.document.get("x-derived") is True else {}
        for field, own in action.own.items():
            choices.setdefault(field, []).append(own)
            described.setdefault(field, []).append({"allOf": [own.schema]} | derived)
    properties = {field: each[0] if len(each) == 1 else {"anyOf": each} for field, each in described.items()}
    own = {field: each[0] if len(each) == 1 else _AnyOf(properties[field], each) for field, each in choices.items()}
    return BusinessSchema({}, {"properties": properties}, "/actions", validator_for=lambda field, _: own[field])
