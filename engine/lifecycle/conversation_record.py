"""A conversation as plain data. `save()` returns this form and a store holds it, so it must load in every release."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import ValidationError

from ..contract.errors import ErrorBody, IntentError, shape_error
from ..contract.integrity import faults_in
from ..contract.plain import read_json
from ..contract.request import Request
from ..contract.result import AgendaEntry, IntentResult, Unread
from ..contract.snapshot import SCHEMA_VERSION, Snapshot
from ..contract.wire import Extra, JsonObject, Omittable, WireModel
from ..recognition.state_text import MAX_BYTES, state_text

FORMAT = "intent-runtime/conversation"
EMPTY_STATE = Snapshot.model_construct(
    schema_version=SCHEMA_VERSION,
    coverage="complete",
    scope="current_request",
    intents=[],
    constraints=[],
    relations=[],
    unresolved=[],
)
"""The state before the first turn."""


class HeldMessage(WireModel):
    """A user's message that has not been applied. Its id is `m-` and its number in the conversation."""

    id: str
    state: Literal["received", "waiting", "unread"]
    text: str
    excerpt: Omittable[str] = None
    """What other turns see of a long message. Whole, a few would put every turn past its size limit."""
    received: float
    options: Omittable[JsonObject] = None
    """What was given with it, under the wire names. Only a message that a parse may still run has them."""

    @property
    def number(self) -> int:
        return int(self.id.removeprefix("m-"))


class Reply(WireModel):
    """What the assistant said after the message with this number."""

    after: int
    text: str


class SetAside(WireModel):
    """A message that will not run again, and why."""

    input: str
    error: ErrorBody


class ConversationRecord(WireModel):
    format: Literal["intent-runtime/conversation"]
    version: Literal[2]
    id: str
    instance: Omittable[str] = None
    revision: int
    """Counts the turns. A turn is accepted only on the revision that it read."""
    verbatim: bool = False
    """Whether a hook delivers the user's words. Then a tool's caller can bring none of its own."""
    options: JsonObject
    """What every message gets unless it says otherwise, under the wire names."""
    time_given: Omittable[float] = None
    """When the `referenceTime` of `options` was given."""
    last: Omittable[IntentResult] = None
    effective: Omittable[Snapshot] = None
    """The state now, where `done` and `dismiss` have made it differ from that of `last`."""
    carried: JsonObject
    done: Extra[str] = []
    dismiss: Extra[str] = []
    dismissed_messages: Extra[Unread] = []
    """These three wait for the next turn, which lists them as retired."""
    messages: Extra[HeldMessage] = []
    replies: Extra[Reply] = []
    set_aside: Extra[SetAside] = []
    serials: dict[str, int]
    """The last number given to an id with each prefix."""
    last_handoff: Omittable[str] = None
    calls: Extra[str] = []
    """Digests of the latest calls of `intent_record`, so that one is known when it comes again."""

    @property
    def baseline(self) -> Snapshot | None:
        """The last result's state. The next turn builds on it, and the ids of questions are its own until then."""
        return self.last and self.last.effective

    @property
    def state(self) -> Snapshot | None:
        """The same, less what has been completed or dismissed since."""
        return self.effective or self.baseline

    @property
    def unread(self) -> list[Unread]:
        """Every message that has not been applied, oldest first."""
        return [Unread(id=each.id, text=each.text) for each in self.messages]

    @property
    def facts(self) -> JsonObject:
        facts = self.carried.get("previousFacts")
        return facts if isinstance(facts, dict) else {}

    def as_text(
        self,
        name: str,
        agenda: Sequence[AgendaEntry] | None = None,
        *,
        whole_messages: bool = True,
        max_bytes: int = MAX_BYTES,
    ) -> str:
        """Only an instance can work out an agenda. Without one, the last turn's serves until the state changes."""
        if agenda is None:
            agenda = self.last.agenda if self.last and self.effective is None else []
        parts = self.revision, self.state, agenda, self.facts, self.unread
        return state_text(name, *parts, baseline=self.baseline, whole_messages=whole_messages, max_bytes=max_bytes)


