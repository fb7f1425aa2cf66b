"""Where words end when no space shows it: in the scripts that have none, and at a mark inside a word.

Chinese is cut by jieba's dictionary, without its guesses at unknown words, which would run a name into its neighbours.
Japanese and Korean are judged by their changes of script, endings and particles. Thai and its like are not judged.
"""

from functools import cache
from itertools import accumulate
from typing import Any, cast

from ..quotes.edges import is_spaced, neighbours, pattern
from .languages import Language

HAN = pattern("[\u3400-\u9fff々]")

_KATAKANA = pattern("[ァ-ヺー\uff66-\uff9f]{2}")
_HANGUL = pattern("[가-힣]{2}")
_KANJI_AFTER, _KANJI_BEFORE = pattern("[\u3400-\u9fff々]{0,2}"), pattern("[\u3400-\u9fff々]{0,2}$")
_JAPANESE_ENDINGS = tuple("様氏殿君宛行発着産製用等")
_KOREAN_PARTICLES = pattern(
    "(?:님|씨|들|행|발)?(?:에서|에게|한테|께서?|으로|부터|까지|이랑|하고|이나|보다|처럼|이라고|라고|[은는이가을를에의와과로도만랑])?"
    "(?:[은는도만의요]|입니다|이에요|예요|이요|이고|인데|이야)?(?![가-힣])"
)
# An apostrophe or geresh, a Persian half-space, the dot of the Catalan l·l, and the gershayim of a Hebrew acronym.
_INNER_MARK = pattern(r"""['׳\u200c]|(?<=[lL])·(?=l)|(?<=[א-ת])["״](?=[א-ת]\b)""")
_LETTERS_BEFORE, _LETTERS_AFTER = pattern(r"[^\W\d_]{0,12}$"), pattern(r"[^\W\d_]{0,12}")
_WRITE_ENDINGS_APART = ("tr", "az", "fi", "pl")
# The dictionary is searched in pieces of this length, so that the time stays linear.
_PIECE = pattern("[\u3400-\u9fff]{1,200}")


def chinese_edges(text: str) -> set[int]:
    """Every place in `text` that is not inside a Chinese word."""
    import rjieba

    edges = set(range(len(text) + 1))
    for piece in _PIECE.finditer(text):
        words = rjieba.cut(_simplified(piece[0]), False)
        edges.difference_update(range(*piece.span()))
        edges.update(accumulate(map(len, words), initial=piece.start()))
    return edges


def _simplified(text: str) -> str:
    """The dictionary has simplified characters only, which are those that GB 2312 can write."""
    if b"?" not in text.encode("gb2312", "replace"):
        return text
    converted: str = _converter().convert(text)
    return converted if len(converted) == len(text) else text


@cache
def _converter() -> Any:
    import opencc  # pyright: ignore[reportMissingTypeStubs]

    return cast(Any, opencc).OpenCC("t2s")


def cuts_japanese(text: str, at: int, *, is_end: bool) -> bool:
    """A run of kanji may hold several words, but hardly one of a single kanji, endings such as 様 apart."""
    before, after = _KANJI_BEFORE.findall(text[max(at - 2, 0) : at])[0], _KANJI_AFTER.findall(text[at : at + 2])[0]
    return min(len(before), len(after)) == 1 and not (
        is_end and len(before) == 2 and after.startswith(_JAPANESE_ENDINGS)
    )


def cuts_kana_or_hangul(text: str, at: int, *, is_end: bool) -> bool:
    """A word in katakana is one run. A Korean word ends at a space, or at the particles before it."""
    if at and _KATAKANA.match(text, at - 1):
        return True
    return bool(at and _HANGUL.match(text, at - 1)) and not (is_end and _KOREAN_PARTICLES.match(text, at))


def cuts_at_mark(text: str, at: int, language: Language, *, is_end: bool) -> bool:
    """Whether `at` is beside a mark that joins two parts of one word, as in O'Connor and Xi'an.

    An apostrophe also sets off an ending (Kim's, İzmir'de) or an elided word (l'hôtel). The word itself may be taken
    without those, but they are nothing without it.
    """
    mark = next((each for each in (at, at - 1) if each > 0 and _INNER_MARK.match(text, each)), None)
    if mark is None or not (is_spaced(neighbours(text, mark)[0]) and is_spaced(text[mark + 1 : mark + 2])):
        return False
    if text[mark] != "'" or is_end != (mark == at):
        return True
    before = _LETTERS_BEFORE.findall(text[max(mark - 12, 0) : mark])[0]
    after = _LETTERS_AFTER.findall(text[mark + 1 : mark + 13])[0]
    if is_end:
        is_ending = language.code in _WRITE_ENDINGS_APART and len(before) > 1 and after.islower()
        return not (is_ending or after.lower() in language["ending"])
    # Two capitals make a name: D'Souza, L'Oréal.
    return before.lower() not in language["elided"] or (before[0].isupper() and after[:1].isupper())
