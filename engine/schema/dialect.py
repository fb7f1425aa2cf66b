"""Reads a schema as Draft-07 or 2020-12, and refuses whatever a validator would pass over in silence.

Validators ignore a keyword that they do not know, so a misspelt `requird` would switch a rule off unseen.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..contract.errors import IntentError
from ..contract.pointers import pointer
from ..contract.shape import error_at
from .keywords import ONLY_2020, ONLY_DRAFT_7, SHARED, UNSUPPORTED, Node, Schema, children, is_annotation
from .validator import first_flaw, is_pattern, known_formats

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
# Each is tried on every name, so all must stay in the cache of compiled patterns.
MAX_NAME_PATTERNS = 256


def invalid(path: str, cause: str) -> IntentError:
    return error_at("SCHEMA_INVALID", "config", path, cause)


def unsupported(path: str, cause: str) -> IntentError:
    return error_at("SCHEMA_UNSUPPORTED_FOR_EXTRACTION", "config", path, cause)


@dataclass(frozen=True, slots=True)
class Source:
    """A well-formed schema as its author wrote it."""

    root: str
    """The pointer to the setting that holds it, with which every path starts."""
    places: dict[str, Schema]
    """Every subschema, by its path."""
    draft: str


def read_source(document: Node, root: str) -> Source:
    places = dict(_with_pointers(document, root))
    nodes = {path: node for path, node in places.items() if isinstance(node, dict)}
    draft = _draft_of(nodes)
    for path, node in nodes.items():
        _check_keywords(node, path, draft)
    if flaw := first_flaw({**document, "$schema": draft}):
        raise invalid(root + flaw.path, f"is malformed: {flaw.cause}")
    if len({each for node in nodes.values() for each in node.get("patternProperties", ())}) > MAX_NAME_PATTERNS:
        raise unsupported(root, f"has over {MAX_NAME_PATTERNS} patterns in patternProperties; join some of them")
    for path, node in nodes.items():
        _check_patterns(node, path)
    return Source(root, places, draft)


def _with_pointers(schema: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    yield path, schema
    if isinstance(schema, dict):
        for steps, child in children(schema):
            yield from _with_pointers(child, path + pointer(*steps))


def _draft_of(nodes: dict[str, Node]) -> str:
    named = {path: _draft_named(node["$schema"], path) for path, node in nodes.items() if "$schema" in node}
    if not named:
        modern = any("$defs" in node or not ONLY_2020.isdisjoint(node) for node in nodes.values())
        return DRAFT_2020 if modern else DRAFT_7
    first = next(iter(named.values()))
    for path, draft in named.items():
        if draft != first:
            raise unsupported(f"{path}/$schema", "names a second draft; write the whole schema in one")
    return first


def _draft_named(uri: Any, path: str) -> str:
    if not isinstance(uri, str):
        raise invalid(f"{path}/$schema", "should be a string")
    for draft in (DRAFT_7, DRAFT_2020):
        if uri.partition("://")[2].rstrip("#") == draft.partition("://")[2].rstrip("#"):
            return draft
    raise unsupported(f"{path}/$schema", "names a draft that is not supported; use Draft-07 or 2020-12")


def _check_keywords(node: Node, path: str, draft: str) -> None:
    for keyword in node:
        _check_keyword(keyword, path + pointer(keyword), draft)
    if isinstance(name := node.get("format"), str) and name not in known_formats():
        raise unsupported(f"{path}/format", "is not a format that can be checked; remove it, or use a pattern")
    for branch in ("then", "else"):
        if branch in node and "if" not in node:
            raise invalid(f"{path}/{branch}", "has no `if` beside it, so it would never apply; add one")


def _check_keyword(keyword: str, path: str, draft: str) -> None:
    if keyword in SHARED or is_annotation(keyword):
        return
    if keyword in UNSUPPORTED:
        raise unsupported(path, "is not supported; use a plain $ref into this schema")
    if keyword not in ONLY_2020 | ONLY_DRAFT_7:
        raise invalid(path, "is not a JSON Schema keyword; correct its spelling, or start your own with x-")
    if keyword not in (ONLY_DRAFT_7 if draft == DRAFT_7 else ONLY_2020):
        name = "Draft-07" if draft == DRAFT_7 else "2020-12"
        raise invalid(path, f"is not a keyword of {name}, this schema's draft; replace it, or change $schema")


def _check_patterns(node: Node, path: str) -> None:
    patterns = {pointer("patternProperties", each): each for each in node.get("patternProperties", ())}
    if "pattern" in node:
        patterns["/pattern"] = node["pattern"]
    for place, pattern in patterns.items():
        if not is_pattern(pattern):
            raise invalid(path + place, "is not a regular expression, or is too large to compile")
