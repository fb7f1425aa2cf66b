"""How a turn reads a conversation, and what its acceptance does to it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import cast

from pydantic.alias_generators import to_snake

from ..contract.ids import NewId
from ..contract.request import Request
from ..contract.result import IntentResult, Unread, labelled_questions
from ..contract.retirement import dismissible, retire
from ..contract.snapshot import Snapshot
from ..contract.store import Write
from ..contract.wire import JsonObject
from ..recognition.recognizer import Recognizer
from . import errors
from .carry import carry, continued, with_messages
from .conversation_record import ConversationRecord, HeldMessage
from .conversation_store import StoredConversation
from .intent import Intent
from .machine import Transition
from .messages import Revision
from .submission import Base, TurnLink

MAX_CALLS = 8
KEPT_OPTIONS = ("fields", "output", "referenceTime")
"""Once given, these hold for the later turns too."""


def kept_options(request: Request) -> JsonObject:
    return request.model_dump(mode="json", include={to_snake(key) for key in KEPT_OPTIONS})


def moved_on(options: JsonObject, seconds: float) -> JsonObject:
    """`options` that many seconds after their `referenceTime` was given. Its offset stays."""
    if not isinstance(given := options.get("referenceTime"), str) or round(seconds) <= 0:
        return options
    try:
        later = datetime.fromisoformat(given) + timedelta(seconds=round(seconds))
    except (ValueError, OverflowError):
        return options  # Reading the request says what is wrong with it.
    return options | {"referenceTime": later.isoformat()}


def options_at(intent: Intent, record: ConversationRecord, time: float) -> JsonObject:
    """The options of a message that was received at `time` and brought none."""
    everything: JsonObject = {"fields": "all"} if intent.recognizer.compiled.fields else {}
    return everything | moved_on(record.options, time - (record.time_given or time))


def read_turn(
    intent: Intent, name: str, record: ConversationRecord, messages: Sequence[HeldMessage], given: Mapping[str, object]
) -> tuple[TurnLink, Request]:
    """The request that reads `messages`, with the `given` options, on top of the conversation."""
    newest = messages[-1]
    replies = [each.text for each in record.replies if each.after < newest.number]
    arguments = continued(
        {**options_at(intent, record, newest.received), **given, "input": "\n\n".join(each.text for each in messages)},
        record.baseline,
        with_messages(record.carried, "assistant", replies),
        intent.config.limits,
    )
    dismissed = [*record.dismiss, *(each.id for each in record.dismissed_messages)]
    request = intent.read(
        arguments
        | {
            "done": _joined(record.done, given.get("done")),
            "dismiss": _joined(dismissed, given.get("dismiss")),
            "unread": [*record.dismissed_messages, *_unread_for(record, messages)] or None,
        }
    )
    ids, kept = [each.id for each in messages], [key for key in KEPT_OPTIONS if key in given]
    return TurnLink(name=name, id=record.id, revision=record.revision, messages=ids, given=kept), request


def _joined(earlier: list[str], given: object) -> object:
    """The caller's own ids come first, so that an error names the index that the caller knows."""
    if not isinstance(given, list | tuple):
        return (earlier or None) if given is None else given
    own = cast(Sequence[object], given)
    return [*own, *(each for each in earlier if each not in own)]


def _unread_for(record: ConversationRecord, own: Sequence[HeldMessage]) -> list[Unread]:
    """What stays unread if this turn is accepted: all but its own messages, their earlier copies and later turns'."""
    ids, newest = {each.id for each in own}, own[-1]
    return [
        Unread(id=each.id, text=each.excerpt or each.text)
        for each in record.messages
        if each.id not in ids
        if (each.text != newest.text if each.number < newest.number else each.state != "received")
    ]


