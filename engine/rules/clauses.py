"""A message cut into sentences and clauses, with the cues that stand in them.

Cues are words, not understanding: they find the places that a model must account for, and the model says what those
mean. Every position indexes the text as it was given. Only the standard library is imported, since hooks use this.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from ..caching import cached_property
from .chinese import CHINESE
from .cues import Cues, Patterns
from .english import ENGLISH

LANGUAGES = (ENGLISH, CHINESE)

Span = tuple[int, int]

_HAN = "\u3400-\u9fff"
# Each replacement is one character for one, so that positions hold: full-width forms, capitals, a language's variants.
_PLAIN = {code: ord(chr(code - 0xFEE0).lower()) for code in range(0xFF01, 0xFF5F)} | {
    ord(old): ord(new)
    for olds, news in (
        ("ABCDEFGHIJKLMNOPQRSTUVWXYZ\u00a0\u3000\r\t", "abcdefghijklmnopqrstuvwxyz    "),
        *(language.variants for language in LANGUAGES),
    )
    for old, new in zip(olds, news, strict=True)
}
_MAX_LEAD_IN = 48
_MAX_CLAUSE = 200
_MAX_TAG_BYTES = 24
_SPACES = {" ": "(?: {1,3}+)", "[- ]": "[- ]"}
_BLANK = "\ufffc"
_SENTENCE_END = r"[!?;。…]+|(?<!\be\.g)(?<!\bi\.e)(?<!\bmr)(?<!\bdr)\.(?![a-z0-9_/*.])|(?<![:,])(?<![:,] )\n"
_CLAUSE_END = rf",(?!\d{{3}})|:(?![/\\\d])|[\n—–]| --? |(?<= )\(|\)(?= )|(?<=[{_HAN}])[ ()](?=[{_HAN}])"
_BULLET = r"(?:[-*•+]|\d{1,3}[.)、])"
# A list goes on under its cue: "don't push, deploy or merge", and the lines of a list after "never:".
_LISTED = (
    rf"(?:, (?:(?!n?or )[\w./'-]{{1,30}}+ ?){{1,3}}+){{0,6}}?,? ?\bn?or |"
    rf":(?: ?\n {{0,8}}{_BULLET}[^\n]{{0,200}}+){{1,50}}|: "
)


class Forbidding(NamedTuple):
    """A clause that may forbid something."""

    text: str
    start: int
    end: int
    cue: Span
    reach: Span
    """The words that the cue negates. Empty for a cue such as "leave it alone", which negates none."""


class Spans:
    """Spans in order that do not overlap. Each question about them is a binary search."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.all: list[Span] = []
        for start, end in sorted(spans):
            if self.all and start < self.all[-1][1]:
                self.all[-1] = (self.all[-1][0], max(end, self.all[-1][1]))
            else:
                self.all.append((start, end))
        self._starts, self._ends = [start for start, _ in self.all], [end for _, end in self.all]

    def touching(self, start: int, end: int) -> list[Span]:
        return self.all[bisect_right(self._ends, start) : bisect_left(self._starts, end)]

    def touch(self, start: int, end: int) -> bool:
        return start < end and bisect_right(self._ends, start) < bisect_left(self._starts, end)

    def gap_around(self, start: int, end: int, length: int) -> Span:
        """From the last span before `start` to the first one after `end`, in a text of this length."""
        before, after = bisect_right(self._ends, start), bisect_left(self._starts, end)
        return self._ends[before - 1] if before else 0, self._starts[after] if after < len(self.all) else length


@cache
def _compiled(language: Cues, cues: Patterns, idioms: Patterns = ()) -> re.Pattern[str]:
    """Idioms are tried first, so that one takes its characters away from any cue inside it."""

    def either(patterns: Patterns) -> str:
        # A look-behind must have one width, so its spaces stay single.
        widened = re.sub(r"(\(\?<[^)]*\))|\[- \]| ", lambda m: m[1] or _SPACES[m[0]], "|".join(patterns))
        return widened or "(?!)"

    words = f"(?:{either(idioms)})|(?P<cue>{either(cues)})"
    # A word inside an option, a path or a name (--no-verify, never_cache) is no cue.
    whole = rf"(?<![a-z0-9_/])(?<!--)(?=[a-z0-9'])(?:{words})(?![a-z0-9_]|[-/'.][a-z])" if language.spaced else words
    return re.compile(whole)


