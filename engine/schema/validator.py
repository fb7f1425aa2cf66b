"""The one door to jsonschema-rs: offline, with formats asserted and backtracking bounded.

It is imported on first use, so that an instance with no schema starts without it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, cast

from pydantic import JsonValue

from ..caching import cached_property
from ..contract.plain import json_size
from ..contract.sources import pointer
from .keywords import (
    IN_PLACE,
    Node,
    Schema,
    Steps,
    breadth,
    children,
    descendants,
    is_recursive,
    tags_of,
    with_references,
)
from .openapi import FORMATS

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError

_BACKTRACK_LIMIT = 10_000
# Only look-around and back-references need the engine that backtracks. The other runs in linear time.
_BACKTRACKS = re.compile(r"\(\?(?:<?[=!]|[>(]|P[=>])|\\[1-9kgKG]|[*+?}]\+")
_MAX_PATTERN_STEPS = 100_000
_BYTES_PER_STEP = 128
_MAX_EXPLAINING_STEPS = 100_000
_MAX_RECURSION_STEPS = 50_000
_CHECKS_PER_STEP = 4
_MAX_CAUSE = 200

Spend = Callable[[int], object]
"""Is told how many steps some work takes, and may raise to stop it."""


def uncounted(steps: int) -> None:
    """The `Spend` of work that is no part of a turn."""


class UncheckableError(Exception):
    """A pattern could not be decided within its limits, so the value is neither legal nor illegal."""


@dataclass(frozen=True, slots=True)
class Breach:
    """The first rule that a value breaks. For a class's own validator, `keyword` is "validator"."""

    steps: Steps
    """From the value to its bad part."""
    part: JsonValue
    keyword: str
    operand: Any
    """What the keyword asks for, such as the maximum, or the validator's message."""


@dataclass(frozen=True, slots=True)
class Flaw:
    """What is wrong with a schema itself."""

    path: str
    cause: str


