"""JSON and JSON Lines as people save them, with comments and trailing commas. A file is data, and is never run.

Comments and commas are overwritten with spaces, never removed, so that the fast JSON reader can take over and every
position, in an error or for an edit, is also the position in the person's file.
"""

import re
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from ..engine.contract.errors import IntentError, shape_error
from ..engine.contract.plain import read_json

_Model = TypeVar("_Model", bound=BaseModel)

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
    return read_json(strict_json(text).encode())


def bad_file(place: Path | str, cause: str) -> IntentError:
    return IntentError("INPUT_INVALID", f"{place}: {cause}", "input")


@contextmanager
def errors_in(place: Path | str) -> Generator[None]:
    """Turns what goes wrong in reading or checking a file into an error that names the place."""
    try:
        yield
    except ValidationError as error:
        raise bad_file(place, shape_error(error, "INPUT_INVALID", "input").message) from None
    except UnicodeDecodeError:
        raise bad_file(place, "It is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise bad_file(place, f"It is not valid JSON: {error}.") from None


def read_object(path: Path) -> dict[str, JsonValue]:
    with errors_in(path):
        data = read_jsonc(path.read_text(encoding="utf-8-sig"))
    if not isinstance(data, dict):
        raise bad_file(path, "It should hold one JSON object.")
    return data


def read_lines(path: Path, model: type[_Model]) -> Generator[tuple[str, _Model]]:
    """Each line that is not blank, with its place for an error."""
    with errors_in(path):
        text = blank_comments(path.read_text(encoding="utf-8-sig"))
    # Not `splitlines`, which also cuts at separators that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            with errors_in(place):
                entry = model.model_validate(read_jsonc(line))
            yield place, entry
