"""Cuts a candidate into pieces, so that each violation can be marked in the model's own text.

The text is never decoded and written again: its spacing, its escapes, its digits and whatever the model put around its
JSON may be the very thing that a reviewer is looking for.
A violation about a missing key marks the object that lacks it.
"""

import json
import re
from dataclasses import dataclass
from itertools import pairwise

from ...engine.contract.errors import Violation
from ...engine.contract.sources import pointer
from ...engine.recognition.reading import unwrap

Span = tuple[int, int]
Piece = tuple[str, list[int]] | int
"""Some text with the indexes of the violations that mark it, or the number of characters that are left out here."""

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s\[\]{},:"]+')
# One runaway answer must not stall the page. The trace has it whole.
_MAX_PIECE = 20_000


def annotated(candidate: str, violations: list[Violation]) -> list[Piece]:
    spans = _violation_spans(candidate, violations) if violations else []
    edges = sorted({0, len(candidate), *(at for span in spans for at in span)})
    pieces: list[Piece] = []
    for start, end in pairwise(edges):
        marks = [index for index, span in enumerate(spans) if span[0] <= start < span[1]]
        text, half = candidate[start:end], _MAX_PIECE // 2
        if len(text) > _MAX_PIECE:
            pieces += [(text[:half], marks), len(text) - _MAX_PIECE, (text[-half:], marks)]
        else:
            pieces.append((text, marks))
    return pieces


def _violation_spans(candidate: str, violations: list[Violation]) -> list[Span]:
    inner = unwrap(candidate)
    offset = candidate.rfind(inner)
    try:
        json.loads(inner)
    except (ValueError, RecursionError) as fault:
        stop = min(fault.pos, len(inner) - 1) if isinstance(fault, json.JSONDecodeError) else 0
        return [(offset + max(stop, 0), offset + len(inner))] * len(violations)
    members = _member_spans(inner)
    spans: list[Span] = []
    for violation in violations:
        path = violation.path
        while path not in members:
            path = path.rpartition("/")[0]
        spans.append((offset + members[path][0], offset + members[path][1]))
    # A mark on a whole object would drown one inside it, so it shrinks to the closing bracket.
    return [
        (end - 1 if any(start < other[0] and other[1] < end for other in spans) else start, end) for start, end in spans
    ]


@dataclass(slots=True)
class _Container:
    place: str
    start: int
    is_object: bool
    count: int = 0
    key: re.Match[str] | None = None


def _member_spans(text: str) -> dict[str, Span]:
    """Where each value of valid JSON text stands, with its key, by its JSON Pointer."""
    spans = {"": (0, len(text))}
    open_containers: list[_Container] = []
    for token in _TOKEN.finditer(text):
        parent = open_containers[-1] if open_containers else None
        if token[0] in ("]", "}"):
            closed = open_containers.pop()
            spans[closed.place] = closed.start, token.end()
        elif parent and parent.is_object and parent.key is None:
            parent.key = token
        else:
            place, start = "", token.start()
            if parent:
                place = parent.place + pointer(json.loads(parent.key[0]) if parent.key else parent.count)
                start = parent.key.start() if parent.key else start
                parent.key, parent.count = None, parent.count + 1
            if token[0] in ("[", "{"):
                open_containers.append(_Container(place, start, is_object=token[0] == "{"))
            else:
                spans[place] = start, token.end()
    return spans