def new_record(id: str) -> ConversationRecord:
    return ConversationRecord(format=FORMAT, version=2, id=id, revision=0, options={}, carried={}, serials={})


class DamagedError(Exception):
    """Its text names the place, and never holds the user's words."""


def read_record(saved: str | bytes, now: float) -> ConversationRecord:
    """Read any released version. Raises `DamagedError`."""
    try:
        text = saved.decode() if isinstance(saved, bytes) else saved
        data = read_json(text.removeprefix("\ufeff").encode())
        record = _validated(data, now)
    except ValidationError as error:
        raise DamagedError(shape_error(error, "INPUT_INVALID", "input").message) from None
    except UnicodeError:
        raise DamagedError("it is not UTF-8 text.") from None
    except ValueError as error:
        # Only the place is passed on: the cause may name a key, and the keys of a value can be the user's words.
        raise DamagedError(f"it is not JSON, or repeats a key, at {str(error).rpartition(' at ')[2]}.") from None
    if record.last and (fault := next(faults_in(record.last.effective), None)):
        raise DamagedError(f"last/effective{fault[0]} {fault[1]}.")
    if record.done and not {goal.id for goal in (record.last.walk() if record.last else ())}.issuperset(record.done):
        raise DamagedError("done names a goal that is not in the state.")
    if not all(each.id.removeprefix("m-").isdecimal() for each in record.messages):
        raise DamagedError("messages has an id that is not m- and a number.")
    return record


def _validated(data: Any, now: float) -> ConversationRecord:
    match data:
        case {"version": 1}:
            return _from_version_1(_Version1.model_validate(data, by_name=False), now)
        case {"version": int(version)} if version != 2:
            raise DamagedError(f"it has version {version}, and this release reads 1 and 2.")
        case _:
            return ConversationRecord.model_validate(data, by_name=False)


class _PendingOfVersion1(WireModel):
    request: Request
    replies: list[str]


class _Version1(WireModel):
    format: Literal["intent-runtime/conversation"]
    version: Literal[1]
    id: str
    defaults: JsonObject
    last: Omittable[IntentResult] = None
    carried: JsonObject
    done: list[str]
    replies: list[str]
    pending: list[_PendingOfVersion1]
    set_aside: list[SetAside]


def _from_version_1(old: _Version1, now: float) -> ConversationRecord:
    """Version 1 set a failed message aside and went on. It is now held as unread, unless it was sent again since."""
    said = old.carried.get("previousMessages")
    sent_again = [each.get("text") for each in said if isinstance(each, dict)] if isinstance(said, list) else []
    sent_again += [each.request.input for each in old.pending]
    failed = dict.fromkeys(
        each.input
        for each in old.set_aside
        if each.error.code not in ("REQUEST_ABORTED", "HOST_SUBMISSION_CONFLICT")
        if each.input.strip() and each.input not in sent_again
    )
    messages = [HeldMessage(id=f"m-{n}", state="unread", text=text, received=now) for n, text in enumerate(failed, 1)]
    replies: list[Reply] = []
    for each in old.pending:
        replies += [Reply(after=len(messages), text=text) for text in each.replies]
        options, text = each.request.model_dump(mode="json", exclude={"input"}), each.request.input
        messages.append(
            HeldMessage(id=f"m-{len(messages) + 1}", state="waiting", text=text, received=now, options=options)
        )
    try:
        effective = old.last.effective.without(old.done) if old.last and old.done else None
    except IntentError:
        raise DamagedError("done names a goal that is not in the state.") from None
    return new_record(old.id).model_copy(
        update={
            "options": old.defaults,
            "time_given": now,
            "last": old.last,
            "effective": effective,
            "carried": old.carried,
            "done": old.done,
            "messages": messages,
            "replies": [*replies, *(Reply(after=len(messages), text=text) for text in old.replies)],
            "set_aside": old.set_aside,
            "serials": {"m": len(messages)},
        }
    )
