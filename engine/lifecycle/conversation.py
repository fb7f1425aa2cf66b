"""Several turns that build on one another, kept in memory or, under a name, in a store.

Every method is one step on the conversation's record, so an object that shares a name with others, in this process or
another, never holds stale state. The turns sent through one object run one at a time, in the order sent.
"""

import math
from collections.abc import AsyncGenerator, Callable, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar, Unpack, cast

import anyio

from ..contract.errors import IntentError, error_at
from ..contract.plain import has_surrogate
from ..contract.request import Request, TurnOptions, wire_arguments
from ..contract.result import AgendaEntry, IntentResult, NextQuestion, Unread, next_question
from ..contract.retirement import check_ids
from ..contract.snapshot import Goal, Snapshot
from ..contract.store import LOCAL_USER, Store
from ..contract.wire import JsonObject
from . import errors
from .conversation_record import EMPTY_STATE, ConversationRecord, DamagedError, HeldMessage, SetAside, read_record
from .conversation_store import RETENTION_SECONDS, StoredConversation, check_name, check_store
from .fair_queue import FairQueue
from .handoff import Handoff
from .intent import Intent
from .memory_store import MemoryStore
from .messages import Revision
from .parse import ParseOptions
from .submission import TurnLink
from .threads import rough_size, run_blocking, run_by_size
from .turns import ConversationBase, options_at, read_turn, state_after_retiring

_T = TypeVar("_T")
_Part = TypeVar("_Part", IntentResult, Snapshot)
_RETIRING = ("done", "dismiss")


class MessageOptions(TurnOptions, total=False):
    """What may accompany one message of a conversation."""

    done: Sequence[str] | None
    dismiss: Sequence[str] | None


