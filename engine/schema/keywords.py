"""The keywords of JSON Schema, and which of them hold other schemas."""

from collections.abc import Callable, Iterator
from typing import Any, cast

Node = dict[str, Any]
Schema = Node | bool
Steps = tuple[str | int, ...]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NUMBER_BOUNDS = _words("minimum maximum exclusiveMinimum exclusiveMaximum")
LENGTH_BOUNDS = _words("minLength maxLength")
ARRAY_RULES = _words(
    "items prefixItems unevaluatedItems contains minContains maxContains minItems maxItems uniqueItems"
)
OBJECT_RULES = _words(
    "properties patternProperties additionalProperties unevaluatedProperties propertyNames required "
    "minProperties maxProperties dependentRequired dependentSchemas"
)
LOGIC = _words("allOf anyOf oneOf not if then else")

# Pydantic writes OpenAPI's `discriminator` beside a `oneOf` that says the same.
ANNOTATIONS = _words(
    "title description default examples deprecated readOnly writeOnly $comment discriminator "
    "contentEncoding contentMediaType contentSchema"
)
ADDRESSING = _words("$schema $id $anchor $ref $defs definitions")
ONLY_DRAFT_7 = _words("additionalItems")
ONLY_2020 = _words(
    "$anchor prefixItems unevaluatedItems unevaluatedProperties minContains maxContains "
    "dependentRequired dependentSchemas"
)
SHARED = (
    _words("type enum const multipleOf pattern format dependencies")
    .union(NUMBER_BOUNDS, LENGTH_BOUNDS, ARRAY_RULES, OBJECT_RULES, LOGIC, ADDRESSING)
    .difference(ONLY_2020)
)
UNSUPPORTED = _words("$dynamicRef $dynamicAnchor $recursiveRef $recursiveAnchor $vocabulary")

_HOLD_BY_NAME = _words("properties patternProperties dependentSchemas dependencies $defs definitions")
_HOLD_DIRECTLY = LOGIC | _words(
    "items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties "
    "propertyNames"
)
_ONE_FOR_EACH_PART = _words("properties additionalProperties items prefixItems")


def is_annotation(keyword: str) -> bool:
    return keyword in ANNOTATIONS or keyword.startswith("x-")


def children(node: Node) -> Iterator[tuple[Steps, Schema]]:
    """The schemas directly inside one, each with the steps that lead to it. What is malformed is passed over."""
    for keyword, held in node.items():
        found: list[tuple[Steps, object]] = []
        if keyword in _HOLD_BY_NAME and isinstance(held, dict):
            found = [((keyword, name), each) for name, each in cast(Node, held).items()]
        elif keyword in _HOLD_DIRECTLY and isinstance(held, list):
            found = [((keyword, index), each) for index, each in enumerate(cast(list[object], held))]
        elif keyword in _HOLD_DIRECTLY:
            found = [((keyword,), cast(object, held))]
        yield from ((steps, cast(Schema, each)) for steps, each in found if isinstance(each, dict | bool))


def with_children(node: Node, replace: Callable[[Steps], Schema]) -> Node:
    """A copy of `node` in which each of its `children` is replaced."""
    copy = dict(node)
    for steps, _ in children(node):
        keyword = str(steps[0])
        if len(steps) == 1:
            copy[keyword] = replace(steps)
            continue
        if copy[keyword] is node[keyword]:
            copy[keyword] = node[keyword].copy()
        copy[keyword][steps[1]] = replace(steps)
    return copy


def descendants(schema: Schema, through: frozenset[str] | None = None) -> Iterator[Node]:
    """A schema and all those inside it, or only those reached `through` some keywords."""
    if isinstance(schema, dict):
        yield schema
        for steps, child in children(schema):
            if through is None or steps[0] in through:
                yield from descendants(child, through)


def breadth(schema: Schema) -> int:
    """The most checks that one part of a value can meet. Branches add up, but each member has its own subschema."""
    if isinstance(schema, bool):
        return 1
    inner = [(steps[0] in _ONE_FOR_EACH_PART, breadth(child)) for steps, child in children(schema)]
    listed = sum(len(schema.get(keyword, ())) for keyword in ("enum", "required", "dependentRequired"))
    widest = max((size for alone, size in inner if alone), default=0)
    return 1 + listed // 16 + widest + sum(size for alone, size in inner if not alone)


def listed_values(node: Node) -> list[Any]:
    """What `enum` and `const` name."""
    return [*node.get("enum", ()), *([node["const"]] if "const" in node else ())]
