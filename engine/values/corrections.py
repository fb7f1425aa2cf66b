"""Words that the user takes back: in "3, no wait, 4", the 3 supports nothing.

A cue takes back the sentence before it. If only a number follows the cue, only the numbers are taken back, so "3 lamps
to Paris, no wait, 4" still says Paris. A word such as "no" or "sorry" is a cue only close after what it corrects.
After a full stop it may as well start a new thought, so there it needs "make that" or a replacement of the same kind.
"""

import re
from collections.abc import Iterator

from ..quotes.edges import cuts_word, pattern
from ..quotes.folding import lowered, narrowed
from .languages import Language
from .tokens import Span

_REACH = 240
_PAUSE = r"[ ,，、;:…—–.!?。\n-]"
_SENTENCE_END = pattern(r"[。!?]|\.\s|\n")
_NO_CUE_AFTER = pattern(r"\b(?:what|if|that|with|is|was|there's|have|has) $")
_NO_CUE_BEFORE = pattern(r" (?:it\b|times?\b|list\b)|[外称等劲]")
_FILLER = pattern(
    rf"(?:{_PAUSE}|make (?:it|that)|change that to|actually|sorry|just|only|for|at|it's|应该是|改成|[是要就])*+[$€£¥]?"
)
_FEW_WORDS = r"(?:[ -]?[^\W\d]{1,12}){0,2}+[%€]? ?"
_SHORT_BREAK = pattern(rf"{_FEW_WORDS}(?:[,，、…—–-]|\.\.){_PAUSE}*")
_FULL_STOP = pattern(rf"{_FEW_WORDS}[.!?。\n]{_PAUSE}*")
_REST_OF_CLAUSE = pattern(rf"[^\d,，;…—.!?。\n]{{0,60}}+{_PAUSE}++(?:(?:no|oh|ok|wait) )?")
_REPLACES = pattern(rf"(?:make that|change that to|[^\W\d]++{_PAUSE}++(?:make (?:it|that)|改成))(?!\w*[a-z])")
_NUMBER = pattern(r"\d[\d.,:]*+|[零一二两三四五六七八九十][零一二两三四五六七八九十百千万]*+")
# One Chinese character is a measure word. Elsewhere the plural and the singular start alike.
_COUNTED = pattern(r"[ -]?([\u3040-\u9fff]|[^\W\d]*+)")


def _cues(text: str, language: Language) -> Iterator[tuple[re.Match[str], bool]]:
    """Each cue in order, and whether it is a correction and no mere repair. Commas may stand between its words."""
    found = [
        (cue, role == "correction")
        for role in ("correction", "repair")
        for phrase in language[role].senses
        if phrase.rpartition(" ")[2] in text
        for cue in re.finditer(re.escape(phrase).replace(r"\ ", "[ ,]+"), text)
        if not cuts_word(text, cue.start()) and not cuts_word(text, cue.end()) and text[cue.end() :][:1] != "'"
    ]
    end = 0
    for cue, is_correction in sorted(found, key=lambda each: (each[0].start(), -each[0].end())):
        if cue.start() >= end:
            end = cue.end()
            yield cue, is_correction


def is_taken_back(text: str, span: Span, language: Language, *, is_number: bool) -> bool:
    """Whether a cue after `span` takes back the words there."""
    written = text[span[1] : span[1] + _REACH]
    following = written.lower() if written.isascii() else lowered(narrowed(written))
    for cue, is_correction in _cues(following, language):
        before, after = following[: cue.start()], following[cue.end() :]
        if not is_correction and not _is_set_off(cue[0], after):
            continue
        # A cue may open the next sentence.
        if _SENTENCE_END.search(re.sub(rf"(?:{_PAUSE}|\b(?:oh|ah|um|er|no|sorry|actually)\b|[哦啊噢])*$", "", before)):
            return False
        start = cue.end() + len(_FILLER.findall(after)[0])
        replacement = _SENTENCE_END.split(following[start:], maxsplit=1)[0]
        number = _first_number(replacement, language)
        gives_number = bool(number)
        is_short = len(replacement.split()) <= 3 and (
            replacement.isascii() or len(replacement) <= 6 or " " in replacement
        )
        if is_correction and _is_correction(cue[0], before, after, gives_number=gives_number):
            if is_number or not (gives_number and is_short):
                return True
        elif _is_set_off(cue[0], after) and gives_number:
            is_explicit = _REPLACES.match(following, cue.start()) and _REST_OF_CLAUSE.fullmatch(before)
            if is_number and (is_explicit or _repairs_number(before, number, replacement, language, is_short=is_short)):
                return True
        elif is_short and after[:1] in ",，、" and replacement and not language["aside"].at(replacement, 0):
            is_name = text[span[0] : span[1]].istitle() and _is_lone_name(written[start : start + len(replacement)])
            if _SHORT_BREAK.fullmatch(before) or (is_name and _FULL_STOP.fullmatch(before)):
                return True
    return False


def _first_number(text: str, language: Language) -> str:
    """The number that `text` starts with, as it is written, or ""."""
    if found := _NUMBER.match(text):
        return found[0]
    word = re.findall(r"^\w*", text)[0]
    return word if language.number(word) else ""


def _is_correction(cue: str, before: str, after: str, *, gives_number: bool) -> bool:
    """Not in "what I mean", "no wait time" or 金额不对."""
    if _NO_CUE_AFTER.search(before) or _NO_CUE_BEFORE.match(after):
        return False
    is_unmistakable = " " in cue or re.search("[ぁ-ゖ]|[错是]", cue) is not None
    follows_pause = re.search(rf"{_PAUSE}$" if not cue.isascii() else r"[,;:…—–.!\n-] ?$", before) is not None
    return is_unmistakable or follows_pause or gives_number


def _is_set_off(cue: str, after: str) -> bool:
    """A cue as short as "no" needs a pause after it, and any cue needs a replacement."""
    return (after[:1] in ",，、" or (len(cue) > 4 and cue.isascii())) and bool(after.strip(" ,.!"))


def _repairs_number(before: str, number: str, replacement: str, language: Language, *, is_short: bool) -> bool:
    """Whether the `number` after a weak cue replaces the one before it. That of "one more thing" does not."""
    old, new = _COUNTED.findall(before)[0], _COUNTED.findall(replacement, len(number))[0]
    is_alike = not new or new in language["no_unit"] or (bool(old) and (old.startswith(new) or new.startswith(old)))
    if _SHORT_BREAK.fullmatch(before):
        word = language.number(number)
        return is_alike or not (number == "一" or (word and word.value == 1))
    if not is_short or not _FULL_STOP.fullmatch(before):
        return False
    return is_alike or any(old in language[role] and new in language[role] for role in ("currency", "unit"))


def _is_lone_name(replacement: str) -> bool:
    """The Lyon of "Paris. No, to Lyon", but not the economy of "Paris. No, economy"."""
    found = re.fullmatch(r"(?:[^\W\d]{1,4} )?([^\W\d]{2,})[. ]*", replacement)
    return found is not None and found[1].istitle()
