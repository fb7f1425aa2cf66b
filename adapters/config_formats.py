"""Reads a configuration file into a table, by its suffix. Only a `.py` file is ever run.

Each reader imports its own parser, because a client waits for the server to start.
"""

import os
import re
import sys
import traceback
from collections.abc import Callable, Generator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType

from ..engine.contract.errors import IntentError
from .data_file import blank_comments, read_jsonc

_EXPORT = r"(?:export\s+default\b|module\.exports\s*=)\s*"
_BEFORE_LITERAL = re.compile(
    rf"""(?:\#!.*)? \s* (?:["']use\ strict["'];?\s*)? (?:{_EXPORT} | (?:const|let|var)\s+(?P<name>\w+)\s*=\s*)""",
    re.VERBOSE,
)
TOML_EXAMPLE = """

mode = "host"  # or "executor", with the table at the end

[instances.main]
language = "en"

[instances.main.schema]
type = "object"
properties.orderId = { type = "string" }

# [instances.main.executor]
# provider = "openai"
# model = "your-model"
# apiKeyEnv = "INTENT_API_KEY"\
"""
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_SECRET = 8


def read_table(path: Path) -> object:
    """What the file holds, not yet checked. The caller adds the file's name to an error."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise invalid(f"The name should end in one of {', '.join(_READERS)}.")
    try:
        return reader(path)
    except OSError as error:
        raise invalid(f"The file cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise invalid("The file is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise invalid("The file nests too deeply.") from None
    except ValueError as error:
        raise invalid(f"The file is not valid {path.suffix[1:].upper()}: {error}.") from None


def invalid(message: str) -> IntentError:
    return IntentError("CONFIG_INVALID", message, "config")


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _read_toml(path: Path) -> object:
    import tomllib

    return tomllib.loads(_text(path))


def _read_json(path: Path) -> object:
    return read_jsonc(_text(path))


def _read_javascript(path: Path) -> object:
    import json5

    code = blank_comments(_text(path))
    opening = _BEFORE_LITERAL.match(code)
    if opening is None:
        raise _not_a_literal(code, 0)
    table, problem, end = json5.parse(code, start=opening.end(), consume_trailing=False, allow_duplicate_keys=False)
    if problem and problem.startswith("Duplicate key"):
        raise invalid(f"{problem}. Keep one.")
    closing = rf"[\s;]*{_EXPORT}{opening['name']}[\s;]*" if opening["name"] else r"[\s;]*"
    if problem or not re.fullmatch(closing, code[end:]):
        raise _not_a_literal(code, end)
    return table


def _not_a_literal(code: str, position: int) -> IntentError:
    start = min(len(code) - len(code[position:].lstrip("; \t\n")), len(code.rstrip()))
    line = code.count("\n", 0, start) + 1
    rule = "A JavaScript file is never run, so it may only export one object literal"
    return invalid(f"line {line} is not plain data. {rule}. Write a .toml file like this instead:{TOML_EXAMPLE}")


def _run_python(path: Path) -> object:
    source, location = path.read_bytes(), path.absolute()
    # Pydantic and dataclasses look a class's module up by name, to resolve its annotations.
    module = sys.modules["intent_runtime_config"] = ModuleType("intent_runtime_config")
    module.__file__ = str(location)
    # The file may import its neighbours. They come last, so that none stands in for a package of the server's.
    if str(location.parent) not in sys.path:
        sys.path.append(str(location.parent))
    try:
        with _stdout_to_stderr():
            exec(compile(source, location, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _python_failure(error, str(location)) from error
    if not hasattr(module, "config"):
        raise invalid("The file should define `config`, a dict with `mode` and `instances`.")
    return module.config


@contextmanager
def _stdout_to_stderr() -> Generator[None]:
    """Stdout may carry the protocol. The descriptor moves too, for what child processes and C code print."""
    stdout = sys.stdout
    stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def _python_failure(error: BaseException, filename: str) -> IntentError:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == filename]
    if isinstance(error, SyntaxError) and not lines:
        return invalid(f"line {error.lineno or 1} is not valid Python: {error.msg}.")
    place = f"line {lines[-1]}" if lines else "The file"
    if isinstance(error, IntentError):
        return IntentError(error.code, f"{place}: {error.message}", error.stage, error.details)
    first_line = _without_secrets(str(error)).partition("\n")[0]
    return invalid(f"{place} raised {type(error).__name__}: {first_line}")


def _without_secrets(text: str) -> str:
    """The file's own exception may quote a key that it took from the environment."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, f"${name}")
    return text


_READERS: dict[str, Callable[[Path], object]] = {
    ".toml": _read_toml,
    ".json": _read_json,
    ".py": _run_python,
    ".js": _read_javascript,
    ".mjs": _read_javascript,
}
