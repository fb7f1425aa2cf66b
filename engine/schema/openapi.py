"""What OpenAPI and the usual schema generators add to JSON Schema, and what each addition means in plain 2020-12."""

import copy
from collections.abc import Mapping
from typing import Any

from ..contract.sources import pointer, pointer_steps
from .keywords import LOGIC, Node, Schema, descendants, is_annotation

_COMPONENTS = "#/components/schemas"
_LOCAL_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?$"
_LOCAL = {"time": f"^{_LOCAL_TIME}", "date-time": "^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]" + _LOCAL_TIME}
_BASE64: Node = {"pattern": "^[A-Za-z0-9+/]*={0,2}$"}
_NETWORK: Node = {"pattern": "^[0-9A-Fa-f:.]+(/[0-9.]+)?$"}

FORMATS: dict[str, Node] = {
    **{f"int{bits}": {"minimum": -(2 ** (bits - 1)), "maximum": 2 ** (bits - 1) - 1} for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": {"minimum": 0, "maximum": 2**bits - 1} for bits in (8, 16, 32, 64)},
    **{f"uuid{version}": {"format": "uuid", "pattern": f"^.{{14}}{version}"} for version in range(1, 9)},
    **{f"ip{version}{kind}": _NETWORK for version in ("v4", "v6", "vany") for kind in ("network", "interface")},
    "uint": {"minimum": 0},
    "decimal": {"pattern": r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"},
    "byte": _BASE64,
    "base64": _BASE64,
    "base64url": {"pattern": "^[A-Za-z0-9_-]*={0,2}$"},
    "ipvanyaddress": {"anyOf": [{"format": "ipv4"}, {"format": "ipv6"}]},
    "url": {"format": "uri"},
    "multi-host-uri": {"pattern": "^[A-Za-z][A-Za-z0-9+.-]*://"},
    "name-email": {"pattern": "[^@ ]@[^@ ]"},
    "phone": {"pattern": "([0-9][^0-9]*){3}"},
    # These say how a value is stored, shown or used. They rule none out by its form.
    **{name: {} for name in ("int", "float", "double", "binary", "password", "color")},
    **{name: {} for name in ("path", "file-path", "directory-path", "json", "json-string", "html", "commonmark")},
}
"""The formats that JSON Schema lacks, each with the rules that it stands for."""

# Pydantic writes a bound under its own name when a validator function stands between it and the type.
_PYDANTIC_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}


def rewrite_bounds(node: Node) -> None:
    """Put a node's numeric bounds in the form that the meta-schemas accept. What makes no sense is left to them."""
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if node.get(flag) is False:
            del node[flag]
        elif node.get(flag) is True and bound in node:
            node[flag] = node.pop(bound)
    for name, keyword in _PYDANTIC_BOUNDS.items():
        if type(node.get(name)) in (int, float) and keyword not in node:
            node[keyword] = node.pop(name)


def with_format_rules(node: Node) -> Node:
    """A node that also has the rules which its format stands for.

    With `x-offset`, a time may be a local one, which JSON Schema's own formats refuse.
    """
    name: str = node.get("format", "")
    if "x-offset" in node and name in _LOCAL:
        rest = {keyword: held for keyword, held in node.items() if keyword != "format"}
        return _with_part(rest, {"anyOf": [{"format": name}, {"pattern": _LOCAL[name]}]})
    return _with_part(node, FORMATS[name]) if FORMATS.get(name) else node


def _with_part(node: Node, part: Node) -> Node:
    return node | {"allOf": [*node.get("allOf", ()), part]}


def or_null(schema: Schema) -> Schema:
    """What `nullable: true` makes of a schema."""
    if isinstance(schema, bool):
        return schema or {"type": "null"}
    if "type" not in schema or not LOGIC.isdisjoint(schema) or "const" in schema:
        notes = {keyword: held for keyword, held in schema.items() if is_annotation(keyword)}
        return notes | {"anyOf": [schema, {"type": "null"}]}
    types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    widened: Node = {"type": list(dict.fromkeys([*types, "null"]))}
    if "enum" in schema and None not in schema["enum"]:
        widened["enum"] = [*schema["enum"], None]
    return schema | widened


def with_components(document: Node, components: Mapping[str, Any]) -> Node:
    """A schema that stands alone: each of the `components` that it refers to is copied into its `$defs`."""
    if not any(_component_in(node, components) for node in descendants(document)):
        return document
    document = copy.deepcopy(document)
    copied: dict[str, Any] = {}
    waiting: list[Schema] = [document]
    for schema in waiting:
        for node in descendants(schema):
            if (name := _component_in(node, components)) is None:
                continue
            # A name that the schema already defines keeps its meaning.
            key = f"components.{name}" if name in document.get("$defs", ()) else name
            node["$ref"] = "#" + pointer("$defs", key, *pointer_steps(node["$ref"][1:])[3:])
            if key not in copied:
                copied[key] = copy.deepcopy(components[name])
                waiting.append(copied[key])
    return document | {"$defs": document.get("$defs", {}) | copied}


def referred_components(components: Mapping[str, Any]) -> set[str]:
    """The names that some component refers to."""
    nodes = (node for each in components.values() for node in descendants(each))
    return {name for node in nodes if (name := _component_in(node, components)) is not None}


def _component_in(node: Node, components: Mapping[str, Any]) -> str | None:
    reference = node.get("$ref")
    if not isinstance(reference, str) or not reference.startswith(f"{_COMPONENTS}/"):
        return None
    name = pointer_steps(reference[1:])[2]
    return name if name in components else None
