"""Statements about several fields at once, which can be worked out while only some of the fields are known.

A schema asks only one kind of question of a field: does it have a value that fails this test? So all that matters of
a value is the set of tests that it fails, and an absent field fails none.
"""

from collections.abc import Iterable, Mapping

Failed = frozenset[int]
"""The tests that a field's value fails, by their number. Values that fail the same tests are one class."""

World = Mapping[str, Failed]
ABSENT: Failed = frozenset()
ANY_VALUE = 0
"""Each field's first test, which every value fails."""


class Fails:
    """The field has a value, and it fails the test."""

    __slots__ = ("field", "fields", "test")
    size = 1
    holds_if_absent = False

    def __init__(self, field: str, test: int) -> None:
        self.field = field
        self.test = test
        self.fields = frozenset((field,))


class Count:
    """Between `low` and `high` of the parts hold. That is enough to say all, any, exactly one and none."""

    __slots__ = ("fields", "high", "holding_if_absent", "holds_if_absent", "low", "parts", "size")

    def __init__(self, low: int, high: int, parts: list["Open"]) -> None:
        self.low = low
        self.high = high
        self.parts = parts
        self.fields: frozenset[str] = frozenset[str]().union(*[part.fields for part in parts])
        self.size: int = 1 + sum([part.size for part in parts])
        self.holding_if_absent: int = sum([part.holds_if_absent for part in parts])
        self.holds_if_absent: bool = low <= self.holding_if_absent <= high


Open = Fails | Count
Formula = Open | bool


def between(low: int, high: int, parts: Iterable[Formula]) -> Formula:
    """A `Count`, or its answer if the parts that are already true or false settle it."""
    undecided: list[Open] = []
    for part in parts:
        if part is True:
            low, high = low - 1, high - 1
        elif part is not False:
            undecided.append(part)
    low, high = max(low, 0), min(high, len(undecided))
    if low > high:
        return False
    if low == 0 and high == len(undecided):
        return True
    return undecided[0] if low == len(undecided) == 1 else Count(low, high, undecided)


def all_of(parts: list[Formula]) -> Formula:
    return between(len(parts), len(parts), parts)


def any_of(parts: list[Formula]) -> Formula:
    return between(1, len(parts), parts)


def negation(part: Formula) -> Formula:
    return between(0, 0, [part])


def implies(condition: Formula, consequence: Formula) -> Formula:
    return consequence if condition is True else any_of([negation(condition), consequence])


def has(field: str) -> Fails:
    return Fails(field, ANY_VALUE)


def given(formula: Formula, world: World) -> Formula:
    """What is left to ask once the fields of `world` are known."""
    if isinstance(formula, bool) or world.keys().isdisjoint(formula.fields):
        return formula
    if isinstance(formula, Fails):
        return formula.test in world[formula.field]
    return between(formula.low, formula.high, [given(part, world) for part in formula.parts])


def fields_of(formula: Formula) -> frozenset[str]:
    return frozenset() if isinstance(formula, bool) else formula.fields


def size_of(formula: Formula) -> int:
    return 1 if isinstance(formula, bool) else formula.size
