"""Whether a quote spells a string, whole. A piece of a word, token or amount is another value than the one meant."""

import re
from collections.abc import Iterator
from itertools import accumulate

from ..caching import cached_property
from ..quotes.edges import is_spaced, neighbours, pattern
from ..quotes.folding import Offsets, differ_in_case, fold
from .cut import Cuts, Excerpt
from .han_numerals import MEASURE
from .word_edges import HAN, cuts_at_mark, cuts_japanese, cuts_kana_or_hangul

_ORDINAL_ENDING = pattern(r"(?<=\d)(?:st|nd|rd|th)\b")
_BETWEEN_GROUPS = pattern(r"[ ().-]")
_UNSPACED_OR_PAUSE = pattern(r"[\u3000-\u9fff\uac00-\ud7af,;]")
# Folding lowers these, but 10² is not 102.
_RAISED = pattern("[²³¹⁰-₉]")
_RANGE_DASH = pattern(r"(?<=[\d\u3400-\u9fff]) - (?=\d)")
# A file's name or an address in Chinese, around a cut that | marks.
_INSIDE_NAME = pattern(r"[\u3040-\u9fff](?:\|[._@][A-Za-z]|[._@]\|[A-Za-z])|@\||\w\|_\w|\w_\|\w")
_LAYOUT = pattern(r"(?<!\s)[^\S\n\r]*+[\n\r]\s*+")


class Quoted:
    """The quoted part of a text."""

    def __init__(self, text: str, start: int, end: int, cuts: Cuts) -> None:
        self.text, self._start, self._end, self._cuts = text, start, end, cuts
        self.words = text[start:end]

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        return self._cuts.excerpts(self.text, self._start, self._end)

    @cached_property
    def folded(self) -> str:
        self._cuts.budget.spend(len(self.words) / 128)
        return fold(self.words)

    @cached_property
    def _offsets(self) -> Offsets:
        return Offsets(self.words)

    def spelling(self, value: str) -> str | None:
        """What to store for `value`: itself, or the user's own letter case and line ends. None if it is not there."""
        first = None
        for start, end in self.places(value):
            written = self.text[start:end]
            keeps_layout = _LAYOUT.findall(written) == _LAYOUT.findall(value.strip())
            if keeps_layout and not differ_in_case(written, value) and (value == value.strip() or value in self.text):
                return value
            first = first or written
        return first

    def places(self, value: str, *, standing: bool = True) -> Iterator[tuple[int, int]]:
        """Each place in the text where the quote has `value`, whole; unless told otherwise, not if it is taken back."""
        for start, end in () if _has_sentence_punctuation(value) else self._spans(value):
            start, end = self._start + start, self._start + end
            written = self.text[start:end]
            if written != value:
                self._cuts.budget.spend(len(written) / 8)
                if not (_same_spacing(written, value) and _same_dots(written, value, self._cuts.language.code)):
                    continue
            # Most occurrences of a short value are inside a longer word or number, and need no reading.
            if _cuts_word(self.text, start) or _cuts_word(self.text, end):
                continue
            first, last = (
                self._cuts.excerpts(self.text, start, start + 1),
                self._cuts.excerpts(self.text, end - 1, end),
            )
            if not first or not last or _is_inside(first[0], first[0].start, is_end=False):
                continue
            tail = last[0]._replace(start=first[0].start if first[0].cut is last[0].cut else 0)
            if not _is_inside(tail, tail.end, is_end=True) and (not standing or tail.stands((tail.start, tail.end))):
                yield start, end

    def joins(self, value: str, *, has_form: bool) -> bool:
        """Whether `value` is a whole dictated or grouped run. `has_form`: the schema prescribes its groups."""
        plain = value.lower()
        bare = _BETWEEN_GROUPS.sub("", plain.removeprefix("tel:"))
        is_regrouped = re.fullmatch(r"\+?\d{7,}", bare) and not re.fullmatch(r"\d+\.\d+", plain)
        for excerpt in self.excerpts:
            line, spans = excerpt.line, [(run.start, run.end, run.joined) for run in excerpt.cut.runs]
            excerpt.budget.spend(len(spans) / 64)
            if has_form:
                # A telephone number or a UUID may also be typed with no groups at all.
                unbroken = re.compile(r"(?<![\w+./-])(?:\+?\d{7,15}|[\da-f]{32})(?![\w/-]|\.\d)", re.ASCII)
                spans += [(*found.span(), found[0]) for found in unbroken.finditer(line.plain)]
            for start, end, joined in spans:
                is_same = joined == plain or (joined == bare and (is_regrouped or has_form))
                # The quote may leave out a plus or a bracket, but no digit.
                start += len(re.findall(r"^\W*", line.plain[start : start + 3])[0])
                if is_same and excerpt.start <= start and end <= excerpt.end and excerpt.stands((start, end)):
                    return True
        return False

    def _spans(self, value: str) -> Iterator[tuple[int, int]]:
        if value == self.words:
            yield 0, len(value)
        elif needle := fold(value):
            for found in self._cuts.budget.search(needle, self.folded):
                if span := self._offsets.span(found, found + len(needle)):
                    yield span


