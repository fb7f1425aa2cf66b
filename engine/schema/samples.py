"""The classes of value that an unknown field may turn out to have, as far as the rules can tell them apart.

Listed values, types, bounds and lengths cut the values into stretches, and one sample stands for each. No sample can
stand for a pattern, a format, `multipleOf` or the inside of a list or object, so such a test is taken to go either
way. That can add a world that does not exist, but never loses one that does.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, count, pairwise
from typing import Any

from pydantic import JsonValue

from .formula import ABSENT, Failed
from .keywords import (
    ARRAY_RULES,
    LENGTH_BOUNDS,
    LOGIC,
    NUMBER_BOUNDS,
    OBJECT_RULES,
    Node,
    Schema,
    descendants,
    listed_values,
)
from .validator import UncheckableError, Validator

_LONGEST_SAMPLE = 10_000
_LARGEST_FRACTION = 2**52
_UNSAMPLED: dict[type, frozenset[str]] = {
    int: frozenset({"multipleOf"}),
    float: frozenset({"multipleOf"}),
    str: frozenset({"pattern", "format"}),
    list: ARRAY_RULES,
    dict: OBJECT_RULES,
}


@dataclass(frozen=True, slots=True)
class Sample:
    value: JsonValue
    stands_for_others: bool


@dataclass(frozen=True, slots=True)
class Classes:
    stretches: tuple[tuple[Failed, tuple[int, ...]], ...]
    """For each, the tests that it fails and those that may go either way."""

    def __iter__(self) -> Iterator[Failed]:
        """Every class, and absence. They are made one at a time, since each open test doubles them."""
        for size in range(1 + max((len(unsure) for _, unsure in self.stretches), default=0)):
            for failed, unsure in self.stretches:
                yield from map(failed.union, combinations(unsure, size))
            if size == 0:
                yield ABSENT


def classes_of(own: Validator, tests: list[Validator], samples: list[Sample]) -> Classes:
    legal, *judges = (_Judge(each) for each in (own, *tests))
    stretches: dict[tuple[Failed, tuple[int, ...]], None] = {}
    for sample in samples:
        if legal.passes(sample) is not False:
            verdicts = list(enumerate(judge.passes(sample) for judge in judges))
            failed = frozenset(test for test, verdict in verdicts if verdict is False)
            stretches[failed, tuple(test for test, verdict in verdicts if verdict is None)] = None
    return Classes(tuple(stretches))


class _Judge:
    """Says whether all that a sample stands for passes a test, or None if some may and some may not."""

    def __init__(self, test: Validator) -> None:
        self._test = test
        self._unsampled = {kind for kind in _UNSAMPLED if _is_unsampled(test.schema, kind)}
        self._sampled_part = {kind: Validator(_sampled_part(test.schema, kind)) for kind in self._unsampled}

    def passes(self, sample: Sample) -> bool | None:
        try:
            if sample.stands_for_others and type(sample.value) in self._unsampled:
                return None if self._sampled_part[type(sample.value)].accepts(sample.value) else False
            return self._test.accepts(sample.value)
        except UncheckableError:
            return None


def _is_unsampled(schema: Schema, kind: type) -> bool:
    return any(
        keyword in _UNSAMPLED[kind] or (kind is str and keyword in LENGTH_BOUNDS and held > _LONGEST_SAMPLE)
        for node in descendants(schema, LOGIC)
        for keyword, held in node.items()
    )


def _sampled_part(schema: Schema, kind: type) -> Schema:
    """A schema without the rules that a sample cannot decide. It accepts all that the whole accepts."""
    if isinstance(schema, bool):
        return schema
    part: Node = {}
    for keyword, held in schema.items():
        if keyword in ("allOf", "anyOf"):
            part[keyword] = [_sampled_part(each, kind) for each in held]
        elif not _is_unsampled({keyword: held}, kind):
            part[keyword] = held
    return part


def samples_for(schemas: list[Schema]) -> list[Sample]:
    """A value from every stretch that some schemas of one field tell apart."""
    nodes = [node for schema in schemas for node in descendants(schema, LOGIC)]
    listed: list[Any] = [None, True, False, "", *(each for node in nodes for each in listed_values(node))]
    bounds = [node[keyword] for node in nodes for keyword in NUMBER_BOUNDS & node.keys()]
    points = {0, *bounds, *(each for each in listed if type(each) in (int, float))}
    lengths = {int(node[keyword]) for node in nodes for keyword in LENGTH_BOUNDS & node.keys()}
    letter = _unused_letter(listed)
    others: list[JsonValue] = [
        *_numbers_around(points),
        *(letter * size for size in _sizes_around(lengths)),
        [letter],
        {letter: None},
    ]
    return [*(Sample(each, False) for each in (*listed, *sorted(points))), *(Sample(each, True) for each in others)]


def _numbers_around(points: set[Any]) -> list[float]:
    """A whole number and a fraction on either side of each point."""
    whole = {near for point in points for near in (math.ceil(point) - 1, math.floor(point) + 1)}
    marks = sorted(each for each in points | whole if abs(each) < _LARGEST_FRACTION)
    return sorted((whole | {(low + high) / 2 for low, high in pairwise(marks)}) - points)


def _sizes_around(lengths: set[int]) -> list[int]:
    sizes = {size + step for size in (1, *lengths) if size <= _LONGEST_SAMPLE for step in (-1, 0, 1)}
    return sorted(size for size in sizes if size > 0)


def _unused_letter(listed: list[Any]) -> str:
    used = set(str(listed))
    return next(letter for letter in map(chr, count(0x4E00)) if letter not in used)
