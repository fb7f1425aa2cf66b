"""Whether the user's words lift a prohibition, and whether a new wording is weaker than the old one.

A missed permission costs one question, and a false one breaks a rule. So whatever casts doubt on a sign cancels it: a
question, a supposition, someone else's words, a negation, an idiom.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from .clauses import Forbidding, Message, Span, Spans, assents, read

Permission = Literal["once", "lasting"]

_QUOTED = (
    r""""[^"]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|《[^《》]*》|`[^`\n]*`|(?<!\w)'(?:[^']|\b'\b){1,400}+'(?![a-z])"""
)
_WORD = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff](?:[./@'*-]{0,3}+[^\W\u3400-\u9fff])*+"
# A quote that touches more clauses than this does not point at a permission.
_MAX_CLAUSES = 32
_MAX_CLAUSE = 400
_MAX_OTHER_WORDS = 2


def permission(text: str, quote: Span, rule: str, *, asked: bool = False, language: str = "en") -> Permission | None:
    """What the clauses that a quote touches permit of this rule. `asked` says that a yes would answer a question."""
    signs, rule = _signs(text), rule[:_MAX_CLAUSE]
    if signs.is_foreign(language):
        return "lasting" if signs.is_said_outright(quote) else None
    for clause in signs.clauses(quote):
        sign = next(filter(signs.is_meant, signs.of(clause, rule, asked=asked)), None)
        if sign and not signs.is_said_again(rule, after=clause[1]):
            return "once" if signs.is_for_once(sign) else "lasting"
    return None


def asks_leave(text: str, rule: str) -> bool:
    """Whether an assistant's message ends by asking to do what the rule forbids, so that a yes permits it."""
    message = Message(text.rstrip()[-_MAX_CLAUSE:])
    start, end = message.sentence(len(message.said) - 1, len(message.said) - 1)
    if not message.is_question(start, end) or message.denials(start, end) or message.forbidding_cues.touch(start, end):
        return False
    asked, forbidden = subject(message.text[start:end]), _forbidden(rule)
    return forbidden.verb in asked and _holds(asked, forbidden.acted_on)


def forbids_another_thing(text: str, clause: Forbidding, rule: str) -> bool:
    """Whether a clause of the message plainly forbids an act that the rule does not speak of."""
    message, (start, end) = read(text), clause.reach
    words = text[start:end]
    is_an_act = message.cues("actions").touch(start, start + 2) and subject(words)
    # "Don't lift that rule" and "no need to hold off" speak of the rule, though they do not repeat it.
    kinds = ("permitting", "permitting_an_act", "permitting_openers", "lifting")
    about_the_rule = any(message.cues(kind).touch(clause.cue[0], end) for kind in kinds)
    return bool(is_an_act) and not (about_the_rule or set(subject(words)) & set(subject(rule)))


def weakens(old: str, new: str) -> bool:
    """Any rewording does, but one that keeps the old words in their order and adds no exception or permission."""
    before, after = Message(old), Message(new)
    left = iter(re.findall(_WORD, after.said))
    if not all(word in left for word in re.findall(_WORD, before.said)):
        return True
    # "Don't hesitate to cancel it" keeps every word of "don't cancel it".
    if len(after.forbidding) < len(before.forbidding) or _narrowing(after) - _narrowing(before):
        return True
    # So does "never merge, always push" of "never push".
    return _other_negations(after) > _other_negations(before) or not _governed(before) <= _governed(after)


def only_permits(text: str) -> bool:
    """Whether a text allows something and forbids nothing."""
    if not text or (message := Message(text)).forbidding or message.cues("negations").all:
        return False
    return any(message.cues(kind).all for kind in ("permitting", "permitting_an_act", "permitting_if_named"))


def adds_from(said: str, old: str, new: str) -> bool:
    """Whether a new wording adds nothing to the old, another item ("or text me"), or something that the user said."""
    added = set(subject(new)).difference(subject(old))
    lists_more = len(Message(new).cues("listing").all) > len(Message(old).cues("listing").all)
    return not added or lists_more or not added.isdisjoint(subject(said))


def _governed(message: Message) -> set[str]:
    reaches = Spans(each.reach for each in message.forbidding)
    return {word[0] for word in re.finditer(_WORD, message.said) if reaches.touch(*word.span())}


def _other_negations(message: Message) -> int:
    return sum(not message.forbidding_cues.touch(*each) for each in message.cues("negations").all)


def _narrowing(message: Message) -> Counter[str]:
    kinds = ("excepting", "permitting", "permitting_an_act", "lifting", "permitting_if_named")
    return Counter(message.said[start:end] for kind in kinds for start, end in message.cues(kind).all)


def subject(text: str) -> tuple[str, ...]:
    """The words that say what a short text is about, in order: stems, and for Chinese single characters."""
    return _subject(text[:_MAX_CLAUSE])


@lru_cache(maxsize=4096)
def _subject(text: str) -> tuple[str, ...]:
    message = Message(text)
    plain = message.said
    for language in message.languages:
        for verbs, verb in language.synonyms:
            plain = re.sub(rf"(?<![a-z])(?:{verbs})(?![a-z])" if language.spaced else verbs, verb, plain)
    skipped = Message(plain).cues("function_words")
    return tuple(_stem(word[0]) for word in re.finditer(_WORD, plain) if not skipped.touch(*word.span()))


class _Forbidden(NamedTuple):
    verb: str
    acted_on: tuple[str, ...]
    """The words under the cue: "never run migrations without asking" has "run migrations"."""
    words: frozenset[str]
    governed: str
    """The text under the rule's cue."""


@lru_cache(maxsize=256)
def _forbidden(rule: str) -> _Forbidden:
    """Only the clause that forbids counts: "draft it but don't send it" is about sending."""
    message = Message(rule)
    clause = next(iter(message.forbidding), None)
    words = subject(clause.text if clause else rule) or subject(rule)
    text = message.said[slice(*clause.reach)] if clause else ""
    governed = subject(text) or words or ("",)
    # Chinese puts adverbs before the verb: 自动扣款.
    verbs = (each for each in governed if not _is_han(each) or Message(each).cues("actions").all)
    verb = next(verbs, governed[0])
    return _Forbidden(verb, governed, frozenset(words), text)


def _stem(word: str) -> str:
    """Crude, but the same for push, pushes and pushing, and for commit and committed."""
    stem = re.sub(r"(?<=\w{3})(?:ing|ed|es|s|ments?|ations?|ions?|ional)$", "", word.replace("-", ""))
    return re.sub(r"(?<=\w{2})(?:[eiy]|(?<=(\w))\1)$", "", stem)


def terms(text: str) -> set[str]:
    """What two texts must share to speak of the same thing: a word, or two Chinese characters in a row."""
    words = subject(text)
    pairs = {first + second for first, second in pairwise(words) if _is_han(first) and _is_han(second)}
    return pairs | {word for word in words if not _is_han(word) or len(words) == 1}


def _is_han(word: str) -> bool:
    return "\u3400" <= word <= "\u9fff"


class _Signs:
    """The signs of permission in one message."""

    def __init__(self, message: Message) -> None:
        self._message = message
        self._quoted = Spans(match.span() for match in re.finditer(_QUOTED, message.said))
        self.is_foreign = cache(message.is_foreign)
        self._negated = Spans(each.reach for each in message.forbidding if each.reach[0] < each.reach[1])

    def clauses(self, quote: Span) -> Iterator[Span]:
        start, end = self._message.clause(*quote)
        edges = [(start, start), *self._message.clause_ends.touching(*quote)[:_MAX_CLAUSES], (end, end)]
        touched = ((first, last) for (_, first), (last, _) in pairwise(edges) if first < quote[1] and last > quote[0])
        return (
            (first, min(last, first + _MAX_CLAUSE)) for first, last in islice(touched, _MAX_CLAUSES) if first < last
        )

    def of(self, clause: Span, rule: str, *, asked: bool) -> Iterator[Span]:
        """Each place in a clause that reads as a permission, if it is meant as one."""
        message = self._message
        left_out = message.cues("leaving_out").touching(*clause)
        if left_out and _forbidden(rule).words <= set(subject(message.text[left_out[0][1] : clause[1]])):
            return
        idioms = message.cues("not_permitting")
        named = _names(self._near(message.statement(*clause), clause), rule)
        openers = message.cues("permitting_openers", opening=True).touching(*clause)
        cues = message.cues("permitting", "not_permitting").touching(*clause)
        cues += (each for each in openers if not idioms.touch(*each))
        acts = message.cues("permitting_an_act", "not_permitting").touching(*clause)
        cues += (each for each in acts if named or self._permits_an_act(each, clause))
        alone = message.cues("permitting_alone", opening=True).touching(*clause)
        cues += (each for each in alone if self._stands_alone(each, clause, rule))
        if named:
            cues += message.cues("permitting_if_named", "not_permitting").touching(*clause)
        if asked:
            cues += (each for each in message.cues("assent").touching(*clause) if assents(message.text, *each))
        cues = [cue for cue in cues if not self._is_negated(cue, clause)]
        cues += (cue for cue in message.cues("lifting").touching(*clause) if not self._is_denied(cue, clause, rule))
        yield from (cue for cue in cues if named or not self._is_about_something_else(cue, clause))
        if request := self._request(clause, rule):
            yield request

    def is_said_outright(self, quote: Span) -> bool:
        """All that can be told without cues: the words are not pasted, in quotation marks or before a question mark."""
        message = self._message
        word = re.compile(_WORD).search(message.said, *quote)
        return word is not None and not (self._quoted.touch(*word.span()) or message.is_question(*word.span()))

    def is_meant(self, sign: Span) -> bool:
        """Whether the user says it outright, in their own voice, and does not take it back."""
        message = self._message
        if self._quoted.touch(sign[0], sign[0] + 1) or message.is_question(*sign):
            return False
        if message.cues("retracting", "not_hedging").touch(sign[1], len(message.said)):
            return False
        hedges = message.cues("hedging", "not_hedging")
        (first, last), end = message.statement(*sign), message.clause(*sign)[1]
        if any(not sign[0] < start < sign[1] for start, _ in hedges.touching(first, end)[:_MAX_CLAUSES]):
            return False
        if message.cues("distancing").touch(message.clause(*sign)[0], end):
            return False
        # A later clause hedges only as a condition ("..., if it passes") or an afterthought ("..., he said").
        later = hedges.touching(end, last)[:_MAX_CLAUSES]
        return not any(message.opens_clause(each[0]) or message.is_tag(*message.clause(*each)) for each in later)

    def is_said_again(self, rule: str, *, after: int) -> bool:
        """Whether the message goes on to repeat the rule, as in "you can deploy, but never push"."""
        later = islice((each for each in self._message.forbidding if each.start >= after), _MAX_CLAUSES)
        return any(frozenset(subject(each.text)) == _forbidden(rule).words for each in later)

    def is_for_once(self, sign: Span) -> bool:
        """Words such as "just this once" may also stand in the sentence before or after."""
        message = self._message
        start, end = message.sentence(*sign)
        once = message.cues("once")
        if message.cues("lasting").touch(*message.statement(*sign)) and not once.touch(*message.clause(*sign)):
            return False
        around = [message.sentence(max(start - 2, 0), max(start - 2, 0)), message.sentence(end + 2, end + 2)]
        signs = [message.cues(kind, "not_permitting") for kind in ("permitting", "permitting_an_act")]
        around = [each for each in around if not any(other.touch(*each) for other in signs)]
        return any(once.touch(*each) for each in ((start, end), *around))

    def _near(self, span: Span, clause: Span) -> str:
        return self._message.text[max(span[0], clause[0] - _MAX_CLAUSE // 2) : span[1]][:_MAX_CLAUSE]

    def _permits_an_act(self, cue: Span, clause: Span) -> bool:
        message = self._message
        if not subject(message.text[cue[1] : clause[1]]) or message.cues("changed").touch(*clause):
            return True
        skipped = message.cues("function_words"), message.cues("lead_ins")
        for word in re.compile(_WORD).finditer(message.said, cue[1], clause[1]):
            if message.cues("actions").touch(*word.span()):
                return True
            if not any(each.touch(*word.span()) for each in skipped):
                break
        return False

    def _is_about_something_else(self, cue: Span, clause: Span) -> bool:
        """Whether a clause that is not said to us has a topic of its own: "the school's phone and tablet ban"."""
        message = self._message
        if message.cues("addressing").touch(*clause):
            return False
        words = subject(f"{message.text[clause[0] : cue[0]]} {message.text[cue[1] : clause[1]]}")
        return sum(0.5 if _is_han(each) else 1 for each in words) > _MAX_OTHER_WORDS

    def _stands_alone(self, cue: Span, clause: Span, rule: str) -> bool:
        if any(map(str.isalnum, self._message.said[cue[1] : clause[1]])):
            return False
        start, end = self._message.sentence(*cue)
        if self._message.cues("actions", opening=True).touch(start, cue[0]):
            return True
        sentence = self._near((start, end), clause)
        return set(subject(sentence)) <= set(subject(self._message.text[slice(*clause)])) or _names(sentence, rule)

    def _is_negated(self, cue: Span, clause: Span) -> bool:
        """By a word before it, or straight after it: "you may not", 可以不."""
        after = self._message.denials(cue[1], min(cue[1] + 2, clause[1]))
        return bool(after or self._message.denials(clause[0], cue[0])) or self._negated.touch(cue[0], cue[0] + 1)

    def _is_denied(self, cue: Span, clause: Span, rule: str) -> bool:
        """A negation that the rule's own words follow only names the rule: "the don't push rule is lifted"."""
        text = self._message.text
        return any(not _names(text[end : cue[0]], rule) for _, end in self._message.denials(clause[0], cue[0]))

    def _request(self, clause: Span, rule: str) -> Span | None:
        """The prohibition's own words as an order: "Cancel it" after "don't cancel it"."""
        message, (start, end) = self._message, clause
        words = re.compile(_WORD).finditer(message.said, start, end)
        first = next((word for word in words if not message.cues("lead_ins").touch(*word.span())), None)
        verb, acted_on, ruled, governed = _forbidden(rule)
        if first is None or not verb:
            return None
        endings = message.cues("request_endings").touching(first.end(), end)
        start, end = first.start(), endings[-1][1] if endings else end
        # A verb in another form tells of something: "Pushing broke it".
        own_verb = subject(first[0]) == (verb,) and not re.search("(?:ing|[^e]ed|[^s]s)$", first[0])
        opens = any(message.cues(kind).touch(*first.span()) for kind in ("actions", "request_openers"))
        opens = opens or message.cues("requesting").touch(*clause)
        if not (own_verb or opens or endings) or self._negated.touch(*first.span()):
            return None
        if own_verb:
            end = min(end, message.cues("joiners").gap_around(start, first.end() + 2, end)[1])
        doubts = (*message.cues("narrating").touching(start, end), *message.forbidding_cues.touching(start, end))
        doubts += tuple(message.cues("inquiring", opening=True).touching(*first.span()))
        # A cue that is part of what was forbidden casts no doubt: the 跳过 of 不要跳过测试.
        doubts = (each for each in doubts if message.said[slice(*each)] not in governed)
        if any(not message.cues("lead_ins").touch(*each) for each in doubts) or self._message.denials(start, end):
            return None
        said = set(subject(message.text[start:end]))
        # "Renew it for a year" adds to the rule's words, but "push to staging" replaces those of "don't push to main".
        its_own = set(re.findall(_WORD, rule.lower()))
        added = (
            at for at, last in message.cues("prepositions").touching(start, end) if message.said[at:last] not in its_own
        )
        core = set(subject(message.text[start : next(added, end)]))
        # One must hold all the words of the other: "delete the test database" is not "the production database".
        fits = _holds(core, acted_on) or _holds(ruled, core)
        return first.span() if said >= ruled or (verb in core and fits) else None


def _holds(words: Collection[str], wanted: Collection[str]) -> bool:
    return all(any(_is_same(each, word) for word in words) for each in wanted)


def _is_same(word: str, other: str) -> bool:
    """One may be short for the other: prod and production."""
    short, long = sorted((word, other), key=len)
    return short == long or (len(short) > 3 and short.isalpha() and long.isalpha() and long.startswith(short))


def _names(text: str, rule: str) -> bool:
    return not terms(rule).isdisjoint({*terms(text), *subject(text)})


@lru_cache(maxsize=4)
def _signs(text: str) -> _Signs:
    return _Signs(read(text))
