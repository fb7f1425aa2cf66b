"""Opt-in bookkeeping for several turns, owned by the application.

Turns run one at a time, in the order sent, and a failure keeps the last result.
"""

from collections.abc import Mapping
from functools import partial
from threading import RLock
from typing import Self, Unpack
from weakref import WeakSet

from ..contract.errors import IntentError
from ..contract.plain import has_surrogate
from ..contract.request import Request, TurnOptions, wire_arguments
from ..contract.result import IntentResult
from ..contract.shape import error_at
from ..contract.snapshot import Snapshot
from ..contract.wire import JsonObject
from . import endings
from .carry import carry, continued, with_messages
from .handoff import Handoff
from .intent import Intent
from .machine import Transition
from .outbox import Outbox, Queued
from .saved import SavedConversation, SetAside, read_saved
from .slots import Slots, Ticket
from .threads import run_blocking


class Conversation:
    """Carries the state from turn to turn. Its options are the defaults of each message."""

    def __init__(self, intent: Intent, **defaults: Unpack[TurnOptions]) -> None:
        self.intent = intent
        self.id = intent.new_id("v")
        self.last: IntentResult | None = None
        self._defaults: JsonObject = _read_alone(intent, "-", {}, defaults).model_dump(mode="json", exclude={"input"})
        self._carried: JsonObject = {}
        self._done: list[str] = []
        self._outbox = Outbox(intent.config.limits.max_input_bytes)
        self._handoffs: WeakSet[Handoff] = WeakSet()
        self._lock = RLock()
        self._turn = Slots(1)

    @property
    def effective(self) -> Snapshot | None:
        """The state now: the last result's, less the goals completed since."""
        with self._lock:
            return self.last and self.last.effective.without(self._done)

    @property
    def pending(self) -> list[str]:
        """The messages that have not been applied yet, oldest first."""
        return [queued.message.request.input for queued in self._outbox.queue]

    @property
    def set_aside(self) -> list[SetAside]:
        """The latest messages that failed for good, each with its error."""
        return list(self._outbox.set_aside)

    async def send(self, input: str, **options: Unpack[TurnOptions]) -> IntentResult:
        """Recognise the next message with the executor, after any that are pending."""
        with self._lock:
            queued = self._outbox.add(self._read(input, options))
            self._supersede_handoffs(None)
        try:
            outcome = await self._run_until(queued)
        except IntentError:
            queued.awaited = False
            raise
        except BaseException:
            with self._lock:
                self._outbox.settle(queued, endings.cancelled())
            raise
        if isinstance(outcome, IntentError):
            raise outcome
        return outcome

    def send_sync(self, input: str, **options: Unpack[TurnOptions]) -> IntentResult:
        return run_blocking(self.send(input, **options))

    async def retry(self) -> IntentResult | None:
        """Run the messages that failed for a passing reason now, and return the last result."""
        if stranded := self._outbox.stranded:
            await self._run_until(stranded[-1])
        return self.last

    def skip(self) -> None:
        """Set aside the messages that failed for a passing reason, so that they do not run again."""
        with self._lock:
            for queued in self._outbox.stranded:
                self._outbox.settle(queued, endings.cancelled())

    def prepare(self, input: str, **options: Unpack[TurnOptions]) -> Handoff:
        """Start the next turn for a model of your own. Accepting the handoff moves the conversation on."""
        with self._lock:
            if self._outbox.queue:
                raise endings.conflict("Earlier messages are pending. Wait for them, or call retry() or skip().")
            request = self._with_state(self._read(input, options), self._outbox.replies)
            keeper = partial(self._follow, request)
            handoff = self.intent.hand_off(request, keeper=keeper, lock=self._lock, session_id=self.id)
            self._handoffs.add(handoff)
            handoff.announce(request=request)
            return handoff

    def reply(self, text: str) -> None:
        """Record what the assistant said, so that "yes, that one" can find its value there."""
        if not isinstance(text, str) or has_surrogate(text):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise error_at("INPUT_INVALID", "input", "/text", "should be a string with no lone surrogate")
        with self._lock:
            self._outbox.add_reply(text)

    def complete(self, goal_id: str) -> None:
        """Retire a goal that the application has carried out, with its own constraints. Global ones stay."""
        with self._lock:
            if not (self.last and self.last.find(goal_id)):
                raise error_at("INPUT_INVALID", "input", "/goal_id", "is not the id of a goal in the state")
            if goal_id not in self._done:
                self._done.append(goal_id)

    def save(self) -> str:
        """The conversation as versioned JSON text. It holds the user's words, and nothing of the `Intent`."""
        with self._lock:
            return SavedConversation(
                format="intent-runtime/conversation",
                version=1,
                id=self.id,
                defaults=self._defaults,
                last=self.last,
                carried=self._carried,
                done=self._done,
                replies=self._outbox.replies,
                pending=[queued.message for queued in self._outbox.queue],
                set_aside=self._outbox.set_aside,
            ).to_json()

    @classmethod
    def load(cls, intent: Intent, saved: str | bytes) -> Self:
        """Go on with what `save` wrote. Its pending messages run before the next one."""
        state, self = read_saved(saved), cls(intent)
        self.id, self.last = state.id, state.last
        self._defaults, self._carried, self._done = state.defaults, state.carried, state.done
        self._outbox.queue = [Queued(message, awaited=False) for message in state.pending]
        self._outbox.replies, self._outbox.set_aside = state.replies, state.set_aside
        return self

    def _read(self, input: str, options: Mapping[str, object]) -> Request:
        try:
            return _read_alone(self.intent, input, self._defaults, options)
        except IntentError as error:
            self._outbox.put_aside(str(input), error)
            raise

    def _with_state(self, alone: Request, replies: list[str]) -> Request:
        """The request on top of the state. The `replies` before it move into what is carried, whatever comes of it."""
        self._carried = with_messages(self._carried, "assistant", replies)
        replies.clear()
        baseline = self.last and self.last.effective
        arguments = continued(alone.to_dict(), baseline, self._carried, self.intent.config.limits)
        return self.intent.read({**arguments, "done": self._done or None})

    async def _run_until(self, wanted: Queued) -> IntentResult | IntentError:
        """Run the queue as far as `wanted`. A passing failure is raised, and leaves the queue as it is."""
        with Ticket(self._turn) as ticket:
            await ticket.granted.wait()
            while wanted.outcome is None:
                await self._run(self._outbox.queue[0])
            return wanted.outcome

    async def _run(self, queued: Queued) -> None:
        try:
            with self._lock:
                request = self._with_state(queued.message.request, queued.message.replies)
            result = await self.intent.run(request, session_id=self.id)
        except IntentError as error:
            if error.retryable:
                raise
            with self._lock:
                self._outbox.settle(queued, error)
        else:
            with self._lock:
                if self._outbox.settle(queued, result):
                    self._advance(request, result)

    def _follow(self, request: Request, step: Transition) -> None:
        if step.result:
            self._advance(request, step.result)
            self._supersede_handoffs(step.subject.id)
        elif step.error and step.target != "prepared":
            self._outbox.put_aside(request.input, step.error)

    def _advance(self, request: Request, result: IntentResult) -> None:
        self.last, self._carried = result, carry(request, result)
        # A goal that was completed while this turn ran is still in its result.
        self._done = [goal_id for goal_id in self._done if result.find(goal_id)]

    def _supersede_handoffs(self, newer_id: str | None) -> None:
        for handoff in list(self._handoffs):
            handoff.end("supersede", endings.superseded(newer_id))
        self._handoffs.clear()


def _read_alone(intent: Intent, input: str, defaults: JsonObject, options: Mapping[str, object]) -> Request:
    """A message with its own options, before any state is added."""
    for key in ("baseline", "done"):
        if key in options:
            raise error_at("INPUT_INVALID", "input", f"/{key}", "is kept by the conversation; leave it out")
    given = {key: value for key, value in wire_arguments(input, options).items() if value is not None}
    return intent.read({**defaults, **given})
