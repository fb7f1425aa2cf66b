"""Writes a schema out in full, as 2020-12 with no `$ref`, so that any part of it can be checked alone.

A few references can stand for millions of rules, so the limits apply to the schema as it is written out.
"""

from urllib.parse import unquote

from ..contract.config import Limits
from ..contract.errors import over_limit
from ..contract.plain import json_size
from ..contract.pointers import pointer
from .dialect import DRAFT_7, Source, invalid, unsupported
from .keywords import ADDRESSING, LOGIC, Node, Schema, is_annotation, with_children

_WRITTEN_OUT = "The schema, with each $ref written out,"
_UNEVALUATED = frozenset({"unevaluatedProperties", "unevaluatedItems"})
_BRANCHING = LOGIC | {"$ref", "dependentSchemas", "contains"}
_MAX_REVISITS = 3


def inline(source: Source, limits: Limits) -> Schema:
    return _Inliner(source, limits).write(source.root, ())


class _Inliner:
    def __init__(self, source: Source, limits: Limits) -> None:
        self._source = source
        self._limits = limits
        self._room = limits.max_schema_bytes
        nodes = {path: node for path, node in source.places.items() if isinstance(node, dict)}
        self._own_id = nodes[source.root].get("$id", "").partition("#")[0]
        # A subschema with an address of its own changes what the references inside it mean.
        self._embedded = tuple(
            f"{path}/" for path, node in nodes.items() if path != source.root and node.get("$id", "#")[:1] != "#"
        )
        self._anchors = {
            node.get("$anchor") or node.get("$id", "").partition("#")[2]: path
            for path, node in nodes.items()
            if not f"{path}/".startswith(self._embedded)
        }

    def write(self, path: str, enclosing: tuple[str, ...]) -> Schema:
        node = self._source.places[path]
        if isinstance(node, bool):
            return node
        if len(enclosing) >= self._limits.max_depth:
            raise over_limit(_WRITTEN_OUT, "maxDepth", self._limits.max_depth, None, "depth", "config")
        enclosing = (*enclosing, path)
        if self._revisits(path) and sum(map(self._revisits, enclosing)) > _MAX_REVISITS:
            cause = f"is inside {_MAX_REVISITS} schemas that have unevaluated* beside branches; nest fewer of them"
            raise unsupported(path, cause)
        own = {keyword: held for keyword, held in node.items() if keyword not in ADDRESSING}
        self._spend(json_size(with_children(own, lambda _: {})) - 2)
        written = _as_2020(with_children(own, lambda steps: self.write(path + pointer(*steps), enclosing)))
        if "$ref" not in node:
            return written
        target = self._target(node["$ref"], f"{path}/$ref")
        if target in enclosing:
            raise unsupported(f"{path}/$ref", "is recursive; write out as many levels as you need")
        return self._joined(self.write(target, enclosing), written, path)

    def _revisits(self, path: str) -> bool:
        """Whether a schema checks its branches twice, to learn what they evaluated. Nested, that multiplies."""
        node = self._source.places[path]
        return isinstance(node, dict) and not (_UNEVALUATED.isdisjoint(node) or _BRANCHING.isdisjoint(node))

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise over_limit(_WRITTEN_OUT, "maxSchemaBytes", self._limits.max_schema_bytes, None, "bytes", "config")

    def _target(self, reference: str, path: str) -> str:
        address, _, fragment = reference.partition("#")
        if address not in ("", self._own_id):
            raise unsupported(path, "points outside this schema, and nothing is fetched; copy its target into $defs")
        if path.startswith(self._embedded):
            raise unsupported(path, "is inside a subschema that has its own $id; remove that $id")
        fragment = unquote(fragment)
        target = self._source.root + fragment if fragment[:1] in ("", "/") else self._anchors.get(fragment)
        if target is None or target not in self._source.places:
            raise invalid(path, "points at no subschema of this schema")
        return target

    def _joined(self, target: Schema, beside: Node, path: str) -> Schema:
        only_annotations = all(map(is_annotation, beside))
        if only_annotations and isinstance(target, dict):
            return target | beside
        if not only_annotations and self._source.draft == DRAFT_7:
            raise unsupported(path, "has rules beside $ref, which Draft-07 ignores; put the $ref in an allOf")
        return beside | {"allOf": [target, *beside.get("allOf", ())]}


def _as_2020(node: Node) -> Node:
    rest = node.pop("additionalItems", True)
    if isinstance(node.get("items"), list):
        node["prefixItems"], node["items"] = node["items"], rest
    for name, need in node.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(need, list) else "dependentSchemas"
        node["allOf"] = [*node.get("allOf", ()), {keyword: {name: need}}]
    return node
