"""A server's configuration file. Everything in it is checked at load, so that no client meets a bad setting.

An error names the file, then the instance or the line, then the cause.
"""

import os
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from pydantic import Field, ValidationError

from ..engine.contract.config import Mode, check_names, read_config
from ..engine.contract.errors import IntentError, shape_error
from ..engine.contract.model import Executor
from ..engine.contract.wire import WireModel
from ..engine.lifecycle.conversation_store import RETENTION_SECONDS
from ..engine.lifecycle.intent import Intent
from ..engine.lifecycle.machine import OnTransition
from .api.executor import ApiExecutor
from .api.settings import settings_from_table
from .config_formats import TOML_EXAMPLE, invalid, read_table
from .stores import resolve_address

DAY_SECONDS = 86_400
RETENTION_DAYS = RETENTION_SECONDS // DAY_SECONDS
MAX_RETENTION_DAYS = 36_500


@dataclass(frozen=True)
class ServerConfig:
    mode: Mode
    instances: dict[str, Intent]
    tool_prefix: str
    variables: tuple[str, ...] = ()
    """The environment variables that an executor-mode server's tables read."""
    store: str | None = field(default=None, repr=False)
    """The store's address, with an SQLite path made absolute. It is not opened here, and may hold a password."""
    conversation_ttl: float = RETENTION_SECONDS
    """How many idle seconds a named conversation is kept."""


class _Document(WireModel):
    mode: Mode = "executor"
    instances: dict[str, Any]
    tool_prefix: str = ""
    store: str | None = None
    retention_days: float = Field(default=RETENTION_DAYS, gt=0, le=MAX_RETENTION_DAYS)


def load_config(
    path: Path | None,
    *,
    on_transition: OnTransition | None = None,
    executors: bool = True,
    environ: Mapping[str, str] = os.environ,
) -> ServerConfig:
    """Load a file, or with None the default: host mode and one instance, `main`, with no schema.

    An `executor` table is always checked, and with `executors` it is built. Only executor mode insists on its key.
    """
    if path is None:
        return ServerConfig("host", {"main": Intent(on_transition=on_transition)}, "")
    with _errors_in(str(path)):
        document = _read_document(path)
        # A client chooses the server's working folder, so a relative path starts from the file's own.
        store = None if document.store is None else resolve_address(document.store, path.parent)
        builder = _Builder(document.mode, environ if executors else None)
        instances: dict[str, Intent] = {}
        for name, entry in document.instances.items():
            with _errors_in(f"instance {name}"):
                instances[name] = builder.instance(entry)
            if on_transition:
                instances[name].observe(on_transition)
    variables = tuple(builder.no_keys) if document.mode == "executor" else ()
    retention = document.retention_days * DAY_SECONDS
    return ServerConfig(document.mode, instances, document.tool_prefix, variables, store, retention)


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


class _NoKeys(dict[str, str]):
    """An environment in which every variable is set. It lets a table be checked with no key, and notes what is read."""

    def get(self, name: str, default: Any = None, /) -> Any:
        # What does not look like a name may be a pasted key, which must be neither noted nor accepted.
        is_name = name in os.environ or (name.isidentifier() and name.isupper())
        return self.setdefault(name, "unread") if is_name else default


@dataclass
class _Builder:
    mode: Mode
    environ: Mapping[str, str] | None
    """None builds no executor."""
    no_keys: _NoKeys = field(default_factory=_NoKeys)

    def instance(self, entry: object) -> Intent:
        if isinstance(entry, Intent):
            intent, executor = entry, entry.config.executor
        elif isinstance(entry, dict):
            settings = dict(cast(dict[str, Any], entry))
            executor = settings.get("executor")
            settings["executor"] = self._executor(executor)
            # `Intent` also takes arguments that are no settings, such as `clock`. A file may not reach those.
            read_config(settings)
            intent = Intent(**settings)
        else:
            raise invalid("It should be a table of settings, even an empty one.")
        if self.mode == "executor" and executor is None:
            raise invalid('It has no executor. Add one, or set mode = "host" to use the client\'s own model.')
        return intent

    def _executor(self, given: object) -> Executor | None:
        if given is None or isinstance(given, Executor):
            return given
        if not isinstance(given, dict):
            raise invalid("executor should be a table with `provider` and `model`.")
        table = cast(dict[str, object], given)
        with _errors_in("executor"):
            settings_from_table(table, self.no_keys)
            try:
                return None if self.environ is None else ApiExecutor.from_table(table, self.environ)
            except IntentError:
                # Only a variable can be at fault by now. A host-mode server calls no model, so it does without.
                if self.mode == "executor":
                    raise
                return None
