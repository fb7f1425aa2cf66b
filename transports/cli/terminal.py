"""Text from a user, a model or a file stays text on a terminal.

A character that could move the cursor, start a line, reorder what is shown or hide in it is written as its escape.
"""

import re

_UNSAFE = re.compile(
    "["
    "\x00-\x1f\x7f-\x9f"  # control codes
    "\u2028\u2029"  # line and paragraph separators
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # direction marks, overrides and isolates
    "\u200b\u2060\ufeff\ufff9-\ufffb\U000e0000-\U000e007f"  # invisible; the joiners stay, since scripts need them
    "\ud800-\udfff"  # lone surrogates, which cannot be encoded
    "]"
)
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def printable(text: str) -> str:
    """`text` as one harmless line. The escapes are JSON's, so compact JSON stays JSON and keeps its meaning."""
    return _UNSAFE.sub(_escape, text)


def printable_lines(text: str) -> str:
    """`printable` for text whose line breaks are our own."""
    return "\n".join(map(printable, text.split("\n")))


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return _SHORT.get(match[0]) or "".join(rf"\u{unit}" for unit in units)