class ConversationBase(Base):
    """A conversation, as loaded for one step of a turn."""

    def __init__(self, stored: StoredConversation, link: TurnLink, revision: Revision | None = None) -> None:
        self._stored, self._link = stored, link
        self._revision = revision or stored.load()
        record = self._revision.record
        self._messages = [each for each in record.messages if each.id in link.messages and record.id == link.id]
        self.current = record.revision == link.revision and len(self._messages) == len(link.messages)
        self.newer_id = None if self.current else record.last_handoff
        self._serials = dict(record.serials)
        self.new_id: NewId | None = self._serial_id if link.name else None

    def _serial_id(self, prefix: str) -> str:
        """A named conversation's ids are short, since a model reads and writes them on every turn."""
        self._serials[prefix] = self._serials.get(prefix, 0) + 1
        return f"{prefix}-{self._serials[prefix]}"

    def refresh(self, request: Request) -> Request:
        record = self._revision.record
        dismissed = [each for each in request.unread if each.id in (request.dismiss or ())]
        held = [each for each in _unread_for(record, self._messages) if each.id not in (request.dismiss or ())]
        return request.model_copy(update={"unread": [*dismissed, *held]})

    def conclude(self, recognizer: Recognizer, request: Request, result: IntentResult) -> IntentResult:
        """What was completed or dismissed while the turn ran leaves now, so no finished goal comes out as ready.

        It cannot leave before the edits, since the model has seen it and may have added a rule to it.
        """
        record = self._revision.record
        done, dismiss = [each for each in record.done if result.find(each)], _still_to_dismiss(record, request, result)
        if not (done or dismiss):
            return result
        state, retired, _ = retire(result.effective, done, dismiss)
        assert state is not None
        update = {
            "effective": state,
            "agenda": recognizer.agenda(state, request.fields, result.unread, request.input),
            "turn": result.turn.model_copy(update={"retired": [*result.turn.retired, *retired]}),
        }
        return recognizer.compiled.conceal(result.model_copy(update=update))

    def follow(self, step: Transition, *, reported: bool = True) -> list[Write]:
        if step.request and step.result:
            self._advance(step.request, step.result, step.subject.id if step.machine == "handoff" else None)
        elif step.source != step.target:
            trigger = "conflict" if step.event == "supersede" and reported else "fail"
            self._revision.fire_all((each.id for each in self._messages), trigger, step.error)
        self.steps = self._revision.steps
        return self._stored.writes(self._revision)

    def commit(self, writes: Sequence[Write]) -> bool:
        return self._stored.commit(writes)

    def _advance(self, request: Request, result: IntentResult, handoff_id: str | None) -> None:
        revision, newest = self._revision, self._messages[-1]
        revision.fire_all((each.id for each in self._messages), "apply")
        for each in revision.record.messages:
            revision.fire(each.id, "overtake", errors.superseded(None), than=newest.number)
        for each in result.turn.retired:
            if each.kind == "message":
                revision.fire(each.id, "dismiss" if each.id in (request.dismiss or ()) else "answer")
        record = revision.record
        kept = {key: part for key, part in kept_options(request).items() if key in self._link.given}
        revision.change(
            revision=record.revision + 1,
            last=result,
            carried=carry(request, result),
            options=record.options | kept,
            time_given=newest.received if "referenceTime" in kept else record.time_given,
            replies=[each for each in record.replies if each.after >= newest.number],
            serials=self._serials,
            last_handoff=None if self._link.name else handoff_id,
            effective=None,
            done=[],
            dismiss=[],
            dismissed_messages=[each for each in record.dismissed_messages if each.id not in (request.dismiss or ())],
        )


class OneCallBase(ConversationBase):
    """For a turn that is prepared and submitted in one call. Unless it is accepted, it leaves no trace."""

    def __init__(self, stored: StoredConversation, link: TurnLink, text: str, instance: str, call: str) -> None:
        revision = stored.load()
        if not revision.record.verbatim:
            link = link.model_copy(update={"messages": [revision.receive(text).id]})
        revision.change(instance=instance, calls=[*revision.record.calls, call][-MAX_CALLS:])
        super().__init__(stored, link, revision)

    def follow(self, step: Transition, *, reported: bool = True) -> list[Write]:
        return super().follow(step) if step.result else []


def _still_to_dismiss(record: ConversationRecord, request: Request, result: IntentResult) -> list[str]:
    late = [each for each in record.dismiss if each not in (request.dismiss or ())]
    if not (late and record.baseline):
        return []
    # A question's id is its position, which the turn may have changed.
    before, now = labelled_questions(record.baseline), labelled_questions(result.effective)
    asked = {before[each] for each in late if each in before}
    standing = set(dismissible(result.effective, {each for each in record.done if result.find(each)})) - now.keys()
    return [*(each for each in late if each in standing), *(label for label, text in now.items() if text in asked)]


def state_after_retiring(record: ConversationRecord) -> Snapshot | None:
    if not (record.last and (record.done or record.dismiss)):
        return None
    return retire(record.last.effective, record.done, record.dismiss).state
