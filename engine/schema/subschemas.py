"""Finds the subschemas that may apply to one part of a value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from .keywords import Node, Schema, descendants, listed_values
from .validator import Spend, UncheckableError, match_cost, matches

# `not` and `if` describe what a value may be tested for, not what it should be.
_MAY_APPLY = frozenset({"allOf", "anyOf", "oneOf", "then", "else", "dependentSchemas"})


def applying(schemas: Iterable[Schema]) -> list[Node]:
    """Some schemas, with every branch of theirs that may apply to the same value."""
    # In a recursive schema many ways lead to one node, and their number doubles with each step into a value.
    return list({id(node): node for schema in schemas for node in descendants(schema, _MAY_APPLY)}.values())


def unconditional(schema: Schema) -> Iterator[Node]:
    """A schema, with the parts of it that apply whatever the value is."""
    return descendants(schema, frozenset({"allOf"}))


def step_into(nodes: list[Node], step: str | int) -> list[Node]:
    """From what may apply to an array or object, to what may apply to one item or member of it."""
    if isinstance(step, int):
        found, fallback = [each for node in nodes for each in _item_schemas(node, step)], "unevaluatedItems"
    else:
        found, fallback = [each for node in nodes for each in member_schemas(node, step)], "unevaluatedProperties"
    return applying(found or [node[fallback] for node in nodes if fallback in node])


def inside(nodes: list[Node], step: str | int, spend: Spend) -> list[Node]:
    """`step_into` for a user's value: `spend` is told the steps, and nothing applies where a pattern cannot tell."""
    try:
        patterns = (each for node in nodes for each in node.get("patternProperties", ()))
        spend(len(nodes) + sum(match_cost(each, str(step)) for each in patterns))
        found = step_into(nodes, step)
    except UncheckableError:
        return []
    spend(len(found))
    return found


def applying_to_fields(root: Schema, fields: Sequence[str]) -> dict[str, list[Node]]:
    """What may apply to each field. A root may have thousands of parts, so only those that reach it are asked."""
    reaching: dict[str, list[Node]] = defaultdict(list)
    for node in applying([root]):
        for field in fields if picks_by_name(node) or "unevaluatedProperties" in node else node.get("properties", ()):
            reaching[field].append(node)
    return {field: step_into(reaching[field], field) for field in fields}


def picks_by_name(node: Node) -> bool:
    """Whether a schema has rules for members that it does not list."""
    return "patternProperties" in node or "additionalProperties" in node


def member_schemas(node: Node, name: str) -> list[Schema]:
    found = [each for pattern, each in node.get("patternProperties", {}).items() if matches(pattern, name)]
    if name in node.get("properties", ()):
        return [node["properties"][name], *found]
    return found or ([node["additionalProperties"]] if "additionalProperties" in node else [])


def _item_schemas(node: Node, index: int) -> Iterator[Schema]:
    if 0 <= index < len(node.get("prefixItems", ())):
        yield node["prefixItems"][index]
    elif "items" in node:
        yield node["items"]
    if "contains" in node:
        yield node["contains"]


def takes_lists(schema: Schema) -> bool:
    """Whether the types and listed values of a schema leave room for a list."""
    if isinstance(schema, bool):
        return schema
    listed = listed_values(schema)
    return (
        "array" in schema.get("type", "array")
        and (not listed or any(isinstance(each, list) for each in listed))
        and all(map(takes_lists, schema.get("allOf", ())))
        and all(any(map(takes_lists, schema[keyword])) for keyword in ("anyOf", "oneOf") if keyword in schema)
    )