class Message:
    """One text, read once. Each part is worked out when it is first asked for."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.pasted = Spans(_pasted(text))
        plain, parts, at = text.translate(_PLAIN), list[str](), 0
        for start, end in self.pasted.all:
            parts += plain[at:start], "\n".ljust(end - start - 1, _BLANK), "\n"[: end - start - 1]
            at = end
        self.said = "".join((*parts, plain[at:]))
        """The text in plain lower case, with what is pasted blanked out."""
        self.languages = [each for each in LANGUAGES if re.search(each.script, self.said)]
        self._found: dict[tuple[str, str, bool], Spans] = {}

    def cues(self, kind: str, unless: str = "", *, opening: bool = False) -> Spans:
        """Where the cues of this field of `Cues` stand, but for those inside an idiom of the field `unless`."""
        if (kind, unless, opening) not in self._found:
            found = (
                match.span("cue")
                for language in self.languages
                for match in self._pattern(language, kind, unless).finditer(self.said)
                if match["cue"] and (not opening or self.opens_clause(match.start()))
            )
            self._found[kind, unless, opening] = Spans(found)
        return self._found[kind, unless, opening]

    def _pattern(self, language: Cues, kind: str, unless: str) -> re.Pattern[str]:
        return _compiled(language, getattr(language, kind), getattr(language, unless) if unless else ())

    def is_foreign(self, language: str = "en") -> bool:
        """Whether it is in a language that has no table. `language` is the one that the application expects."""
        expected = any(each.code == language.partition("-")[0].lower() for each in LANGUAGES)
        if expected and any(not re.search(each.foreign, self.said) for each in self.languages):
            return False
        return not self.cues("common").all and any(map(str.isalpha, self.said))

    @cached_property
    def _sentence_ends(self) -> Spans:
        return Spans(match.span() for match in re.finditer(_SENTENCE_END, self.said))

    @cached_property
    def _statement_ends(self) -> Spans:
        return Spans((*self._sentence_ends.all, *self.cues("contrasts").all))

    @cached_property
    def clause_ends(self) -> Spans:
        return Spans((*self._statement_ends.all, *(match.span() for match in re.finditer(_CLAUSE_END, self.said))))

    def sentence(self, start: int, end: int) -> Span:
        return self._sentence_ends.gap_around(start, end, len(self.said))

    def statement(self, start: int, end: int) -> Span:
        """The part of a sentence between words such as "but"."""
        return self._statement_ends.gap_around(start, end, len(self.said))

    def clause(self, start: int, end: int) -> Span:
        return self.clause_ends.gap_around(start, end, len(self.said))

    def opens_clause(self, at: int) -> bool:
        """Whether nothing but lead-ins, marks and a bullet stands between its clause's start and this place."""
        return self.only_leads_in(self.clause(at, at)[0], at)

    def only_leads_in(self, start: int, at: int) -> bool:
        if at - start > _MAX_LEAD_IN:
            return False
        rest = list(self.said[start:at])
        for first, last in self.cues("lead_ins").touching(start, at):
            rest[max(first - start, 0) : last - start] = " " * (min(last, at) - max(first, start))
        return not any(map(str.isalpha, rest))

    def is_question(self, start: int, end: int) -> bool:
        """Whether these words are asked. In "go ahead, and what do you need from me?" the first two are not."""
        (first, last), clause_end, sentence_end = (
            self.statement(start, end),
            self.clause(start, end)[1],
            self.sentence(start, end)[1],
        )
        openers, words = self.cues("question_openers", opening=True), self.cues("questioning")
        if openers.touch(first, end) or words.touch(first, clause_end):
            return True
        if words.touch(clause_end, last) and self.is_tag(*self.clause(last, last)):
            return True
        final = self.clause(sentence_end, sentence_end)
        asks_by_itself = final[0] > end and openers.touch(*final) and not self.is_tag(*final)
        return "?" in self.said[sentence_end : sentence_end + 3].partition(" ")[0] and not asks_by_itself

    def denials(self, start: int, end: int) -> list[Span]:
        """The negations between two places, but for those that say yes: 没错, "no problem"."""
        found = self.cues("negations").touching(start, end) if start < end else []
        return [each for each in found if not self.cues("assent", "not_assent").touch(each[0], each[0] + 1)]

    def is_tag(self, start: int, end: int) -> bool:
        """Whether a clause is so short that it only comments on the one before: "is that right", "he said"."""
        return end - start <= _MAX_TAG_BYTES and len(self.said[start:end].encode()) <= _MAX_TAG_BYTES

    @cached_property
    def forbidding(self) -> list[Forbidding]:
        if self.is_foreign():
            return []
        before, after = self.cues("forbidding", "not_forbidding"), self.cues("forbidding_after")
        openers = {*self.cues("forbidding_openers", opening=True).all, *self._first_in_sentence(before)}
        others = chain(
            ((cue, self._reach_after(cue)) for cue in openers),
            ((cue, self._reach_before(cue)) for cue in after.all),
            ((cue, (cue[1], cue[1])) for cue in self.cues("preserving").all),
        )
        found = [(cue, reach) for cue, reach in others if not self.cues("not_forbidding").touch(*cue)]
        found += ((cue, self._reach_after(cue)) for cue in before.all if not self._ends_its_clause(cue, after))
        clauses: list[Forbidding] = []
        for cue, reach in sorted(found):
            # "Never ever, do not" and 绝不能 are one cue, and one quote accounts for them.
            if clauses and cue[0] <= clauses[-1].cue[1] + 1 and not self.clause_ends.touch(clauses[-1].cue[1], cue[0]):
                earlier = clauses.pop()
                cue = (earlier.cue[0], max(cue[1], earlier.cue[1]))
                reach = reach if reach[0] < reach[1] else earlier.reach
            clauses.append(self._forbidding(cue, reach))
        return clauses

    @cached_property
    def forbidding_cues(self) -> Spans:
        return Spans(each.cue for each in self.forbidding)

    def _first_in_sentence(self, others: Spans) -> Iterator[Span]:
        """Those that open a sentence, follow a lead-in or a colon, or go on from another cue: "no calls, no texts"."""
        last = -1
        for cue in self.cues("forbidding_first", opening=True).all:
            start, clause = self.sentence(*cue)[0], self.clause(*cue)[0]
            follows_comma = clause > start and self.said[clause - 1] == "," and not self.said[clause : cue[0]].strip()
            if not follows_comma or last >= start or others.touch(start, cue[0]) or self.only_leads_in(start, cue[0]):
                last = cue[0]
                yield cue

    def _ends_its_clause(self, cue: Span, after: Spans) -> bool:
        """A cue of both kinds, such as 不可以, governs what stands before it if nothing follows."""
        return after.touch(*cue) and self.clause(*cue)[1] <= cue[1] + 1

    def _reach_after(self, cue: Span) -> Span:
        end = self.clause(*cue)[1]
        listed = re.compile(_LISTED).match(self.said, end)
        if listed and (listed[0] != ": " or end == cue[1]):
            end = self.clause(listed.end(), listed.end())[1]
        # The first word is what is forbidden even if it could be a joiner: "don't just delete it".
        joiner = self.cues("joiners").gap_around(cue[1], cue[1] + 2, len(self.said))[1]
        return cue[1], max(min(end, joiner), cue[1])

    def _reach_before(self, cue: Span) -> Span:
        joiner = self.cues("joiners").gap_around(cue[0] - 2, cue[0], len(self.said))[0]
        return min(max(self.clause(*cue)[0], joiner), cue[0]), cue[0]

    def _forbidding(self, cue: Span, reach: Span) -> Forbidding:
        start, end = self.clause(*cue)
        # A clause with no end is cut, or a message made of cues would be copied once for each of them.
        start, end = max(start, cue[0] - _MAX_CLAUSE), min(max(end, reach[1]), cue[0] + 2 * _MAX_CLAUSE)
        words = self.text[start:end]
        start, words = start + len(words) - len(words.lstrip()), words.strip()
        return Forbidding(words, start, start + len(words), cue, reach)


