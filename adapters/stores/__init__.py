"""Where handoffs and conversations are kept, by address: `memory`, `sqlite:PATH`, `redis://…` or `rediss://…`.

Each store is imported when it is asked for, so that a hook which reads SQLite loads neither redis-py nor pydantic.
"""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...engine.contract.store import Store

if TYPE_CHECKING:
    from ...engine.contract.errors import IntentError
    from .redis import RedisStore
    from .sqlite import SqliteStore

__all__ = [
    "RedisStore",
    "SqliteStore",
    "chosen_address",
    "default_address",
    "is_redis",
    "is_shared_by_replicas",
    "open_store",
    "resolve_address",
    "sqlite_path",
]

_MODULES = {"RedisStore": ".redis", "SqliteStore": ".sqlite"}


def open_store(address: str) -> Store:
    """The store at `address`. Nothing is created or contacted until its first call, such as `ping()`."""
    address = resolve_address(address)
    if path := sqlite_path(address):
        from .sqlite import SqliteStore

        return SqliteStore(path)
    if is_redis(address):
        from .redis import RedisStore

        return RedisStore(address)
    from ...engine.lifecycle.memory_store import MemoryStore

    return MemoryStore()


def resolve_address(address: str, folder: Path = Path()) -> str:
    """`address` with an SQLite path made absolute from `folder`. Raises `CONFIG_INVALID` if it names no store.

    The error never repeats the address, since a mistyped one may still hold a password.
    """
    address = address.strip()
    if address == "memory" or is_redis(address):
        return address
    scheme, _, path = address.partition(":")
    if scheme != "sqlite":
        raise _invalid("The store should be memory, sqlite:PATH, redis://HOST or rediss://HOST.")
    # In a URL, two slashes start a host's name. Read as a path, they would put the file in the root folder.
    if path in ("", ":memory:") or "\0" in path or (path.startswith("//") and not path.startswith("///")):
        raise _invalid("An SQLite store should name a file, as in sqlite:intent.db or sqlite:/var/lib/intent.db.")
    try:
        os.fsencode(path)
        return f"sqlite:{(folder / Path(path).expanduser()).absolute()}"
    except UnicodeEncodeError:
        raise _invalid("The SQLite store's path has a character that this locale lacks. Set PYTHONUTF8=1.") from None
    except RuntimeError:
        raise _invalid("The home folder in the SQLite store's path cannot be found. Write the path in full.") from None


def chosen_address(option: str | None) -> str | None:
    """The resolved address that `--store` gives, else the one in `INTENT_RUNTIME_STORE`.

    An empty variable is an error. It is usually one that failed to expand, and must not pass for "no store".
    """
    address = os.environ.get("INTENT_RUNTIME_STORE") if option is None else option
    return None if address is None else resolve_address(address)


def default_address() -> str:
    """The store that `setup` gives to clients: an SQLite file in the user's data folder."""
    if home := os.environ.get("INTENT_RUNTIME_HOME"):
        return resolve_address(f"sqlite:{Path(home, 'conversations.db')}")
    if sys.platform == "win32":
        folder = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    else:
        usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
        folder = os.environ.get("XDG_DATA_HOME") or usual
    return resolve_address(f"sqlite:{Path(folder, 'intent-runtime', 'conversations.db')}")


def sqlite_path(address: str) -> Path | None:
    """The file of a resolved address, if it is an SQLite store's."""
    return Path(address.removeprefix("sqlite:")) if address.startswith("sqlite:") else None


def is_redis(address: str) -> bool:
    return address.startswith(("redis://", "rediss://"))


def is_shared_by_replicas(store: Store | None) -> bool:
    """Whether it is a Redis store. Whoever has one has imported its module, so redis-py is not loaded to find out."""
    module = sys.modules.get(f"{__name__}.redis")
    return module is not None and isinstance(store, module.RedisStore)


def _invalid(message: str) -> "IntentError":
    from ...engine.contract.errors import IntentError

    return IntentError("CONFIG_INVALID", message, "config")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
