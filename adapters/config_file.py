"""A server's configuration file. Everything in it is checked at load, so that no client meets a bad setting.

An error names the file, then the instance or the line, then the cause.
"""

import os
from collections.abc import Generator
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
from .config_formats import invalid, read_table


@dataclass(frozen=True)
class ServerConfig:
    mode: Mode
    instances: dict[str, Intent]
    tool_prefix: str


class _Document(WireModel):
    mode: Mode = "executor"
    instances: dict[str, Any]
    tool_prefix: str = ""


def load_config(
    path: Path | None, *, on_transition: OnTransition | None = None, executors: bool = True
) -> ServerConfig:
    """Load a file, or with None the default: host mode and one instance, `main`, with no schema.

    An `executor` table is built, and so needs its key, only in executor mode and when `executors` is true.
    """
    if path is None:
        return ServerConfig("host", {"main": Intent(on_transition=on_transition)}, "")
    with _errors_in(str(path)):
        document = _read_document(path)
        instances: dict[str, Intent] = {}
        for name, entry in document.instances.items():
            with _errors_in(f"instance {name}"):
                instances[name] = _instance(entry, document.mode, executors)
            if on_transition:
                instances[name].observe(on_transition)
    return ServerConfig(document.mode, instances, document.tool_prefix)


@contextmanager
def _errors_in(place: str) -> Generator[None]:
    try:
        yield
    except IntentError as error:
        raise IntentError(error.code, f"{place}: {error.message}", error.stage, error.details) from error.__cause__


def _read_document(path: Path) -> _Document:
    try:
        document = _Document.model_validate(read_table(path))
    except ValidationError as error:
        raise shape_error(error, "CONFIG_INVALID", "config") from None
    check_names(document.instances, document.tool_prefix)
    return document


def _instance(entry: object, mode: Mode, executors: bool) -> Intent:
    if isinstance(entry, Intent):
        intent, executor = entry, entry.config.executor
    elif isinstance(entry, dict):
        settings = dict(cast(dict[str, Any], entry))
        executor: object = settings.get("executor")
        if isinstance(executor, dict):
            wanted = executors and mode == "executor"
            settings["executor"] = _api_executor(cast(dict[str, Any], executor)) if wanted else None
        elif executor is not None and not isinstance(executor, Executor):
            raise invalid("executor should be a table with `provider` and `model`.")
        # `Intent` also takes arguments that are no settings, such as `clock`. A file may not reach those.
        read_config(settings)
        intent = Intent(**settings)
    else:
        raise invalid("It should be a table of settings, even an empty one.")
    if mode == "executor" and executor is None:
        raise invalid('It has no executor. Add one, or set mode = "host" to use the client\'s own model.')
    return intent


def _api_executor(table: dict[str, Any]) -> Executor:
    from . import ApiExecutor

    return ApiExecutor.from_table(table, os.environ)