@lru_cache(maxsize=4)
def read(text: str) -> Message:
    """The task, the checks and a correction's checks all read the same message."""
    return Message(text)


def _pasted(text: str) -> Iterator[Span]:
    """Code fences and block quotes. As in Markdown, a fence that opens a line and is never closed runs to the end."""
    yield from (match.span() for match in re.finditer(r"(?m)^[ \t]{0,8}>(?![=\d])[^\n]*", text))
    opened: re.Match[str] | None = None
    line_end = 0
    for mark in re.finditer(r"(?m)(?P<starts>^[ \t]{0,8})?(?P<run>`{3,}+|~{3,}+)(?P<ends>(?=[ \t\r]{0,8}$))?", text):
        if opened is None:
            # Tildes inside a line are a tone of voice: 谢谢~~~.
            if mark["run"][0] == "`" or mark["starts"] is not None:
                opened = mark
                line_end = line_end if line_end > mark.end() else (text.find("\n", mark.end()) + 1 or len(text))
        elif mark["run"].startswith(opened["run"]):
            names_language = re.match("[A-Za-z]", text[mark.end() : mark.end() + 1])
            if (
                mark.end() <= line_end
                or mark["ends"] is not None
                or (mark["starts"] is not None and not names_language)
            ):
                yield opened.start("run"), mark.end()
                opened = None
    if opened and opened["starts"] is not None:
        yield opened.start("run"), len(text)


