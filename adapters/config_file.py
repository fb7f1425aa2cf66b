"""A server's configuration file. Everything in it is checked at load, so that no client meets a bad setting.

An error names the file, then the instance or the line, then the cause.
"""

import os
import re
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from ..engine.contract.config import read_config
from ..engine.contract.errors import IntentError
from ..engine.contract.model import Executor
from ..engine.contract.serving import Mode, check_names
from ..engine.contract.shape import shape_error
from ..engine.contract.wire import WireModel
from ..engine.lifecycle.intent import Intent
from ..engine.lifecycle.machine import OnTransition
from .api.environment import settings_from_table
from .api.executor import ApiExecutor
from .config_formats import TOML_EXAMPLE, invalid, read_table

_PLAINLY_A_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")


@dataclass(frozen=True)
class ServerConfig:
    mode: Mode
    instances: dict[str, Intent]
    tool_prefix: str
    variables: tuple[str, ...] = ()
    """The environment variables that executor tables read, where those were checked and not built."""


class _Document(WireModel):
    mode: Mode = "executor"
    instances: dict[str, Any]
    tool_prefix: str = ""


class _NoKeys(dict[str, str]):
    """An environment in which every variable is set. It lets a table be checked with no key, and notes what is read."""

    def get(self, name: str, default: Any = None, /) -> Any:
        # What does not look like a name may be a pasted key, which must be neither noted nor accepted.
        return self.setdefault(name, "unread") if name in os.environ or _PLAINLY_A_NAME.fullmatch(name) else default


def load_config(
    path: Path | None,
    *,
    on_transition: OnTransition | None = None,
    executors: bool = True,
    environ: Mapping[str, str] = os.environ,
) -> ServerConfig:
    """Load a file, or with None the default: host mode and one instance, `main`, with no schema.

    An `executor` table is always checked. It is built, and so needs its key, only in executor mode with `executors`.
    """
    if path is None:
        return ServerConfig("host", {"main": Intent(on_transition=on_transition)}, "")
    no_keys = _NoKeys()
    with _errors_in(str(path)):
        document = _read_document(path)
        serving = document.mode == "executor"
        instances: dict[str, Intent] = {}
        for name, entry in document.instances.items():
            with _errors_in(f"instance {name}"):
                instances[name] = _instance(entry, document.mode, environ if serving and executors else no_keys)
            if on_transition:
                instances[name].observe(on_transition)
    return ServerConfig(document.mode, instances, document.tool_prefix, tuple(no_keys) if serving else ())


@contextmanager
def _errors_in(place: str) -> Generator[None]:
    try:
        yield
    except IntentError as error:
        # A message is one line, whatever a key holds. Only the TOML shown to a JavaScript user has more.
        cause, example, _ = f"{place}: {error.message}".partition(TOML_EXAMPLE)
        message = " ".join(cause.splitlines()) + example
        raise IntentError(error.code, message, error.stage, error.details) from error.__cause__


def _read_document(path: Path) -> _Document:
    try:
        document = _Document.model_validate(read_table(path))
    except ValidationError as error:
        raise shape_error(error, "CONFIG_INVALID", "config") from None
    check_names(document.instances, document.tool_prefix)
    return document


def _instance(entry: object, mode: Mode, environ: Mapping[str, str]) -> Intent:
    if isinstance(entry, Intent):
        intent, executor = entry, entry.config.executor
    elif isinstance(entry, dict):
        settings = dict(cast(dict[str, Any], entry))
        executor = settings.get("executor")
        settings["executor"] = _executor(executor, environ)
        # `Intent` also takes arguments that are no settings, such as `clock`. A file may not reach those.
        read_config(settings)
        intent = Intent(**settings)
    else:
        raise invalid("It should be a table of settings, even an empty one.")
    if mode == "executor" and executor is None:
        raise invalid('It has no executor. Add one, or set mode = "host" to use the client\'s own model.')
    return intent


def _executor(given: object, environ: Mapping[str, str]) -> Executor | None:
    if given is None or isinstance(given, Executor):
        return given
    if not isinstance(given, dict):
        raise invalid("executor should be a table with `provider` and `model`.")
    with _errors_in("executor"):
        table = cast(dict[str, object], given)
        if isinstance(environ, _NoKeys):
            settings_from_table(table, environ)
            return None
        return ApiExecutor.from_table(table, environ)
