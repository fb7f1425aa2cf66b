"""The two ways to play a whole set: against a live model, and in rounds, for a model that answers later.

Nothing is kept between rounds. Each plays every conversation from its start with the answers so far, and stops it at
the first task that has none. So the same answers always give the same tasks and the same score.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import anyio

from ..contract.errors import IntentError
from ..contract.ids import NewId, random_id
from ..contract.model import Executor, ModelReply, ModelTask
from ..contract.plain import json_text
from ..lifecycle.intent import Intent
from .labels import LabelledConversation, LabelledSet
from .trial import PlayedTurn, Trial


def digest(length: int, *parts: object) -> str:
    return base64.b32encode(hashlib.sha256(json_text(parts).encode()).digest()).decode().lower()[:length]


def _fixed_ids(conversation_id: str) -> NewId:
    """The same ids on every run. They look like real ones, so that they are no easier for a model to copy."""
    made = Counter[str]()

    def new_id(prefix: str) -> str:
        made[prefix] += 1
        return f"{prefix}-{digest(8, conversation_id, prefix, made[prefix])}"

    return new_id


class _Replay:
    """The model of one conversation, from recorded answers."""

    def __init__(self, conversation_id: str, answers: Mapping[str, ModelReply]) -> None:
        self._conversation_id = conversation_id
        self._answers = answers
        self.used: list[str] = []
        self.due: dict[str, ModelTask] = {}
        """The first task that has no answer, by its id."""

    async def generate(self, task: ModelTask) -> ModelReply:
        # The id covers the whole task, so an answer fits no other. It hides the conversation's, which may be a hint.
        task_id = f"t-{digest(12, self._conversation_id, len(self.used), task)}"
        if task_id not in self._answers:
            self.due[task_id] = task
            raise IntentError("REQUEST_ABORTED", "The task has no answer yet.", "model")
        self.used.append(task_id)
        return self._answers[task_id]


@dataclass(frozen=True)
class Round:
    played: list[PlayedTurn]
    due: dict[str, ModelTask]
    """One task for each unfinished conversation, by its id."""
    stray: list[str]
    """The ids of answers to tasks that were never set."""


@dataclass(frozen=True)
class Evaluation:
    labelled: LabelledSet
    settings: Mapping[str, Any]
    """The keyword arguments of an `Intent`. The set's own settings win over them, and a conversation's over those."""
    watch: Callable[[Intent, str], object] | None = None
    """Is shown each conversation's instance, and a name for it, before it is used."""

    @property
    def turn_count(self) -> int:
        return sum(turn.user is not None for each in self.labelled.conversations for turn in each.turns)

    async def live(self, model: Executor, at_once: int, on_turn: Callable[[], object]) -> list[PlayedTurn]:
        """Play `at_once` conversations side by side. The turns come back in the set's order."""
        played: dict[Trial, list[PlayedTurn]] = {self._trial(each, model): [] for each in self.labelled.conversations}
        waiting = iter(played)

        async def work() -> None:
            for trial in waiting:
                async for turn in trial.play():
                    played[trial].append(turn)
                    on_turn()

        try:
            async with anyio.create_task_group() as workers:
                for _ in range(at_once):
                    workers.start_soon(work)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return [turn for turns in played.values() for turn in turns]

    async def round(self, answers: Mapping[str, ModelReply]) -> Round:
        played: list[PlayedTurn] = []
        due: dict[str, ModelTask] = {}
        used: set[str] = set()
        for each in self.labelled.conversations:
            replay = _Replay(each.id, answers)
            turns = self._trial(each, replay, _fixed_ids(each.id)).play()
            async with aclosing(turns):
                async for turn in turns:
                    if replay.due:
                        break
                    played.append(turn)
            due |= replay.due
            used.update(replay.used)
        return Round(played, due, [task_id for task_id in answers if task_id not in used])

    def _trial(self, conversation: LabelledConversation, model: Executor, new_id: NewId = random_id) -> Trial:
        try:
            trial = Trial(conversation, self.labelled.over(self.settings), model, new_id)
        except IntentError as error:
            raise IntentError(error.code, f"conversation {conversation.id}: {error.message}", error.stage) from None
        if self.watch:
            self.watch(trial.intent, conversation.id)
        return trial
