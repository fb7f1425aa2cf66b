"""JSON and JSON Lines files that a user gives to a command. They are data whatever their name, and are never run."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from ..engine.contract.errors import IntentError
from ..engine.contract.shape import shape_error
from .jsonc import blank_comments, read_jsonc

_Model = TypeVar("_Model", bound=BaseModel)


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
