"""Ways in. They turn messages into engine events and own no rule.

Most names here load the MCP SDK, so each is imported when it is first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..engine.lifecycle.sessions import SessionLimits
    from .http.app import http_app
    from .tools import Caller, IntentTools

__all__ = ["Caller", "IntentTools", "SessionLimits", "http_app"]

_HOMES = {
    "Caller": ".tools",
    "IntentTools": ".tools",
    "SessionLimits": "..engine.lifecycle.sessions",
    "http_app": ".http.app",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
