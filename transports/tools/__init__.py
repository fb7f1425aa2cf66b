"""The MCP tools, the same on every transport."""

from .callers import Caller
from .intent_tools import Connection, IntentTools

__all__ = ["Caller", "Connection", "IntentTools"]
