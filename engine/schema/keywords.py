"""The keywords of JSON Schema, and which of them hold other schemas."""

from collections.abc import Callable, Container, Iterator
from typing import Any, cast

Node = dict[str, Any]
Schema = Node | bool
Steps = tuple[str | int, ...]


class Recursion(list[Schema]):
    """An `allOf` whose one part is a schema that encloses it. It stands for a recursive `$ref`.

    Code that follows a schema along a value needs no care, since the value ends. Code that walks a whole schema
    should use `descendants`, or `with_references` first.
    """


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
IN_PLACE = LOGIC | {"dependentSchemas"}
"""The keywords whose subschemas apply to the same value as the schema that holds them."""

# The last line is OpenAPI's. `discriminator` stands beside a `oneOf` that says the same, and `nullable` is applied
# when the schema is written out.
ANNOTATIONS = _words(
    "title description default examples deprecated readOnly writeOnly $comment "
    "contentEncoding contentMediaType contentSchema "
    "discriminator example externalDocs nullable xml"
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
    followed: set[int] = set()
    waiting = [schema]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, dict):
            continue
        yield node
        if isinstance(recursion := node.get("allOf"), Recursion):
            if id(recursion) in followed:
                continue
            followed.add(id(recursion))
        waiting += reversed([child for steps, child in children(node) if through is None or steps[0] in through])


def is_recursive(schema: Schema) -> bool:
    return any(isinstance(node.get("allOf"), Recursion) for node in descendants(schema))


def tags_of(node: Node) -> dict[str, str]:
    """The members that can hold only one text, such as the `kind` of a union's branch."""
    members = (
        (name, listed_values(each)) for name, each in node.get("properties", {}).items() if each is not True and each
    )
    return {name: listed[0] for name, listed in members if len(listed) == 1 and isinstance(listed[0], str)}


def with_references(schema: Schema, without_formats: Container[str] = ()) -> Schema:
    """A copy that is plain JSON again, with a `$ref` for each `Recursion`, and without some formats.

    In a recursive schema, an object's tags are tested before its other members. Otherwise a validator would descend
    into every branch of a tagged union, at every level.
    """
    recurs = is_recursive(schema)
    recursions: list[Recursion] = []
    numbers: dict[int, int] = {}

    def copied(node: Schema) -> Schema:
        if isinstance(node, bool):
            return node
        if isinstance(recursion := node.get("allOf"), Recursion):
            if numbers.setdefault(id(recursion), len(recursions)) == len(recursions):
                recursions.append(recursion)
            return {"$ref": f"#/$defs/{numbers[id(recursion)]}"}
        inner = dict(children(node))
        copy = with_children(node, lambda steps: copied(inner[steps]))
        if copy.get("format", "") in without_formats:
            del copy["format"]
        if recurs and (tags := tags_of(node)):
            tagged = {"properties": {name: {"const": tag} for name, tag in tags.items()}}
            return {"if": tagged, "then": copy, "else": tagged}
        return copy

    root = copied(schema)
    # Copying a target can add to the list that this loop reads.
    definitions = {str(number): copied(recursion[0]) for number, recursion in enumerate(recursions)}
    return {"allOf": [root], "$defs": definitions} if definitions else root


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
