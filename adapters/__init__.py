"""What the engine calls or is stored in: model APIs, stores, configuration files, trace files and clients' settings.

Each name is imported when it is first asked for, so that a hook, which only reads a store, starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api.executor import ApiExecutor
    from .api.pydantic_ai_executor import PydanticAIExecutor
    from .stores import RedisStore, SqliteStore, open_store

__all__ = ["ApiExecutor", "PydanticAIExecutor", "RedisStore", "SqliteStore", "open_store"]

_MODULES = {"ApiExecutor": ".api.executor", "PydanticAIExecutor": ".api.pydantic_ai_executor"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, ".stores"), __name__), name)
