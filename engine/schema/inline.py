"""Writes a schema out in full, as 2020-12 with no `$ref`, so that any part of it can be checked alone.

A few references can stand for millions of rules, so the limits apply to the schema as it is written out. A recursive
reference cannot be written out. It becomes a `Recursion`, which holds its target itself.
"""

from collections import defaultdict
from itertools import pairwise

from ..contract.config import Limits
from ..contract.errors import over_limit
from ..contract.plain import json_size
from ..contract.sources import pointer
from .dialect import Source, unsupported
from .keywords import ADDRESSING, IN_PLACE, LOGIC, Node, Recursion, Schema, children, is_annotation, with_children
from .openapi import or_null, with_format_rules

_WRITTEN_OUT = "The schema, with each $ref written out,"
_UNEVALUATED = frozenset({"unevaluatedProperties", "unevaluatedItems"})
_BRANCHING = LOGIC | {"$ref", "dependentSchemas", "contains"}
_MAX_REVISITS = 3


def inline(source: Source, limits: Limits) -> Schema:
    inliner = _Inliner(source, limits)
    root = inliner.write(source.root, ())
    inliner.close_recursions()
    return root


class _Inliner:
    def __init__(self, source: Source, limits: Limits) -> None:
        self._source = source
        self._limits = limits
        self._room = limits.max_schema_bytes
        self._written: dict[str, Schema] = {}
        self._recursions: defaultdict[str, Recursion] = defaultdict(Recursion)
        """By the path of each target that is known to refer to itself. It is written out only once."""

    def write(self, path: str, enclosing: tuple[str, ...]) -> Schema:
        node = self._source.places[path]
        if isinstance(node, bool):
            return node
        self._check_depth(len(enclosing))
        enclosing = (*enclosing, path)
        if self._revisits(path) and sum(map(self._revisits, enclosing)) > _MAX_REVISITS:
            cause = f"is inside {_MAX_REVISITS} schemas that have unevaluated* beside branches; nest fewer of them"
            raise unsupported(path, cause)
        own = {keyword: held for keyword, held in node.items() if keyword not in ADDRESSING}
        self._spend(json_size(with_children(own, lambda _: {})) - 2)
        own = with_children(own, lambda steps: self.write(path + pointer(*steps), enclosing))
        written: Schema = with_format_rules(_as_2020(own))
        if (target := self._source.targets.get(path)) is not None:
            recurs = target in enclosing or target in self._recursions
            written = _joined({"allOf": self._recursions[target]} if recurs else self.write(target, enclosing), written)
        # The fields always form an object, so the root is never null.
        if node.get("nullable") and not self._is_part_of_root(enclosing):
            written = or_null(written)
        self._written[path] = written
        return written

    def close_recursions(self) -> None:
        for target, recursion in self._recursions.items():
            recursion.append(self._written[target])
        for target, recursion in self._recursions.items():
            self._follow_in_place(recursion[0], (recursion,), target)

    def _follow_in_place(self, schema: Schema, passed: tuple[Recursion, ...], path: str) -> None:
        """Refuse a reference that comes back to itself on the same value, since no check of it would end."""
        if isinstance(schema, bool):
            return
        self._spend(1)
        if isinstance(recursion := schema.get("allOf"), Recursion):
            if any(recursion is each for each in passed):
                raise unsupported(path, "refers to itself without stepping into a member or item; remove that $ref")
            passed = (*passed, recursion)
            self._check_depth(len(passed))
        for steps, child in children(schema):
            if steps[0] in IN_PLACE:
                self._follow_in_place(child, passed, path)

    def _is_part_of_root(self, enclosing: tuple[str, ...]) -> bool:
        """Whether only `$ref` and `allOf` lead from the root to the last of `enclosing`."""
        return all(
            self._source.targets.get(outer) == inner or inner.startswith(f"{outer}/allOf/")
            for outer, inner in pairwise(enclosing)
        )

    def _revisits(self, path: str) -> bool:
        """Whether a schema checks its branches twice, to learn what they evaluated. Nested, that multiplies."""
        node = self._source.places[path]
        return isinstance(node, dict) and not (_UNEVALUATED.isdisjoint(node) or _BRANCHING.isdisjoint(node))

    def _check_depth(self, depth: int) -> None:
        if depth >= self._limits.max_depth:
            raise over_limit(_WRITTEN_OUT, "maxDepth", self._limits.max_depth, None, "depth", "config")

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise over_limit(_WRITTEN_OUT, "maxSchemaBytes", self._limits.max_schema_bytes, None, "bytes", "config")


def _joined(target: Schema, beside: Node) -> Schema:
    if isinstance(target, dict) and all(map(is_annotation, beside)):
        return target | beside
    return beside | {"allOf": [target, *beside.get("allOf", ())]}


def _as_2020(node: Node) -> Node:
    rest = node.pop("additionalItems", True)
    if isinstance(node.get("items"), list):
        node["prefixItems"], node["items"] = node["items"], rest
    for name, need in node.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(need, list) else "dependentSchemas"
        node["allOf"] = [*node.get("allOf", ()), {keyword: {name: need}}]
    return node
