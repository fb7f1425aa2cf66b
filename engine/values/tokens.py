"""The tokens of a line. A token is an address, path, version, code or plain word.

It is never cut at `. _ / @`, at a hyphen if it holds a digit, or between a digit and a letter. A sentence's punctuation
around it is no part of it, but the symbols of `C++`, `C#`, `--force` and `*.log` are. Other symbols part `id=42` and
`2+3`, so they bind only where the characters around them show a path or a code.
"""

import re
from collections.abc import Iterator
from functools import cache

import regex

from ..quotes.edges import pattern
from .languages import Language

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
LETTER = rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"
_INNER = rf"[[\p{{L}}\p{{M}}\p{{Nd}}\p{{No}}]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""
    (?: [./\\~*_-]{{1,6}}+ | (?<=\p{{L}})@ | \$(?=[A-Z_]) )? (?: {_INNER}++ | (?<=[/\\])[{_UNSPACED}]++(?=[/\\]) )
    (?: (?: :[/\\]{{1,3}} | (?<=\d):(?=\d) | :(?=latest\b|v?\d++\.\d++\.\d) | (?<=\d),(?=\d{{3}}(?!\d))
          | [+'](?=[\w.+'-]{{1,64}}@) | (?!\.\.\.|--\p{{L}})[._/@\\*-]{{1,6}}+ )
        (?: {_INNER}++ | (?<=[/\\])[{_UNSPACED}]++(?=[/\\.]) | (?<=[/\\][^/\\]{{1,64}}[/\\])[{_UNSPACED}] )
    )*+
    (?: (?: \+\+?|\#|[/\\][*/\\]*+(?:\.\*)?|\.?\*++|_++ )(?![\w$€£¥(]) | \+\+ | (?<=\b[A-Z]{{1,2}})-(?!\S) )?
    """,
    regex.V1 | regex.VERBOSE,
)
_URL_REST = pattern(r"[!#-&(-;=?-~]*")
_CLOSERS = {")": "(", "]": "[", "}": "{"}

_MAY_BIND = pattern(r"[\[({%&=?+~:–]")
_GROUP = r"[\[({]{1,2}[\w.,*!@-]{1,64}[\])}]{1,2}"
# The slash of $50/night starts no path.
_IN_PATH = r"(?<=(?<!(?<![\w/\\-])\d{1,9})[/\\][\w.=&+-]{1,64}.)"
_IN_BASE64 = r"(?<=[a-z][A-Z]\w{0,64}\W{1,2})(?<=\d\w{0,64}\W{1,2})"
_BINDINGS = (
    rf"(?:[/\\]|\$(?=[{{(][A-Za-z_])){_GROUP}[/\\]?",  # app/[id]/page.tsx, ${HOME}
    rf"{_GROUP}(?:[/\\]|(?=(?:[_-][\w-]{{1,64}})?\.[a-z]\w{{0,64}}+(?!\([ -~])))",  # report(1).pdf, not a(b).c()
    r"%[A-Za-z_]\w{1,64}%",  # %TEMP%
    r"%(?=[\dA-F]{2})(?<=[A-Za-z/][\w.%-]{1,64})",  # report%20final.pdf
    rf"[&=+~?]{_IN_PATH}(?=\w)",  # /data/year=2024
    r"[&+?](?<=[A-Za-z_/].)\?{0,8}(?=[\w-]{0,64}(?:[/\\]\w|\.[a-z]))",  # log?.txt, R&D/old
    r"&(?<=\b[A-Z]{1,2}&)(?=[A-Z]\b)",  # AT&T
    r"\+(?<=\d\.\d{1,9}\.\d[\w.-]{0,32}\+)(?=\w)",  # 2.1.0+cu118
    rf"\+(?=[\w+/]{{0,64}}[\d=]){_IN_BASE64}|==?(?![^\s.,;)]){_IN_BASE64}",  # aGVsbG8+d29ybGQ=
    r"~(?<=\w\.[a-z]{1,8}~)(?!\w)|~(?<=\b[A-Z]{3,8}~)(?=\d)",  # notes.txt~, HEAD~3
    r"::(?<=\w::):?(?=\w)|(?<![\w:])::(?=\d)",  # std::vector, ::1
    r"\b(?=[\d:]{0,39}[A-Fa-f])[\dA-Fa-f]{1,4}(?:::?[\dA-Fa-f]{1,4}){2,7}\b",  # MAC and IPv6 addresses
    r"(?<![\w.-])[a-z][\w.-]{0,64}:[a-z][\w.-]{0,64}(?::{1,3}[\w*][\w.-]{0,64})++",  # arn:aws:s3:::logs
    # An editor may make dashes of the hyphens in ORD–2024–77. The one in "9 AM–5 PM" joins a range.
    r"\b[A-Z]{1,12}(?:–\d\w{0,32}){2,}+|(?<!\d )\b[A-Z]{1,12}–(?=\d)",
)


def read_tokens(text: str, language: Language) -> list[Span]:
    """In order, and none overlaps another. `text` is a line's `cased`."""
    tokens: list[Span] = []
    at = 0
    while found := _TOKEN.search(text, at):
        start, at = found.span()
        if "://" in found[0]:
            at = _url_end(text, at)
        tokens.extend(_trimmed(text, start, at, language))
    return _bound(text, tokens) if _MAY_BIND.search(text) else tokens


def _url_end(text: str, at: int) -> int:
    """A closing bracket at the end belongs to the address only if the address opened it."""
    found = _URL_REST.match(text, at)
    rest = found[0] if found else ""
    unopened = {closer: rest.count(closer) - rest.count(opener) for closer, opener in _CLOSERS.items()}
    end = len(rest)
    while end and ((last := rest[end - 1]) in ".,;:!?" or unopened.get(last, 0) > 0):
        unopened[last] = unopened.get(last, 0) - 1
        end -= 1
    return at + end


def _trimmed(text: str, start: int, end: int, language: Language) -> Iterator[Span]:
    token = text[start:end]
    if token.isalnum():
        yield start, end
        return
    # Emphasis, an ellipsis, "about" and a dash between two words are the sentence's.
    if found := re.match(r"\*+(?=\w)|_(?=[^_]+_$)|\.{3,}|~(?=\w)", token):
        start += found.end()
        end -= len(token) - len(token.rstrip(token[0]))
    elif token[0] == "-" and text[start - 1 : start].isalnum() and token.lstrip("-")[:1].isalpha():
        start += len(token) - len(token.lstrip("-"))
    token = text[start:end]
    if (found := re.fullmatch(r"[^\W_]+\.([A-Z][a-z]*)", token)) and found[1].lower() in language["opener"]:
        # A sentence may follow a full stop with no space between them.
        yield from ((start, start + found.start(1) - 1), (start + found.start(1), end))
    elif re.search(r"^-|[\d._/@\\]", token):
        yield start, end
    else:
        yield from ((start + each.start(), start + each.end()) for each in re.finditer("[^-]+(?:-$)?", token))


@cache
def _binding() -> regex.Pattern[str]:
    return regex.compile("|".join(_BINDINGS), regex.ASCII)


def _bound(text: str, tokens: list[Span]) -> list[Span]:
    """The tokens, with those that a binding touches made one."""
    spans = [(*each, False) for each in tokens] + [(*each.span(), True) for each in _binding().finditer(text)]
    bound: list[Span] = []
    binding_end = -1
    for start, end, is_binding in sorted(spans):
        if bound and (start <= binding_end or start < bound[-1][1] + is_binding):
            bound[-1] = (bound[-1][0], max(bound[-1][1], end))
        else:
            bound.append((start, end))
        binding_end = end if is_binding else binding_end
    return bound
