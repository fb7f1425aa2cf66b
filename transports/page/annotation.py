"""Lays a candidate out in lines, with each violation on the line that it points at.

A violation about a missing key goes on the object that lacks it. Text that is not JSON is shown as it came.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import jiter
from pydantic import JsonValue

from ...engine.contract.errors import Violation
from ...engine.contract.pointers import pointer, pointer_steps
from ...engine.recognition.reading import unwrap

Line = dict[str, Any]
"""`depth` and `text`; and `violations` where there are any."""

_MAX_INLINE = 72
# One runaway answer must not stall the page. The trace has it whole.
_MAX_LINES = 1000
_MAX_LINE = 4000


def annotated_lines(candidate: str, violations: list[Violation]) -> list[Line]:
    text = unwrap(candidate)
    try:
        document = jiter.from_json(text.encode(), catch_duplicate_keys=True, allow_inf_nan=False)
    except ValueError:
        return _as_it_came(text, violations)
    placed: dict[str, list[Violation]] = defaultdict(list)
    for violation in violations:
        placed[_nearest(document, violation.path)].append(violation)
    lines = list(_Layout(placed).lines(document, "", "", ""))
    shown = [line for index, line in enumerate(lines) if index < _MAX_LINES or "violations" in line]
    left_out = len(lines) - len(shown)
    return [*shown, _line(0, f"… and {left_out:,} more lines", [])] if left_out else shown


def _as_it_came(text: str, violations: list[Violation]) -> list[Line]:
    """The text, broken where it stops being JSON."""
    try:
        json.loads(text)
    except (ValueError, RecursionError) as fault:
        if isinstance(fault, json.JSONDecodeError) and 0 < fault.pos < len(text):
            return [_line(0, text[: fault.pos], []), _line(0, text[fault.pos :], violations)]
    return [_line(0, text, violations)]


def _nearest(value: JsonValue, path: str) -> str:
    """As much of `path` as exists."""
    place = ""
    for step in pointer_steps(path):
        members = _members(value)
        if step not in members:
            break
        place, value = place + pointer(step), members[step]
    return place


def _members(value: JsonValue) -> dict[str, JsonValue]:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, dict) else {}


def _line(depth: int, text: str, violations: list[Violation]) -> Line:
    if len(text) > _MAX_LINE:
        text = f"{text[: _MAX_LINE // 2]} … {len(text) - _MAX_LINE:,} characters … {text[-_MAX_LINE // 2 :]}"
    marked = {"violations": [each.to_dict() for each in violations]} if violations else {}
    return {"depth": depth, "text": text, **marked}


class _Layout:
    def __init__(self, placed: dict[str, list[Violation]]) -> None:
        self._placed = placed

    def lines(self, value: JsonValue, place: str, key: str, comma: str) -> Iterator[Line]:
        """What is short and holds no violation stays on one line, so that the eye goes to what was refused."""
        depth, here, members = place.count("/"), self._placed.get(place, []), _members(value)
        inline = json.dumps(value, ensure_ascii=False)
        holds_violation = any(each.startswith(f"{place}/") for each in self._placed)
        if not members or (len(inline) <= _MAX_INLINE and not holds_violation):
            yield _line(depth, key + inline + comma, here)
            return
        yield _line(depth, key + inline[0], here)
        for position, (name, member) in enumerate(members.items(), 1):
            label = f"{json.dumps(name, ensure_ascii=False)}: " if isinstance(value, dict) else ""
            yield from self.lines(member, place + pointer(name), label, "," if position < len(members) else "")
        yield _line(depth, inline[-1] + comma, [])
