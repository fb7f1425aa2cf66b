"""The material: the input, then the context, then the baseline. A quote that is in none of them was invented.

Most quotes are in the input, so each of the three is folded only when a search first reaches it.
"""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Literal, NamedTuple

from ..contract.budgets import Budget
from ..contract.errors import Violations
from ..contract.request import Request
from ..contract.sources import SourceRef
from .edges import cuts_word
from .folding import Offsets, fold
from .passages import Passage, Passages, baseline_passages, context_passages, input_passages

_Root = Literal["input", "context", "baseline"]
_ROOTS: tuple[_Root, ...] = ("input", "context", "baseline")

_BLANK = "The quote is blank. Copy the words that this entry rests on from the message."
_INSIDE_WORD = "The quote starts or ends inside a word. Copy whole words."
_NOT_FOUND = (
    "The quote is not in the message, the context or the state. Copy one unbroken run of words exactly, without "
    "rewording or translating, or leave the entry out. An offered option or guess can be quoted only when kind is "
    "answer or confirmation."
)


@dataclass(frozen=True, slots=True)
class Citation:
    ref: SourceRef
    words: str
    """The source's own characters."""

    @property
    def in_input(self) -> bool:
        return self.ref.root == "input"


class Occurrence(NamedTuple):
    """One place where a quote stands."""

    root: _Root
    passage: Passage
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.passage.text[self.start : self.end]

    @property
    def inside_word(self) -> bool:
        return cuts_word(self.passage.text, self.start) or cuts_word(self.passage.text, self.end)

    def citation(self) -> Citation:
        quote = None if self.passage.kind == "scalar" else self.words
        ref = SourceRef(root=self.root, pointer=self.passage.pointer, quote=quote)
        return Citation(ref.found_at(self.start), self.words)


class _Folded:
    """Passages folded into one text, so that a search is one call however many there are."""

    def __init__(self, root: _Root, passages: Passages) -> None:
        self._root: _Root = root
        self._passages = passages
        folded = [fold(text) for text in passages.texts]
        # A folded quote has no white space, so it cannot match across a line break.
        self._text = "\n".join(folded)
        self._starts = array("I", accumulate((len(each) + 1 for each in folded), initial=0))
        self._offsets: dict[int, Offsets] = {}

    def find(self, needle: str, budget: Budget) -> Iterator[Occurrence]:
        for found in budget.search(needle, self._text):
            index = bisect_right(self._starts, found) - 1
            passage, start = self._passages[index], found - self._starts[index]
            if index not in self._offsets:
                self._offsets[index] = Offsets(passage.text)
            if span := self._offsets[index].span(start, start + len(needle)):
                yield Occurrence(self._root, passage, *span)


class Material:
    """Serves one candidate. Any method raises `RESOURCE_LIMIT` once the candidate's budget is spent."""

    def __init__(self, request: Request, *, answering: bool, language: str = "en", heard: Sequence[str] = ()) -> None:
        self.request = request
        self.language = language
        self.now = datetime.fromisoformat(request.reference_time) if request.reference_time else None
        self.budget = Budget()
        self.cuts: object = None
        """Where the value readers keep the lines that they have cut."""
        self._answering, self._heard = answering, heard
        self._folded: dict[_Root, _Folded] = {}
        self._places: dict[str, list[tuple[int, int]]] = {}
        self._cited: dict[str, Citation] = {}

    def occurrences(self, quote: str) -> Iterator[Occurrence]:
        """Every occurrence, in the material's order."""
        if needle := fold(quote):
            for root in _ROOTS:
                yield from self._find(root, needle)

    def places(self, quote: str) -> list[tuple[int, int]]:
        """Where the quote stands in the message as whole words. The context and the state are not searched."""
        if quote not in self._places:
            found = self._find("input", needle) if (needle := fold(quote)) else ()
            self._places[quote] = [(each.start, each.end) for each in found if not each.inside_word]
        return self._places[quote]

    def _find(self, root: _Root, needle: str) -> Iterator[Occurrence]:
        if root not in self._folded:
            self._folded[root] = _Folded(root, self._passages(root))
        return self._folded[root].find(needle, self.budget)

    def cite(self, quote: str, path: str, violations: Violations) -> Citation | None:
        """The first occurrence that is made of whole words. Without one, `SOURCE_INVALID` is added at `path`."""
        if quote in self._cited:
            return self._cited[quote]
        hint = _NOT_FOUND if fold(quote) else _BLANK
        for occurrence in self.occurrences(quote):
            if not occurrence.inside_word:
                return self._cited.setdefault(quote, occurrence.citation())
            hint = _INSIDE_WORD
        violations.add("SOURCE_INVALID", path, hint)
        return None

    def prefer(self, quote: str, place: tuple[int, int]) -> None:
        """Cite one of its `places` from now on: where a check found the words that count, if they stand twice."""
        self._cited[quote] = Occurrence("input", input_passages(self.request)[0], *place).citation()

    def _passages(self, root: _Root) -> Passages:
        if root == "input":
            return input_passages(self.request)
        if root == "context":
            return context_passages(self.request.context or {}, self._heard, answering=self._answering)
        return baseline_passages(self.request, answering=self._answering)
