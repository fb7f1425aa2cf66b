"""Turns a person's message into checked, structured intent, and keeps it right over many turns."""

from typing import Any

from .engine.contract.config import Limits, OutputOptions, Semantics
from .engine.contract.constraints import Constraint
from .engine.contract.errors import IntentError, Violation
from .engine.contract.model import Executor, ModelReply, ModelTask
from .engine.contract.result import Change, FieldResult, IntentResult, Issue, result_schema
from .engine.contract.snapshot import SCHEMA_VERSION, Goal, Relation, Snapshot
from .engine.contract.sources import SourceRef
from .engine.lifecycle.conversation import Conversation
from .engine.lifecycle.handoff import Handoff
from .engine.lifecycle.intent import Intent
from .engine.lifecycle.machine import Step, Transition
from .engine.lifecycle.scripted import ScriptedExecutor

__all__ = [
    "INTENT_RESULT_SCHEMA",
    "SCHEMA_VERSION",
    "Change",
    "Constraint",
    "Conversation",
    "Executor",
    "FieldResult",
    "Goal",
    "Handoff",
    "Intent",
    "IntentError",
    "IntentResult",
    "Issue",
    "Limits",
    "ModelReply",
    "ModelTask",
    "OutputOptions",
    "Relation",
    "ScriptedExecutor",
    "Semantics",
    "Snapshot",
    "SourceRef",
    "Step",
    "Transition",
    "Violation",
]

INTENT_RESULT_SCHEMA: dict[str, Any]
"""The JSON Schema of a result. It is built when first asked for."""


def __getattr__(name: str) -> Any:
    if name == "INTENT_RESULT_SCHEMA":
        return result_schema()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