def pasted_spans(text: str) -> list[Span]:
    """The code fences and block quotes, whose words are pasted and not said."""
    return read(text).pasted.all


def forbidding_clauses(text: str) -> list[Forbidding]:
    """The clauses that may forbid something, in order, one for each cue. Pasted text has none."""
    return read(text).forbidding


def forbidding_sentences(text: str) -> list[str]:
    """Each forbidding clause with the rest of its sentence, for where a rule must be understood without its message.

    A clause ends at a comma, and "Do not, under any circumstances, push" does not.
    """
    message, spans = read(text), list[Span]()
    for each in message.forbidding:
        start, end = message.statement(*each.cue)[0], max(each.end, message.sentence(*each.cue)[1])
        # What is forbidden may follow in a code fence: "Don't run this:".
        if message.said[each.end : each.end + 1] == ":":
            end = max([end, *(last for _, last in message.pasted.touching(each.end, each.end + 4))])
        spans.append((max(start, each.cue[0] - _MAX_CLAUSE), max(each.end, min(end, each.cue[0] + 2 * _MAX_CLAUSE))))
    return list(dict.fromkeys(text[start:end].strip() for start, end in Spans(spans).all))


def says_once(text: str) -> bool:
    return bool(read(text).cues("once").all)


def assents(text: str, start: int = 0, end: int | None = None) -> bool:
    """Whether a word of assent stands between the two places, said outright and not taken back."""
    message = read(text)
    words, negations = message.cues("assent", "not_assent"), message.cues("negations")
    for first, last in words.touching(start, len(text) if end is None else end):
        clause_start, clause_end = message.clause(first, last)
        # The negation may follow at once: "absolutely not", 对不上.
        negated = negations.touch(clause_start, first) or negations.touch(last, min(last + 2, clause_end))
        asked = message.said[clause_end : clause_end + 1] == "?" or message.cues("questioning").touch(first, clause_end)
        supposed = message.cues("supposing").touch(clause_start, first)
        wavering = message.cues("wavering").touching(last, last + _MAX_LEAD_IN)
        if not (negated or asked or supposed or any(message.only_leads_in(last, at) for at, _ in wavering)):
            return True
    return False


def denies(text: str, start: int, end: int) -> bool:
    """Whether the words between the two places are a bare no, or come straight after a "not"."""
    message = read(text)
    if any(first <= start and end <= last + 1 for first, last in message.denials(start, end)):
        return True
    refusals = message.cues("refusing").touching(start - 2, start + 1)
    return any(not message.said[last:start].strip() for _, last in refusals)


def negates(text: str) -> bool:
    """Whether the text says no, or that something is wrong."""
    return bool(Message(text).denials(0, len(text)))


def says_empty(text: str) -> bool:
    return bool(Message(text).cues("emptiness", "not_emptiness").all)


def says_another(text: str) -> bool:
    """Whether the text speaks of a further thing, as a correction does not."""
    return bool(Message(text).cues("another", "not_another").all)
