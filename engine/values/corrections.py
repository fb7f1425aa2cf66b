"""Words that the user takes back: in "3, no wait, 4", the 3 supports nothing.

A cue takes back the sentence before it. If only a number follows the cue, only the numbers are taken back, so "3 lamps
to Paris, no wait, 4" still says Paris. A word such as "no" or "sorry" is a cue only close after what it corrects.
After a full stop it may as well start a new thought, so there it needs "make that" or a replacement that stands alone.
Where we cannot tell, the words are taken back: that costs a question, and the other mistake stores a wrong value.
"""

import re
from collections.abc import Iterator

from ..quotes.edges import cuts_word, pattern
from ..quotes.folding import lowered, narrowed
from .languages import Language

_REACH = 240
_PAUSE = r"[ ,，、;:…—–.!?。\n-]"
_SENTENCE_END = pattern(r"[。!?]|\.\s|\n")
_NO_CUE_AFTER = pattern(r"\b(?:what|if|that|with|is|was|there's|have|has) $")
_NO_CUE_BEFORE = pattern(r" (?:it\b|times?\b|list\b)|[外称等劲]")
_FILLER = pattern(
    rf"(?:{_PAUSE}|make (?:it|that)|change that to|actually|sorry|just|only|for|at|it's|应该是|改成|[是要就])*+[$€£¥]?"
)
_FEW_WORDS = r"%?(?:[ -]?[^\W\d]{1,12}){0,2}+[%€]? ?"
_SHORT_BREAK = pattern(rf"{_FEW_WORDS}(?:[,，、…—–-]|\.\.){_PAUSE}*")
_FULL_STOP = pattern(rf"{_FEW_WORDS}[.!?。\n]{_PAUSE}*")
_REST_OF_CLAUSE = pattern(rf"[^\d,，;…—.!?。\n]{{0,60}}+{_PAUSE}++(?:(?:no|oh|ok|wait) )?")
_REPLACES = pattern(rf"(?:make that|change that to|[^\W\d]++{_PAUSE}++(?:make (?:it|that)|改成))(?!\w*[a-z])")
_HAN_NUMERAL = "零一二两三四五六七八九十"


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


def is_taken_back(text: str, end: int, language: Language, *, is_number: bool) -> bool:
    """Whether a cue after `end` takes back the words that end there."""
    following = text[end : end + _REACH]
    following = following.lower() if following.isascii() else lowered(narrowed(following))
    for cue, is_correction in _cues(following, language):
        before, after = following[: cue.start()], following[cue.end() :]
        if not is_correction and not _is_set_off(cue[0], after):
            continue
        # A cue may open the next sentence.
        if _SENTENCE_END.search(re.sub(rf"(?:{_PAUSE}|\b(?:oh|ah|um|er|no|sorry|actually)\b|[哦啊噢])*$", "", before)):
            return False
        replacement = _SENTENCE_END.split(after[len(_FILLER.findall(after)[0]) :], maxsplit=1)[0]
        gives_number = _starts_with_number(replacement, language)
        is_short = len(replacement.split()) <= 3 and (
            replacement.isascii() or len(replacement) <= 6 or " " in replacement
        )
        if is_correction and _is_correction(cue[0], before, after, gives_number=gives_number):
            takes_back = is_number or not (gives_number and is_short)
        elif language["aside"].at(replacement, 0) or not _is_set_off(cue[0], after):
            takes_back = False
        elif gives_number:
            is_explicit = bool(_REPLACES.match(following, cue.start()) and _REST_OF_CLAUSE.fullmatch(before))
            is_alone = is_short and not any(language["addition"].within(replacement, 0, len(replacement)))
            takes_back = is_number and (is_explicit or _is_close(before, is_alone=is_alone))
        else:
            is_alone = _is_lone_word(replacement, language) and is_number == any(map(str.isdecimal, replacement))
            takes_back = is_short and after[:1] in ",，、" and _is_close(before, is_alone=is_alone)
        if takes_back:
            return True
    return False


def _starts_with_number(text: str, language: Language) -> bool:
    word = re.findall(r"^\w*", text)[0]
    return bool(word) and (word[0].isdecimal() or word[0] in _HAN_NUMERAL or language.number(word) is not None)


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


def _is_close(before: str, *, is_alone: bool) -> bool:
    """Whether the words `before` a weak cue leave it close enough to what it corrects."""
    return bool(_SHORT_BREAK.fullmatch(before) or (is_alone and _FULL_STOP.fullmatch(before)))


def _is_lone_word(replacement: str, language: Language) -> bool:
    """The Lyon of "Paris. No, to Lyon"."""
    found = re.fullmatch(r"(?:(?:to|on|in|à|a|nach) )?([^\W\u3040-\u9fff]{2,})[. ]*", replacement)
    return found is not None and found[1] not in language["not_a_noun"] and found[1] not in language["opener"]
