"""A model that answers later, in rounds: a batch API, or a host's own model.

Nothing is kept between rounds. Each plays every conversation from its start with the answers so far, and stops it at
the first task that has none. So the same answers always give the same tasks and the same score.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping

from ..contract.errors import IntentError
from ..contract.ids import NewId
from ..contract.model import ModelReply, ModelTask
from ..contract.plain import json_text


def _digest(length: int, *parts: object) -> str:
    return base64.b32encode(hashlib.sha256(json_text(parts).encode()).digest()).decode().lower()[:length]


def fixed_ids(conversation_id: str) -> NewId:
    """The same ids on every run. They look like real ones, so that they are no easier for a model to copy."""
    made = Counter[str]()

    def new_id(prefix: str) -> str:
        made[prefix] += 1
        return f"{prefix}-{_digest(8, conversation_id, prefix, made[prefix])}"

    return new_id


class Replay:
    """The model of one conversation, from recorded answers."""

    def __init__(self, conversation_id: str, answers: Mapping[str, ModelReply]) -> None:
        self._conversation_id = conversation_id
        self._answers = answers
        self.used: list[str] = []
        self.due: dict[str, ModelTask] = {}
        """The first task that has no answer, by its id."""

    async def generate(self, task: ModelTask) -> ModelReply:
        # The id covers the whole task, so an answer fits no other. It hides the conversation's, which may be a hint.
        task_id = f"t-{_digest(12, self._conversation_id, len(self.used), task)}"
        if task_id not in self._answers:
            self.due[task_id] = task
            raise IntentError("REQUEST_ABORTED", "The task has no answer yet.", "model")
        self.used.append(task_id)
        return self._answers[task_id]
