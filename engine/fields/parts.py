"""The parts of a value: which are new, and which no quote has supported yet.

A part that is in doubt is masked with NaN, which JSON cannot hold and which equals nothing. An edit that is applied to
the masked value therefore moves, replaces or removes the doubt together with its part.
"""

import hashlib
import math
from collections.abc import Collection, Iterator, Sequence

from pydantic import JsonValue

from ..contract.drafts import Draft
from ..contract.plain import json_text, same_json
from ..contract.sources import Place, pointer
from ..quotes.folding import fold
from ..values.exact import exact

IN_DOUBT = math.nan
_MAX_ITEMS_COMPARED = 32


def members(value: JsonValue) -> list[tuple[str | int, JsonValue]]:
    """The members of an object or the items of a list, each with the step to it."""
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def leaves(value: JsonValue, place: Place = ()) -> Iterator[tuple[Place, JsonValue]]:
    """Each part that has no parts of its own."""
    if inner := members(value):
        for step, part in inner:
            yield from leaves(part, (*place, step))
    else:
        yield place, value


def parts_at(values: Sequence[JsonValue], steps: Place) -> list[JsonValue]:
    """What each of the values holds at a place, for those that have it."""
    found = list(values)
    for step in steps:
        if isinstance(step, str):
            found = [each[step] for each in found if isinstance(each, dict) and step in each]
        else:
            found = [each[step] for each in found if isinstance(each, list) and step < len(each)]
    return found


def masked(value: JsonValue, pointers: Collection[str], under: str = "") -> JsonValue:
    """`value` with every leaf at or below one of the pointers in doubt."""
    if not pointers:
        return value
    if under in pointers:
        return _all_in_doubt(value)
    if isinstance(value, dict):
        return {key: masked(part, pointers, under + pointer(key)) for key, part in value.items()}
    if isinstance(value, list):
        return [masked(part, pointers, f"{under}/{index}") for index, part in enumerate(value)]
    return value


def _all_in_doubt(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _all_in_doubt(part) for key, part in value.items()}
    return [*map(_all_in_doubt, value)] if isinstance(value, list) else IN_DOUBT


def accepted_parts(draft: Draft) -> JsonValue:
    """A draft's proposed value, with its unconfirmed parts masked."""
    return masked(draft.proposed, set(draft.unconfirmed))


def unconfirmed_leaves(draft: Draft) -> list[JsonValue]:
    pairs = zip(leaves(draft.proposed), leaves(accepted_parts(draft)), strict=True)
    return [leaf for (_, leaf), (_, mask) in pairs if mask is IN_DOUBT]


def in_doubt(value: JsonValue, place: Place = ()) -> list[Place]:
    """The places of the masked parts. A part that is masked throughout counts as one."""
    if value is IN_DOUBT:
        return [place]
    inner = [((*place, step), in_doubt(part, (*place, step))) for step, part in members(value)]
    if inner and all(found == [own] for own, found in inner):
        return [place]
    return [each for _, found in inner for each in found]


def new_leaves(value: JsonValue, known: Sequence[JsonValue], place: Place = ()) -> Iterator[tuple[Place, JsonValue]]:
    """The leaves of `value` that none of the known values has in the same place. A list's items may have moved."""
    if any(same_json(value, each) for each in known):
        return
    if value and isinstance(value, dict):
        for key, part in value.items():
            yield from new_leaves(part, parts_at(known, (key,)), (*place, key))
    elif value and isinstance(value, list):
        paired = [_counterparts(value, each) for each in known if isinstance(each, list)]
        for index, item in enumerate(value):
            yield from new_leaves(item, [each[index] for each in paired if index in each], (*place, index))
    else:
        yield place, value


def _counterparts(new: list[JsonValue], old: list[JsonValue]) -> dict[int, JsonValue]:
    """The old item that each new one stands for: an equal one, or else the most alike. Each old item serves once."""
    unused: dict[str, list[JsonValue]] = {}
    for item in old:
        unused.setdefault(json_text(item), []).append(item)
    paired = {index: equal.pop() for index, item in enumerate(new) if (equal := unused.get(json_text(item)))}
    left = [item for items in unused.values() for item in items if members(item)]
    changed = [index for index, item in enumerate(new) if index not in paired and members(item)]
    for index in changed[: len(left)] if len(left) <= _MAX_ITEMS_COMPARED else ():
        likeness = [_likeness(new[index], each) for each in left]
        paired[index] = left.pop(likeness.index(max(likeness)))
    return paired


def _likeness(new: JsonValue, old: JsonValue) -> int:
    """A string that two items share says more than a number does: it is most often the item's name."""
    shared = (part for step, part in members(new) for other in parts_at([old], (step,)) if same_json(part, other))
    return sum(2 if isinstance(part, str) else 1 for part in shared)


def digest(field: str, leaf: JsonValue, secret: Collection[str]) -> str:
    """How the state remembers a value that the user removed or refused, without keeping it where it can be quoted.

    A short value can be guessed from its hash, so all the values of a `secret` field have one and the same.
    """
    if field in secret:
        text = ""
    elif isinstance(leaf, int | float) and not isinstance(leaf, bool):
        text = str(exact(leaf))
    else:
        text = fold(leaf) if isinstance(leaf, str) else json_text(leaf)
    return hashlib.sha256(json_text([field, text]).encode()).hexdigest()[:10]
