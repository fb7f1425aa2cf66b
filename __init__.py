"""Turns a person's message into checked, structured intent, and keeps it right over many turns.

Each name is imported when it is first asked for. A hook runs before each of an agent's tool calls, and has no time to
load pydantic.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.contract.config import Limits, OutputOptions, Semantics
    from .engine.contract.constraints import Constraint
    from .engine.contract.errors import IntentError, Violation
    from .engine.contract.model import Executor, ModelReply, ModelTask, Usage
    from .engine.contract.result import Change, FieldResult, IntentResult, Issue
    from .engine.contract.snapshot import SCHEMA_VERSION, Goal, Relation, Snapshot
    from .engine.contract.sources import SourceRef
    from .engine.contract.store import Store
    from .engine.lifecycle.conversation import Conversation
    from .engine.lifecycle.conversation_store import Conversations
    from .engine.lifecycle.handoff import Handoff
    from .engine.lifecycle.intent import Intent
    from .engine.lifecycle.machine import Step, Transition
    from .engine.lifecycle.memory_store import MemoryStore
    from .engine.lifecycle.scripted import ScriptedExecutor
    from .engine.rules.verdict import Verdict

__all__ = [
    "INTENT_RESULT_SCHEMA",
    "SCHEMA_VERSION",
    "Change",
    "Constraint",
    "Conversation",
    "Conversations",
    "Executor",
    "FieldResult",
    "Goal",
    "Handoff",
    "Intent",
    "IntentError",
    "IntentResult",
    "Issue",
    "Limits",
    "MemoryStore",
    "ModelReply",
    "ModelTask",
    "OutputOptions",
    "Relation",
    "ScriptedExecutor",
    "Semantics",
    "Snapshot",
    "SourceRef",
    "Step",
    "Store",
    "Transition",
    "Usage",
    "Verdict",
    "Violation",
]

_MODULES = {
    ".engine.contract.config": ("Limits", "OutputOptions", "Semantics"),
    ".engine.contract.constraints": ("Constraint",),
    ".engine.contract.errors": ("IntentError", "Violation"),
    ".engine.contract.model": ("Executor", "ModelReply", "ModelTask", "Usage"),
    ".engine.contract.result": ("Change", "FieldResult", "IntentResult", "Issue"),
    ".engine.contract.snapshot": ("SCHEMA_VERSION", "Goal", "Relation", "Snapshot"),
    ".engine.contract.sources": ("SourceRef",),
    ".engine.contract.store": ("Store",),
    ".engine.lifecycle.conversation": ("Conversation",),
    ".engine.lifecycle.conversation_store": ("Conversations",),
    ".engine.lifecycle.handoff": ("Handoff",),
    ".engine.lifecycle.intent": ("Intent",),
    ".engine.lifecycle.machine": ("Step", "Transition"),
    ".engine.lifecycle.memory_store": ("MemoryStore",),
    ".engine.lifecycle.scripted": ("ScriptedExecutor",),
    ".engine.rules.verdict": ("Verdict",),
}

INTENT_RESULT_SCHEMA: dict[str, Any]
"""The JSON Schema of a result."""

# Type checkers are not shown this function, since they would then accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "INTENT_RESULT_SCHEMA":
            return import_module(".engine.contract.result", __name__).result_schema()
        for module, names in _MODULES.items():
            if name in names:
                value = globals()[name] = getattr(import_module(module, __name__), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
