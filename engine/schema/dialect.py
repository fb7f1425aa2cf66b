"""Reads a schema as Draft-07, 2020-12 or OpenAPI, and refuses whatever a validator would pass over in silence.

Validators ignore a keyword that they do not know, so a misspelt `requird` would switch a rule off unseen. A faulty
keyword is noted and set aside, and the reading goes on, so that one error can list everything that is wrong.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from ..contract.errors import ErrorDetails, IntentError, error_at
from ..contract.sources import pointer, pointer_steps
from .keywords import ADDRESSING, ONLY_2020, ONLY_DRAFT_7, SHARED, UNSUPPORTED, Node, Schema, children, is_annotation
from .openapi import FORMATS, rewrite_bounds
from .validator import first_flaw, is_pattern, known_formats

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
# Each is tried on every name, so all must stay in the cache of compiled patterns.
MAX_NAME_PATTERNS = 256
MAX_PROBLEMS = 100
_DRAFTS = {
    "json-schema.org/draft-07/schema": DRAFT_7,
    "json-schema.org/draft/2020-12/schema": DRAFT_2020,
    "spec.openapis.org/oas/3.1/dialect/base": DRAFT_2020,
}


def invalid(path: str, cause: str) -> IntentError:
    return error_at("SCHEMA_INVALID", "config", path, cause)


def unsupported(path: str, cause: str) -> IntentError:
    return error_at("SCHEMA_UNSUPPORTED_FOR_EXTRACTION", "config", path, cause)


def raise_together(problems: list[IntentError]) -> None:
    """Raise one error that lists all `problems`, a line each. It has the code and path of the first."""
    if not problems:
        return
    lines = list(dict.fromkeys(line for each in problems for line in each.message.splitlines()))
    if len(lines) > MAX_PROBLEMS:
        lines[MAX_PROBLEMS:] = ["There are more problems than these."]
    first = problems[0]
    raise IntentError(first.code, "\n".join(lines), "config", first.details or ErrorDetails())


@dataclass(frozen=True, slots=True)
class Source:
    """A well-formed schema: what its author wrote, with each faulty keyword renamed to start with `x-`."""

    root: str
    """The pointer to the setting that holds it, with which every path starts."""
    places: dict[str, Schema]
    """Every subschema, by its path."""
    targets: dict[str, str]
    """For the path of each subschema in use that has a `$ref`, the path that it points at."""
    draft: str
    problems: list[IntentError]


def read_source(document: Node, root: str) -> Source:
    return _Reader(copy.deepcopy(document), root).read()


class _Reader:
    def __init__(self, document: Node, root: str) -> None:
        self._document, self._root = document, root
        self._problems: list[IntentError] = []
        self._survey()

    def read(self) -> Source:
        draft = self._draft()
        for path, node in self._nodes.items():
            rewrite_bounds(node)
            for keyword in list(node):
                if problem := _keyword_problem(node, keyword, path + pointer(keyword), draft):
                    self._set_aside(node, keyword, problem)
        self._check_form(draft)
        self._survey()
        self._check_patterns()
        return Source(self._root, self._places, self._targets(draft), draft, self._problems)

    def _survey(self) -> None:
        self._places = dict(_with_pointers(self._document, self._root))
        self._nodes = {path: node for path, node in self._places.items() if isinstance(node, dict)}

    def _set_aside(self, node: Node, keyword: str, problem: IntentError) -> None:
        self._problems.append(problem)
        node[f"x-{keyword}"] = node.pop(keyword)

    def _draft(self) -> str:
        draft = None
        for path, node in self._nodes.items():
            if "$schema" not in node:
                continue
            uri, place = node["$schema"], f"{path}/$schema"
            if not isinstance(uri, str):
                self._set_aside(node, "$schema", invalid(place, "should be a string"))
            elif not (named := _DRAFTS.get(uri.partition("://")[2].rstrip("#"))):
                cause = "names a draft that is not supported; use Draft-07 or 2020-12"
                self._set_aside(node, "$schema", unsupported(place, cause))
            elif named != (draft := draft or named):
                cause = "names a second draft; write the whole schema in one"
                self._set_aside(node, "$schema", unsupported(place, cause))
        modern = any("$defs" in node or not ONLY_2020.isdisjoint(node) for node in self._nodes.values())
        return draft or (DRAFT_2020 if modern else DRAFT_7)

    def _check_form(self, draft: str) -> None:
        """Hold the schema against its meta-schema, which reports one flaw at a time."""
        while flaw := first_flaw({**self._document, "$schema": draft}):
            place = self._root + flaw.path
            problem = invalid(place, f"is malformed: {flaw.cause}")
            owner = place.rpartition("/")[0]
            while owner and owner not in self._nodes:
                owner = owner.rpartition("/")[0]
            if not owner or len(self._problems) > MAX_PROBLEMS:
                raise_together([*self._problems, problem])
            keyword, *inner = pointer_steps(place.removeprefix(owner))
            if keyword == "properties" and inner:
                # The field stays declared, or the rules that name it would be reported too.
                self._problems.append(problem)
                self._nodes[owner][keyword][inner[0]] = True
            else:
                self._set_aside(self._nodes[owner], keyword, problem)

    def _check_patterns(self) -> None:
        names = {each for node in self._nodes.values() for each in node.get("patternProperties", ())}
        if len(names) > MAX_NAME_PATTERNS:
            cause = f"has over {MAX_NAME_PATTERNS} patterns in patternProperties; join some of them"
            raise_together([*self._problems, unsupported(self._root, cause)])
        cause = "is not a regular expression, or is too large to compile"
        for path, node in self._nodes.items():
            if "pattern" in node and not is_pattern(node["pattern"]):
                self._set_aside(node, "pattern", invalid(f"{path}/pattern", cause))
            if bad := [each for each in node.get("patternProperties", ()) if not is_pattern(each)]:
                problem = invalid(path + pointer("patternProperties", bad[0]), cause)
                self._set_aside(node, "patternProperties", problem)

    def _targets(self, draft: str) -> dict[str, str]:
        """Resolve the references that are in use. One in a definition that nothing uses does no harm."""
        addresses = _Addresses(self._root, self._places)
        targets: dict[str, str] = {}
        used, seen = [self._root], {self._root}
        for path in used:
            if (node := self._nodes.get(path)) is None:
                continue
            inner = [path + pointer(*steps) for steps, _ in children(node) if steps[0] not in ("$defs", "definitions")]
            if "$ref" in node:
                try:
                    targets[path] = addresses.target(node, path, draft)
                    inner.append(targets[path])
                except IntentError as problem:
                    self._set_aside(node, "$ref", problem)
            used += [each for each in dict.fromkeys(inner) if each not in seen]
            seen.update(inner)
        return targets


class _Addresses:
    """Finds what a `$ref` points at. Nothing outside the schema is ever fetched."""

    def __init__(self, root: str, places: dict[str, Schema]) -> None:
        self._root, self._places = root, places
        nodes = {path: node for path, node in places.items() if isinstance(node, dict)}
        self._own_id = nodes[root].get("$id", "").partition("#")[0]
        # A subschema with an address of its own changes what the references inside it mean.
        self._embedded = tuple(
            f"{path}/" for path, node in nodes.items() if path != root and node.get("$id", "#")[:1] != "#"
        )
        self._anchors = {
            node.get("$anchor") or node.get("$id", "").partition("#")[2]: path
            for path, node in nodes.items()
            if not f"{path}/".startswith(self._embedded)
        }

    def target(self, node: Node, path: str, draft: str) -> str:
        place = f"{path}/$ref"
        address, _, fragment = node["$ref"].partition("#")
        if address not in ("", self._own_id):
            raise unsupported(place, "points outside this schema, and nothing is fetched; copy its target into $defs")
        if place.startswith(self._embedded):
            raise unsupported(place, "is inside a subschema that has its own $id; remove that $id")
        fragment = unquote(fragment)
        target = self._root + fragment if fragment[:1] in ("", "/") else self._anchors.get(fragment)
        if target is None or target not in self._places:
            raise invalid(place, "points at no subschema of this schema")
        if draft == DRAFT_7 and not all(is_annotation(each) or each in ADDRESSING for each in node):
            raise unsupported(path, "has rules beside $ref, which Draft-07 ignores; put the $ref in an allOf")
        return target


def _with_pointers(schema: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    yield path, schema
    if isinstance(schema, dict):
        for steps, child in children(schema):
            yield from _with_pointers(child, path + pointer(*steps))


def _keyword_problem(node: Node, keyword: str, path: str, draft: str) -> IntentError | None:
    held: Any = node[keyword]
    if keyword == "format" and isinstance(held, str) and held not in FORMATS and held not in known_formats():
        return unsupported(path, "is not a format that can be checked; remove it, or use a pattern")
    if keyword in ("then", "else") and "if" not in node:
        return invalid(path, "has no `if` beside it, so it would never apply; add one")
    if keyword in ("nullable", "x-secret") and not isinstance(held, bool):
        return invalid(path, "should be true or false")
    if keyword in SHARED or is_annotation(keyword):
        return None
    if keyword in UNSUPPORTED:
        return unsupported(path, "is not supported; use a plain $ref into this schema")
    if keyword not in ONLY_2020 | ONLY_DRAFT_7:
        return invalid(path, "is not a JSON Schema keyword; correct its spelling, or start your own with x-")
    if keyword not in (ONLY_DRAFT_7 if draft == DRAFT_7 else ONLY_2020):
        name = "Draft-07" if draft == DRAFT_7 else "2020-12"
        return invalid(path, f"is not a keyword of {name}, this schema's draft; replace it, or change $schema")
    return None
