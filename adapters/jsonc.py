"""JSON as people save it, with comments and trailing commas.

Both are overwritten with spaces, never removed, so that the fast JSON reader can take over and every position,
in an error or for an edit, is also the position in the person's file.
"""

import re

import jiter
from pydantic import JsonValue

# Strings are matched so that a `//` or `,]` inside one is stepped over. Single quotes are for JavaScript's sake.
# Each form runs to the end of the text if it is never closed, which keeps the scan linear.
_STRING = r"""  "(?:[^"\\]|\\.)*+"?  |  '(?:[^'\\]|\\.)*+'?  """
_COMMENT = re.compile(rf"{_STRING} | /\*(?!.*?\*/).* | (?P<blank> //[^\r\n]* | /\*.*?\*/ )", re.DOTALL | re.VERBOSE)
_TRAILING_COMMA = re.compile(rf"{_STRING} | [\[{{]\s*+, | (?P<blank> ,(?=\s*+[\]}}]) )", re.DOTALL | re.VERBOSE)
_INSIDE_A_LINE = re.compile(r"[^\r\n]")


def _blanked(match: re.Match[str]) -> str:
    return _INSIDE_A_LINE.sub(" ", match[0]) if match["blank"] else match[0]


def blank_comments(text: str) -> str:
    return _COMMENT.sub(_blanked, text)


def strict_json(text: str) -> str:
    """`text` with its comments and trailing commas blanked."""
    return _TRAILING_COMMA.sub(_blanked, blank_comments(text))


def read_jsonc(text: str) -> JsonValue:
    """Raises `ValueError`, with the line, for bad syntax or a repeated key."""
    return jiter.from_json(strict_json(text).encode(), catch_duplicate_keys=True, allow_inf_nan=False)