class Validator:
    """A compiled schema, as `inline` writes it."""

    def __init__(self, schema: Schema) -> None:
        import jsonschema_rs

        self.schema = schema
        self._error = jsonschema_rs.ValidationError
        self._is_recursive = is_recursive(schema)
        # The rules that the added formats stand for are already in the schema.
        self._plain = with_references(schema, without_formats=FORMATS)
        self._compiled = jsonschema_rs.Draft202012Validator(
            self._plain,
            offline=True,
            validate_formats=True,
            ignore_unknown_formats=False,
            pattern_options=jsonschema_rs.FancyRegexOptions(backtrack_limit=_BACKTRACK_LIMIT),
        )
        self._slow_patterns = sum(1 for each in _patterns_in(schema) if _BACKTRACKS.search(each))

    def cost(self, value: JsonValue) -> int:
        """The most steps that checking a value can take. Raises `UncheckableError` if they are too many."""
        size = json_size(value) * self._breadth // _BYTES_PER_STEP
        return 1 + size + self._pattern_steps(value) + self._recursion_steps(value)

    @cached_property
    def _breadth(self) -> int:
        return breadth(self._plain)

    @cached_property
    def _has_choices(self) -> bool:
        return any("anyOf" in node or "oneOf" in node for node in descendants(self.schema))

    def _pattern_steps(self, value: JsonValue) -> int:
        if not self._slow_patterns:
            return 0
        # Each text may use up the backtracking limit, and a look-ahead may scan it again from every position.
        steps = self._slow_patterns * sum(300 + len(text) ** 2 // 400 for text in _texts(value))
        if steps > _MAX_PATTERN_STEPS:
            raise UncheckableError
        return steps

    def _recursion_steps(self, value: JsonValue) -> int:
        """Branches that each recur into the same member double the work at every level, so it is counted first."""
        if not self._is_recursive:
            return 0
        steps = 0
        for checks in _checks_of_parts([self.schema], value):
            steps += checks
            if steps > _MAX_RECURSION_STEPS:
                raise UncheckableError
        return steps // _CHECKS_PER_STEP

    def accepts(self, value: JsonValue) -> bool:
        """Whether a value is legal. Raises `UncheckableError`."""
        return (
            self.breach(value) is None if self._slow_patterns or self._is_recursive else self._compiled.is_valid(value)
        )

    def breach(self, value: JsonValue, spend: Spend = uncounted) -> Breach | None:
        """Why a value is illegal, or None. Raises `UncheckableError`."""
        self._pattern_steps(value)
        self._recursion_steps(value)
        if self._compiled.is_valid(value):
            return None
        if self._has_choices:
            # To say why no branch fits, the validator lists every fault of every part under each of them.
            steps = self._breadth * (1 + json_size(value) // 4)
            if steps > _MAX_EXPLAINING_STEPS:
                if self._slow_patterns:
                    raise UncheckableError
                return Breach((), value, "unexplained", None)
            spend(steps)
        try:
            self._compiled.validate(value)
        except self._error as error:
            return _breach(error)
        return None

    def missing(self, value: JsonValue, spend: Spend = uncounted) -> list[Steps] | None:
        """The places of the required keys that a value lacks, if that is all that is wrong with it."""
        steps = self._breadth * (1 + json_size(value) // 4)
        if steps > _MAX_EXPLAINING_STEPS or not isinstance(value, dict | list):
            return None
        try:
            spend(steps + self.cost(value))
        except UncheckableError:
            return None
        return _missing(self._compiled.iter_errors(value)) or None


def _missing(errors: Iterable["ValidationError"]) -> list[Steps] | None:
    places: list[Steps] = []
    for error in errors:
        kind = error.kind
        if isinstance(kind, kind.Required):
            places.append((*error.instance_path, kind.property))
        elif isinstance(kind, kind.AnyOf | kind.OneOfNotValid):
            if not (branches := [found for branch in kind.context if (found := _missing(branch))]):
                return None
            places += min(branches, key=len)
        else:
            return None
    return list(dict.fromkeys(places))


def _breach(error: "ValidationError") -> Breach:
    kind, steps, part = error.kind, tuple(error.instance_path), cast(JsonValue, error.instance)
    if isinstance(kind, kind.BacktrackLimitExceeded):
        raise UncheckableError
    if isinstance(kind, kind.AnyOf | kind.OneOfNotValid):
        # An optional field is `anyOf` its own type and null. The branch of the value's type says what is wrong.
        causes = [_breach(branch[0]) for branch in kind.context if branch]
        telling = [each for each in causes if each.keyword != "type" or each.steps != steps]
        if len(telling) == 1:
            return telling[0]
        if not telling:
            types = [name for each in causes for name in each.operand]
            return Breach(steps, part, "type", types)
    return Breach(steps, part, kind.name, next(iter(kind.as_dict().values()), None))


def _checks_of_parts(schemas: list[Schema], value: JsonValue) -> Iterator[int]:
    """Yields 1 for each time that a subschema may be tried on some part of `value`, the part's members included."""
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    listed: dict[str | int, list[Schema]] = {step: [] for step, _ in members}
    unlisted: list[Schema] = []
    waiting = list(schemas)
    while waiting:
        yield 1
        if isinstance(node := waiting.pop(), bool):
            continue
        if isinstance(value, dict) and any(value.get(name, tag) != tag for name, tag in tags_of(node).items()):
            continue
        # `unevaluated*` has the branches beside it checked a second time.
        times = 2 if "unevaluatedProperties" in node or "unevaluatedItems" in node else 1
        for steps, child in children(node):
            if steps[0] in IN_PLACE:
                waiting += [child] * times
            elif steps[0] in ("properties", "prefixItems"):
                listed.get(steps[1], []).append(child)
            else:
                unlisted.append(child)
    for step, own in listed.items():
        yield from _checks_of_parts([*own, *unlisted], cast(Any, value)[step])


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(part)


def _patterns_in(schema: Schema) -> Iterator[str]:
    for node in descendants(schema):
        yield from node.get("patternProperties", ())
        if "pattern" in node:
            yield node["pattern"]


@lru_cache(maxsize=1024)
def _pattern(pattern: str) -> Validator:
    return Validator({"pattern": pattern})


def matches(pattern: str, text: str) -> bool:
    """Whether a pattern matches, as the validator reads it. Raises `UncheckableError`."""
    return _pattern(pattern).accepts(text)


def match_cost(pattern: str, text: str) -> int:
    """The most steps that `matches` can take. Raises `UncheckableError`."""
    return _pattern(pattern).cost(text)


def is_pattern(pattern: str) -> bool:
    try:
        _pattern(pattern)
    except ValueError:
        return False
    return True


@cache
def known_formats() -> frozenset[str]:
    import jsonschema_rs

    return frozenset(jsonschema_rs.known_formats(jsonschema_rs.Draft202012))


def first_flaw(document: Node) -> Flaw | None:
    """Holds a schema against the meta-schema that its `$schema` names."""
    import jsonschema_rs

    try:
        jsonschema_rs.meta.validate(document)
    except jsonschema_rs.ValidationError as error:
        return Flaw(pointer(*error.instance_path), error.message[:_MAX_CAUSE])
    return None
