"""What happens to a conversation's messages. None vanishes: each is applied, waits, is held as unread, or is dismissed.

A `Revision` is a conversation's record while one step is being worked out. Nothing here touches the store: the caller
commits the record and then tells the observers of the steps, or loads the record again if another step came first.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..contract.config import Limits
from ..contract.errors import IntentError
from ..contract.plain import without_surrogates
from ..contract.request import Request
from ..contract.wire import JsonObject
from ..rules.clauses import forbidding_sentences
from . import errors
from .carry import MAX_MESSAGES
from .conversation_record import ConversationRecord, HeldMessage, Reply, SetAside
from .machine import Clock, Life, Stateful, Transition, decide
from .tables import MESSAGE

MAX_WAITING = 64
MAX_HELD = 128
MAX_SET_ASIDE = 32
MAX_UNREAD_BYTES = 2048


class Message(Stateful):
    """A message as an observer sees it."""

    table = MESSAGE


@dataclass(frozen=True)
class _Facts:
    cancelled: bool
    retryable: bool
    earlier: bool
    verbatim: bool


class Revision:
    def __init__(self, record: ConversationRecord, version: str | None, clock: Clock) -> None:
        self.record = self.loaded = record
        self.version = version
        """The store's version of the record as it was loaded. None if the store has none."""
        self.clock = clock
        self.steps: list[Transition] = []

    def change(self, **keys: object) -> None:
        self.record = self.record.model_copy(update=keys)

    def find(self, message_id: str) -> HeldMessage | None:
        return next((each for each in self.record.messages if each.id == message_id), None)

    def in_state(self, state: str) -> list[HeldMessage]:
        return [each for each in self.record.messages if each.state == state]

    def add_reply(self, text: str) -> None:
        reply = Reply(after=self.record.serials.get("m", 0), text=text)
        self.change(replies=[*self.record.replies, reply][-MAX_MESSAGES:])

    def receive(self, text: str, options: JsonObject | None = None) -> HeldMessage:
        """Hold a new message. One that repeats a waiting message is its retry, so that "one more" counts once."""
        now = self.clock()
        if options is not None and (twin := next((m for m in self.in_state("waiting") if m.text == text), None)):
            self.fire(twin.id, "retry")
            return self._put(twin.model_copy(update={"state": "received", "options": options, "received": now}))
        self._make_room()
        number = self.record.serials.get("m", 0) + 1
        message = HeldMessage(id=f"m-{number}", state="received", **_wording(text), received=now, options=options)
        self.change(messages=[*self.record.messages, message], serials=self.record.serials | {"m": number})
        subject = Message(Life.begin(MESSAGE, message.id, now), self.clock, self.record.id)
        self.steps.append(subject.transition(request=Request.model_construct(input=text)))
        return message

    def refuse(self, text: str, error: IntentError, limits: Limits) -> None:
        """Hold a message that could not even start a turn."""
        self.fire(self.receive(shortened(without_surrogates(text), limits.max_input_bytes)).id, "fail", error)

    def fire(self, message_id: str, trigger: str, error: IntentError | None = None, *, than: int = 0) -> bool:
        """Let the table decide what `trigger` does to a message. `than` is the number of the one that overtakes it."""
        if (message := self.find(message_id)) is None:
            return False
        facts = _Facts(
            cancelled=error is not None and error.code == "REQUEST_ABORTED",
            # Only a parse can be run again. A handoff's model is the caller's.
            retryable=error is not None and error.retryable and message.options is not None,
            earlier=message.number < than,
            verbatim=self.record.verbatim,
        )
        if (row := decide(MESSAGE, message.state, trigger, facts)) is None:
            return False
        life = Life(message.id, message.received, ()).after(row, self.clock(), error)
        self.steps.append(Message(life, self.clock, self.record.id).transition(error=error))
        if MESSAGE.is_final(row.target):
            self.change(messages=[each for each in self.record.messages if each.id != message.id])
        else:
            options = None if row.target == "unread" else message.options
            self._put(message.model_copy(update={"state": row.target, "options": options}))
        if row.target in ("applied", "unread") and not self.record.verbatim:
            self._replace_twins(message)
        if error and row.target != "waiting":
            others = [each for each in self.record.set_aside if each.input != message.text]
            self.change(set_aside=[*others, SetAside(input=message.text, error=error.to_body())][-MAX_SET_ASIDE:])
        return True

    def fire_all(self, message_ids: Iterable[str], trigger: str, error: IntentError | None = None) -> None:
        for message_id in list(message_ids):
            self.fire(message_id, trigger, error)

    def _put(self, message: HeldMessage) -> HeldMessage:
        self.change(messages=[message if each.id == message.id else each for each in self.record.messages])
        return message

    def _replace_twins(self, message: HeldMessage) -> None:
        """A message that was sent again is the same message, so only its latest copy counts."""
        twins = [each.id for each in self.record.messages if each.text == message.text and each.number < message.number]
        self.fire_all(twins, "repeat")
        self.change(set_aside=[each for each in self.record.set_aside if each.input != message.text])

    def _make_room(self) -> None:
        """Bound the number of messages. An unread message may leave, but its forbidding clauses never do."""
        if len(waiting := self.in_state("waiting")) >= MAX_WAITING:
            self.fire(waiting[0].id, "skip", errors.cancelled())
        if len(self.record.messages) < MAX_HELD:
            return
        for each in self.record.messages[:2]:
            self.fire(each.id, "skip" if each.state == "waiting" else "hold")
        oldest, heir, *_ = self.record.messages
        if clauses := forbidding_sentences(oldest.text):
            self._put(heir.model_copy(update=_wording("\n".join([*clauses, heir.text]))))
        self.fire(oldest.id, "merge")


def shortened(text: str, max_bytes: int) -> str:
    """`text` within `max_bytes`: its forbidding clauses, and then as much of its beginning as fits."""
    if len(text.encode()) <= max_bytes:
        return text
    return "\n".join([*forbidding_sentences(text), text]).encode()[:max_bytes].decode(errors="ignore")


def _wording(text: str) -> dict[str, Any]:
    excerpt = shortened(text, MAX_UNREAD_BYTES)
    return {"text": text, "excerpt": None if excerpt == text else excerpt}
