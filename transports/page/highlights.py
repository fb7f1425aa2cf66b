"""Cuts the quoted passages into pieces, each with the quotes that cover it.

The cutting is done here, so the scripts never count characters: theirs are UTF-16 units, which split an emoji.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

from ...engine.contract.plain import json_text
from ...engine.contract.request import Request
from ...engine.contract.sources import pointer_steps
from ...engine.quotes.edges import cuts_character, cuts_word, neighbours
from .quotes import Quote, Tone

_MESSAGE = ("input", "")
_MAX_OCCURRENCES = 256
_AROUND_A_QUOTE = 80
_INSIDE_A_NUMBER = re.compile(r"(?<=\d)(?=[.,]\d)|(?<=\d[.,])(?=\d)")

Span = tuple[int, int]


@dataclass(slots=True)
class _Mark:
    start: int
    end: int
    tone: Tone
    ties: list[str] = field(default_factory=list[str])
    lane: int = 0
    """Which of the lines under the text it takes, so that overlapping marks all show."""


def highlighted(request: Request, quotes: list[Quote]) -> dict[str, Any]:
    """The message, then each other passage that is quoted. A piece lists its marks by their index."""
    by_passage: dict[tuple[str, str], list[Quote]] = defaultdict(list, {_MESSAGE: []})
    for quote in quotes:
        by_passage[quote.source.root, quote.source.pointer].append(quote)
    document = request.to_dict() if len(by_passage) > 1 else {"input": request.input}
    passages: list[dict[str, Any]] = []
    marks: list[_Mark] = []
    for (root, place), quoted in by_passage.items():
        if (text := _text_at(document, f"/{root}{place}")) is not None:
            found = _marks(text, quoted)
            pieces = _pieces(text, found, len(marks), whole=root == "input")
            passages.append({"root": root, "pointer": place, "pieces": pieces})
            marks += found
    return {"passages": passages, "marks": [{"tone": m.tone, "ties": m.ties, "lane": m.lane} for m in marks]}


def _text_at(document: Any, place: str) -> str | None:
    try:
        for step in pointer_steps(place):
            document = document[int(step) if isinstance(document, list) else step]  # pyright: ignore[reportUnknownVariableType]
    except (LookupError, TypeError, ValueError):
        return None
    return document if isinstance(document, str) else json_text(document)


def _marks(text: str, quotes: list[Quote]) -> list[_Mark]:
    marks: dict[tuple[Span, Tone, str | None], _Mark] = {}
    goal_spans: dict[str | None, Span] = {}
    for quote in sorted(quotes, key=lambda quote: quote.tone != "goal"):
        if span := _locate(text, quote, goal_spans):
            goal = quote.tie if quote.tone == "goal" else None
            marks.setdefault((span, quote.tone, goal), _Mark(*span, quote.tone)).ties.append(quote.tie)
            if goal:
                goal_spans[goal] = span
    placed: list[_Mark] = []
    for mark in sorted(marks.values(), key=lambda mark: (mark.end - mark.start, mark.tone == "goal")):
        taken = {other.lane for other in placed if other.start < mark.end and mark.start < other.end}
        mark.lane = min(set(range(len(taken) + 1)) - taken)
        placed.append(mark)
    return sorted(placed, key=lambda mark: (mark.end, -mark.start))


def _locate(text: str, quote: Quote, goal_spans: dict[str | None, Span]) -> Span | None:
    """The occurrence that the engine used. Where a trace does not say, it is the first that stands whole.

    The engine stops at the first occurrence that will do. So when two goals say the same words, it gives both the
    first goal's. The second goal's own occurrence is then marked, since that would have done as well.
    """
    words, used = quote.source.quote, quote.source.start
    if words is None:
        return 0, len(text)
    starts = (found.start() for found in re.compile(f"(?={re.escape(words)})").finditer(text, used or 0))
    spans = [(start, start + len(words)) for start in islice(starts, _MAX_OCCURRENCES)]
    if len(spans) < 2:
        return next(iter(spans), None)
    whole = [span for span in spans if span[0] == used or not any(_cuts(text, at) for at in span)] or spans
    if quote.tone == "goal":
        taken = {span for goal, span in goal_spans.items() if goal != quote.tie}
        return next((span for span in whole if span not in taken), whole[0])
    own = goal_spans.get(quote.goal)
    if own and (used is None or any(_within(whole[0], span) for span in goal_spans.values())):
        return next((span for span in whole if _within(span, own)), whole[0])
    return whole[0]


def _within(inner: Span, outer: Span) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _cuts(text: str, at: int) -> bool:
    in_number = all(map(str.isnumeric, neighbours(text, at))) or _INSIDE_A_NUMBER.match(text, at) is not None
    return in_number or cuts_word(text, at) or cuts_character(text, at)


def _pieces(text: str, marks: list[_Mark], first_index: int, *, whole: bool) -> list[tuple[str, list[int]]]:
    edges = sorted({0, len(text), *(at for mark in marks for at in (mark.start, mark.end))})
    pieces: list[tuple[str, list[int]]] = []
    for start, end in pairwise(edges):
        covering = [index for index, mark in enumerate(marks, first_index) if mark.start <= start < mark.end]
        piece = text[start:end]
        if not (whole or covering) and len(piece) > 3 * _AROUND_A_QUOTE:
            piece = f"{piece[:_AROUND_A_QUOTE]} … {piece[-_AROUND_A_QUOTE:]}"
        pieces.append((piece, covering))
    return pieces