class Conversation:
    """Carries the state from turn to turn. Its options are the defaults of each message."""

    def __init__(self, intent: Intent, **defaults: Unpack[TurnOptions]) -> None:
        self._attach(intent, MemoryStore(max_bytes=math.inf), "", "", math.inf)
        self.stored.update(lambda revision: revision.change(id=intent.new_id("v")))
        self._set_defaults(defaults)

    @classmethod
    def open(
        cls,
        intent: Intent,
        store: Store,
        name: str,
        *,
        owner: str = LOCAL_USER,
        ttl: float = RETENTION_SECONDS,
        **defaults: Unpack[TurnOptions],
    ) -> Self:
        """The owner's conversation of that name, new if the store has none. It is kept for `ttl` idle seconds."""
        self = cls.__new__(cls)
        self._attach(intent, check_store(store), owner, check_name(name), ttl)
        self._set_defaults(defaults)
        return self

    @classmethod
    def load(cls, intent: Intent, saved: str | bytes) -> Self:
        """Go on with what `save` wrote. Its pending messages run before the next one."""
        try:
            record = read_record(saved, intent.clock())
        except DamagedError as cause:
            message = (
                f"The saved conversation is damaged, or from a newer release: {cause} Load a copy that save() wrote."
            )
            raise IntentError("INPUT_INVALID", message, "input") from None

        def restore(revision: Revision) -> None:
            revision.record = record
            # No parse is running for these any more.
            stopped = IntentError("MODEL_REQUEST_FAILED", "The conversation was saved during this turn.", "model")
            revision.fire_all((each.id for each in record.messages if each.options is not None), "fail", stopped)

        self = cls(intent)
        self.stored.update(restore)
        return self

    def save(self) -> str:
        """The conversation as versioned JSON text. It holds the user's words, and nothing of the `Intent`."""
        return self.record.to_json()

    # Reading.

    @property
    def record(self) -> ConversationRecord:
        return self.stored.load().record

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def revision(self) -> int:
        return self.record.revision

    @property
    def last(self) -> IntentResult | None:
        result = self.record.last
        return result and self._handed_out(result)

    @property
    def effective(self) -> Snapshot | None:
        """The state now: the last result's, less what has been completed or dismissed since."""
        state = self.record.state
        return state and self._handed_out(state)

    @property
    def agenda(self) -> list[AgendaEntry]:
        """The agenda now. Unlike the last result's, it knows of `complete`, `dismiss` and later failures."""
        return agenda_of(self.intent, self.record)

    def ready(self) -> list[Goal]:
        record = self.record
        ready = {entry.intent_id for entry in agenda_of(self.intent, record) if entry.state == "ready"}
        state = record.state and self._handed_out(record.state)
        return [goal for goal in (state.walk() if state else ()) if goal.id in ready]

    @property
    def next_question(self) -> NextQuestion | None:
        record = self.record
        unread = self._unread(record)
        return next_question(record.state or EMPTY_STATE, agenda_of(self.intent, record), unread, record.baseline)

    @property
    def unread(self) -> list[Unread]:
        """The messages whose turn failed. No goal is ready until each is sent again, answered or dismissed."""
        return self._unread(self.record)

    @property
    def pending(self) -> list[str]:
        """The messages that `send` has yet to apply, oldest first."""
        return [each.text for each in self.record.messages if each.options is not None]

    @property
    def set_aside(self) -> list[SetAside]:
        """The latest messages that failed for good or were cancelled, each with its error."""
        return list(self.record.set_aside)

    # Turns.

    async def send(self, input: str, **options: Unpack[MessageOptions]) -> IntentResult:
        """Recognise the next message with the executor, after any that are pending."""
        arguments = wire_arguments(input, options)
        return await self.parse(partial(self._receive, arguments), rough_size(arguments))

    def send_sync(self, input: str, **options: Unpack[MessageOptions]) -> IntentResult:
        return run_blocking(self.send(input, **options))

    async def retry(self) -> IntentResult | None:
        """Run the messages that failed for a passing reason now, and return the last result."""
        with self._turns.join() as granted:
            await granted.wait()
            await self._run_waiting(math.inf, None)
        return await self._io(lambda: self.last)

    def skip(self) -> None:
        """Give up on the messages that failed for a passing reason. They do not run again, and are held as unread."""
        self.stored.update(
            lambda r: r.fire_all((each.id for each in r.in_state("waiting")), "skip", errors.cancelled())
        )

    def prepare(self, input: str, **options: Unpack[MessageOptions]) -> Handoff:
        """Start the next turn for a model of your own. Accepting the handoff moves the conversation on."""
        if self.stored.load().in_state("waiting"):
            raise errors.conflict("Earlier messages wait to run again. Call retry() or skip() first.")
        arguments = wire_arguments(input, options)
        try:
            link, request = self.stored.update(partial(self.begin, arguments))
        except IntentError as error:
            self.hold_if_unreadable(arguments, error)
            raise
        return self.intent.hand_off(request, partial(ConversationBase, self.stored, link), link.id)

    # Between turns.

    def reply(self, text: str) -> None:
        """Record what the assistant said, so that "yes, that one" can find its value there."""
        if not isinstance(text, str) or has_surrogate(text):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise error_at("INPUT_INVALID", "input", "/text", "should be a string with no lone surrogate")
        self.stored.update(lambda revision: revision.add_reply(text))

    def complete(self, goal_id: str) -> None:
        """Retire a goal that the application has carried out. Its prohibitions stay in force."""

        def finish(revision: Revision) -> None:
            if not (revision.record.last and revision.record.last.find(goal_id)):
                raise error_at("INPUT_INVALID", "input", "/goal_id", "is not the id of a goal in the state")
            self.retire(revision, done=[goal_id])

        self.stored.update(finish)

    def dismiss(self, *ids: str) -> None:
        """Drop open questions, preconditions that are now met, unread messages or prohibitions, by their ids."""
        self.stored.update(lambda revision: self.retire(revision, dismiss=read_ids("dismiss", ids)))

    # The steps that those are made of. A server uses them one by one.

    def begin(self, arguments: Mapping[str, object], revision: Revision) -> tuple[TurnLink, Request]:
        """Receive a message for a handoff."""
        text, given = self.read_alone(arguments)
        message = revision.receive(text)
        return read_turn(self.intent, self.name, revision.record, [message], given)

    def hold_if_unreadable(self, arguments: Mapping[str, object], error: IntentError) -> None:
        """A slip in the options is the caller's to mend. A fault in the message itself leaves it unread."""
        if error.details and (error.details.path == "/input" or error.details.limit == "maxInputBytes"):
            self._hold(arguments, error)

    async def parse(self, receive: Callable[[], list[HeldMessage]], size: int, caller: Hashable = None) -> IntentResult:
        """Run the turn of the messages that `receive` stores, which have about `size` bytes."""
        # Both places are taken before the first wait, so messages are stored, and run, in the order sent.
        messages: list[HeldMessage] = []
        with self._turns.join() as may_run:
            with self._intake.join() as may_store, anyio.CancelScope(shield=True):
                await may_store.wait()
                messages = await self._io(receive, size)
            async with self._failing(messages):
                await may_run.wait()
                await self._run_waiting(messages[0].number, caller)
                return await self._run(messages, caller)

    def retire(self, revision: Revision, done: Sequence[str] = (), dismiss: Sequence[str] = ()) -> None:
        """Apply `done` and `dismiss` with no message. The next turn's result lists what they took."""
        record = revision.record
        check_ids(record.baseline, [*done, *record.done], dismiss, [*record.unread, *record.dismissed_messages])
        messages = [
            Unread(id=each.id, text=each.excerpt or each.text) for each in record.messages if each.id in dismiss
        ]
        revision.fire_all((each.id for each in messages), "dismiss")
        messages = [*record.dismissed_messages, *messages]
        others = [each for each in dismiss if each not in {message.id for message in messages}]
        revision.change(
            done=list(dict.fromkeys([*record.done, *done])),
            dismiss=list(dict.fromkeys([*record.dismiss, *others])),
            dismissed_messages=messages,
        )
        revision.change(effective=state_after_retiring(revision.record))

    def _attach(self, intent: Intent, store: Store, owner: str, name: str, ttl: float) -> None:
        self.intent = intent
        self.name = name
        """Empty unless it was opened in a store."""
        self.stored = StoredConversation(store, owner, name, ttl=ttl, clock=intent.clock, observers=intent.observers)
        self.is_stopping: Callable[[], bool] = lambda: False
        """Whether the server that runs its turns is stopping, and so may cancel one that its caller still wants."""
        self._intake, self._turns = FairQueue(1), FairQueue(1)

    def _set_defaults(self, defaults: Mapping[str, object]) -> None:
        for key in _RETIRING:
            if key in defaults:
                raise error_at("INPUT_INVALID", "input", f"/{key}", "belongs to one message; give it there")

        def merge(revision: Revision) -> None:
            record = revision.record
            if changed := {key: part for key, part in given.items() if record.options.get(key) != part}:
                time_given = revision.clock() if "referenceTime" in changed else record.time_given
                revision.change(options=record.options | changed, time_given=time_given)

        if given := self.read_alone(wire_arguments("-", defaults))[1]:
            self.stored.update(merge)

    def read_alone(self, arguments: Mapping[str, object]) -> tuple[str, JsonObject]:
        """A message and its own options as plain data, checked as far as they can be without the state."""
        for key in ("baseline", "unread"):
            if arguments.get(key) is not None:
                raise error_at("INPUT_INVALID", "input", f"/{key}", "is kept by the conversation; leave it out")
        request = self.intent.read({key: part for key, part in arguments.items() if key not in _RETIRING})
        given = request.model_dump(mode="json", exclude={"input"})
        for key in _RETIRING:
            if (ids := arguments.get(key)) is not None:
                given[key] = read_ids(key, ids)
        return request.input, given

    def _receive(self, arguments: Mapping[str, object]) -> list[HeldMessage]:
        """Store a message for the executor. Even one that is refused is held, since it may have said "don't"."""
        try:
            text, given = self.read_alone(arguments)
        except IntentError as error:
            self._hold(arguments, error)
            raise
        return [self.stored.update(lambda revision: revision.receive(text, given))]

    def _hold(self, arguments: Mapping[str, object], error: IntentError) -> None:
        if isinstance(text := arguments.get("input"), str) and text.strip():
            self.stored.update(lambda revision: revision.refuse(text, error, self.intent.config.limits))

    def _handed_out(self, part: _Part) -> _Part:
        """A copy, so that a caller who changes a goal's `inputs` does not change the conversation."""
        return self.intent.recognizer.compiled.conceal(part.model_validate_json(part.to_json()))

    def _unread(self, record: ConversationRecord) -> list[Unread]:
        failed = {each.id for each in record.messages if each.state != "received"}
        return self.intent.recognizer.with_questions([each for each in record.unread if each.id in failed])

    async def _run_waiting(self, before: float, caller: Hashable) -> None:
        """Run the waiting messages that came before. One that fails for good is held, and the next one runs."""

        def take_oldest(revision: Revision) -> list[HeldMessage]:
            oldest = [each for each in revision.in_state("waiting") if each.number < before][:1]
            revision.fire_all((each.id for each in oldest), "retry")
            return oldest

        while messages := await self._io(partial(self.stored.update, take_oldest)):
            try:
                async with self._failing(messages, own=False):
                    await self._run(messages, caller)
            except IntentError as error:
                if error.retryable:
                    raise

    async def _run(self, messages: list[HeldMessage], caller: Hashable) -> IntentResult:
        def read() -> tuple[TurnLink, Request]:
            return read_turn(self.intent, self.name, self.record, messages, messages[-1].options or {})

        link, request = await self._io(read, rough_size(messages[-1].options))
        base = partial(ConversationBase, self.stored, link)
        return await self.intent.run(request, ParseOptions(link.id, caller, base, self.stored.blocks))

    @asynccontextmanager
    async def _failing(self, messages: list[HeldMessage], *, own: bool = True) -> AsyncGenerator[None]:
        """Tell the messages' machine of whatever ends their turn early."""
        try:
            yield
        except BaseException as cause:
            # A cancellation is of the caller's own message. An earlier one that it was running goes on waiting.
            stopped = errors.cancelled() if own else IntentError("MODEL_REQUEST_FAILED", "It was interrupted.", "model")
            if self.is_stopping():
                stopped = IntentError(
                    "MODEL_REQUEST_FAILED", "The server stopped in this turn.", "model", retryable=not own
                )
            error = cause if isinstance(cause, IntentError) else stopped
            trigger = "lose" if own and error.code == "HOST_SUBMISSION_CONFLICT" else "fail"
            ids = [each.id for each in messages]
            # If the store is down too, they stay as received, and the next accepted turn holds them as unread.
            with suppress(IntentError), anyio.CancelScope(shield=True):
                await self._io(partial(self.stored.update, lambda revision: revision.fire_all(ids, trigger, error)))
            raise

    async def _io(self, work: Callable[[], _T], size: int = 0) -> _T:
        return await run_by_size(work, size + self.stored.size, blocks=self.stored.blocks)


def agenda_of(intent: Intent, record: ConversationRecord) -> list[AgendaEntry]:
    if not (record.last and record.state):
        return []
    fields: Any = options_at(intent, record, 0).get("fields")
    return intent.recognizer.agenda(record.state, fields, record.unread, record.last.input, record.baseline)


def read_ids(key: str, ids: object) -> list[str]:
    if isinstance(ids, list | tuple):
        items = list(cast(Sequence[object], ids))
        if all(isinstance(each, str) and not has_surrogate(each) for each in items):
            return cast(list[str], items)
    raise error_at("INPUT_INVALID", "input", f"/{key}", "should be an array of ids")
