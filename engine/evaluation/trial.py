"""Plays one labelled conversation through a real `Conversation`, so that a score is of what an application gets.

The model goes on from its own state, never from the labels, so an early mistake costs every turn that it survives.
"""

from collections.abc import AsyncGenerator, Mapping
from typing import Any

from ..contract.errors import ErrorBody, IntentError, Violation, error_at
from ..contract.ids import NewId, random_id
from ..contract.model import Executor, ModelReply, ModelTask
from ..contract.plain import json_size, without_surrogates
from ..contract.request import Request
from ..contract.sources import pointer
from ..contract.wire import JsonObject, Omittable, WireModel
from ..lifecycle.carry import facts_after
from ..lifecycle.conversation import Conversation
from ..lifecycle.intent import Intent
from ..lifecycle.machine import Transition
from .checks import Check, Judge, State
from .labels import LabelledConversation, LabelledTurn

_TURN_OPTIONS = ("fields", "context", "reference_time")


class Attempt(WireModel):
    candidate: str
    violations: list[Violation]


class PlayedTurn(WireModel):
    conversation: str
    number: int
    """Counts the user's turns, from 1."""
    replies: list[str]
    """What the assistant said since the turn before."""
    message: str
    attempts: list[Attempt]
    error: Omittable[ErrorBody]
    issues: list[str]
    needless: list[str]
    """The questions that it opened although the user had said enough."""
    checks: list[Check]
    has_field_labels: bool
    task_bytes: int
    answer_bytes: int
    seconds: float

    @property
    def right(self) -> bool:
        return self.error is None and all(check.right for check in self.checks)


class _Meter:
    """Stands between the engine and the model, and notes what one turn takes."""

    def __init__(self, model: Executor) -> None:
        self._model = model
        self.start()

    def start(self) -> None:
        self.task_bytes = self.answer_bytes = 0
        self.steps: list[Transition] = []

    async def generate(self, task: ModelTask) -> ModelReply:
        self.task_bytes += json_size(task)
        return await self._model.generate(task)

    def observe(self, step: Transition) -> None:
        self.steps.append(step)
        self.answer_bytes += len((step.candidate or "").encode(errors="surrogatepass"))


class Trial:
    """Making one checks its settings, messages and labels, so that a slip is found before any model is paid."""

    def __init__(
        self, labelled: LabelledConversation, settings: Mapping[str, Any], model: Executor, new_id: NewId = random_id
    ) -> None:
        given = labelled.over(settings)
        options = {key: given.pop(key) for key in _TURN_OPTIONS if key in given}
        self.labelled = labelled
        self._meter = _Meter(model)
        given["executor"] = self._meter
        self.intent = Intent(**given, new_id=new_id, on_transition=self._meter.observe)
        options.setdefault("fields", "all" if self.intent.recognizer.compiled.schema else None)
        self._conversation = Conversation(self.intent, **options)
        # A conversation moves its time on by the clock. A labelled one stays put, so that its tasks are repeatable.
        self._reference_time: str | None = options.get("reference_time")
        self._judge = Judge(labelled)
        self._facts: JsonObject = {}
        for index, turn in enumerate(labelled.turns):
            if turn.user is not None:
                request = self.intent.read({"input": turn.user, "fields": options["fields"]})
                self._check_labels(turn, request, pointer("turns", index))

    async def play(self) -> AsyncGenerator[PlayedTurn]:
        replies: list[str] = []
        number = 0
        for turn in self.labelled.turns:
            if turn.user is not None:
                number += 1
                yield await self._play(turn, turn.user, number, replies)
                replies = []
            elif turn.assistant is not None:
                replies.append(turn.assistant)
                self._conversation.reply(turn.assistant)
            if turn.done and (state := self._conversation.effective):
                for goal in state.intents:
                    self._conversation.complete(goal.id)

    async def _play(self, turn: LabelledTurn, message: str, number: int, replies: list[str]) -> PlayedTurn:
        self._meter.start()
        result = error = None
        try:
            result = await self._conversation.send(message, reference_time=self._reference_time)
        except IntentError as failure:
            if failure.code == "MODEL_AUTH_FAILED":
                raise  # Every turn would fail, and the score would say nothing of the model.
            error = failure.to_body()
            # Otherwise it would get a second chance, at the next turn's cost.
            self._conversation.skip()
        steps = self._meter.steps
        if result and (request := next((step.request for step in reversed(steps) if step.request), None)):
            self._facts = facts_after(request, result)
        checks = self._judge.check(turn, State(self._conversation.effective, self._facts))
        return PlayedTurn(
            conversation=self.labelled.id,
            number=number,
            replies=replies,
            message=message,
            attempts=[_attempt(step.candidate, step.error) for step in steps if step.candidate is not None],
            error=error,
            issues=[issue.message for issue in result.issues] if result else [],
            needless=self._judge.needless(turn, result) if result else [],
            checks=[check.model_copy(update={"right": False}) for check in checks] if error else checks,
            has_field_labels=self.labelled.has_field_labels,
            task_bytes=self._meter.task_bytes,
            answer_bytes=self._meter.answer_bytes,
            seconds=steps[-1].time - steps[0].time if steps else 0.0,
        )

    def _check_labels(self, turn: LabelledTurn, request: Request, path: str) -> None:
        compiled = self.intent.recognizer.compiled
        groups = [("/values", compiled.schema, values) for values in turn.values or ()]
        for action, values in (turn.by_action or {}).items():
            groups.append((pointer("byAction", action), compiled.schema_for(action), values))
        selected = compiled.fields_for(request)
        for group, schema, values in groups:
            for field, label in values.items():
                place = path + group + pointer(field)
                if not (schema and field in schema.own and field in selected):
                    raise error_at("INPUT_INVALID", "input", place, "is not a selected field of the schema")
                if label.any_of and not any(schema.allows(field, value) for value in label.any_of):
                    cause = "breaks the schema, so no model could meet it; check its type"
                    raise error_at("INPUT_INVALID", "input", place, cause)


def _attempt(candidate: str, error: IntentError | None) -> Attempt:
    return Attempt(candidate=without_surrogates(candidate), violations=error.violations if error else [])