def _has_sentence_punctuation(value: str) -> bool:
    """Whether it is one identifier with the full stop, comma or brackets that stood around it. "U.S." is not."""
    found = re.fullmatch(r"[(<]([\w./@+-]++)[)>]|([\w/@+-]++(?:\.[\w/@+-]++)*+)[.,;:!?]", value, re.ASCII)
    token = (found[1] or found[2]) if found else ""
    return re.search(r"[\d_/@]|\w{3}\.\w", token) is not None


def _cuts_word(text: str, at: int) -> bool:
    before, after = neighbours(text, at)
    return (before.isdigit() and after.isdigit()) or (is_spaced(before) and is_spaced(after))


def _is_inside(excerpt: Excerpt, at: int, *, is_end: bool) -> bool:
    """Whether a string that starts or ends at `at` would take a piece of something."""
    line = excerpt.line
    text = line.cased
    if not 0 < at < len(text):
        return False
    # The 8th may be given as "8", and @kim as "kim".
    if (is_end and _ORDINAL_ENDING.match(line.plain, at)) or (
        not is_end and text[at - 1] == "@" and _is_handle(text, at)
    ):
        return False
    if excerpt.cut.inside[at] or cuts_kana_or_hangul(text, at, is_end=is_end):
        return True
    if cuts_at_mark(text, at, line.language, is_end=is_end):
        return True
    around = f"{text[max(at - 2, 0) : at]}|{text[at : at + 2]}"
    if re.search("[._@]", around) and _INSIDE_NAME.search(around):
        return True
    # The 分 of 4.5分 is nothing without its number.
    if not is_end and text[at - 1].isdecimal() and (measure := MEASURE.match(line.plain, at)) and HAN.match(text, at):
        return line.is_japanese or measure.end() in line.chinese_edges or line.plain.startswith("以", measure.end())
    if not (HAN.match(text, at - 1) and HAN.match(text, at)):
        return False
    return cuts_japanese(text, at, is_end=is_end) if line.is_japanese else at not in line.chinese_edges


def _is_handle(text: str, at: int) -> bool:
    return not text[max(at - 2, 0) : at - 1].isalnum() and re.compile(r"\w++(?![./@-]\w)").match(text, at) is not None


def _gaps(text: str) -> set[int]:
    """The places in `fold(text)` where `text` has white space."""
    return set(accumulate(len(fold(word)) for word in text.split()))


def _same_spacing(written: str, value: str) -> bool:
    """No space is put into a token or taken from between two: `./build` is not `. /build`, nor `no table` `notable`."""
    if _RAISED.findall(written) != _RAISED.findall(value):
        return False
    # The dash of a range may stand between spaces.
    if _RANGE_DASH.search(written) or re.search(r"[\u3400-\u9fff]-\d", written):
        written, value = _RANGE_DASH.sub("-", written), _RANGE_DASH.sub("-", value)
    folded, had, has = fold(written), _gaps(written), _gaps(value)
    for at in had ^ has:
        pair = folded[max(at - 1, 0) : at + 1]
        joins_unit = at in had and pair[0].isdecimal() and pair[-1].isalpha()
        is_numeric = re.search(r"\d,\d", folded[max(at - 2, 0) : at + 2]) is not None
        if not joins_unit and (is_numeric or not _UNSPACED_OR_PAUSE.search(pair)):
            return False
    return True


def _same_dots(written: str, value: str, language: str) -> bool:
    """Folding takes i, I, İ and ı for one letter. Turkish has two, i İ and ı I, and no language takes i for ı."""
    dotless = "ıI" if language in ("tr", "az") else "ı"
    pairs = zip(re.findall("[iIİı]", written), re.findall("[iIİı]", value), strict=False)
    return all((left in dotless) == (right in dotless) or {left, right} == {"ı", "I"} for left, right in pairs)
