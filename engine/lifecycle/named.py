"""Named conversations as a server's callers reach them. Such a caller may be the model, so it is trusted less.

A name belongs to an owner. Where the owner is not one known user, a chosen name would be open to whoever guesses it, so
the server mints a secret one. And where a hook delivers the user's words, a caller cannot bring words of its own.
"""

import hashlib
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from ..contract.errors import ErrorDetails, IntentError, error_at
from ..contract.ids import secret_id
from ..contract.request import Request, check_from_tool
from ..contract.result import IntentResult
from ..contract.store import Write
from ..recognition.reading import candidate_text
from ..rules.clauses import pasted_spans, says_once
from . import errors
from .conversation import Conversation, read_ids
from .conversation_record import ConversationRecord, HeldMessage
from .conversation_store import StoredConversation, check_name
from .handoff import Handoff
from .machine import Transition
from .messages import Revision, shortened
from .submission import Base, TurnLink
from .threads import rough_size
from .tickets import Access, Tickets
from .turns import MAX_CALLS, OneCallBase, read_turn

NEW = "new"
"""The name that asks the server to mint one."""
MAX_LISTED = 20

_MAX_NAMES_IN_MESSAGE = 400


def choose_instance(access: Access, name: str | None) -> str:
    if name is None and len(access.instances) == 1:
        (name,) = access.instances
    if name is not None and name in access.instances:
        return name
    problem = "is missing" if name is None else "is not known"
    choices = ", ".join(access.instances)[:_MAX_NAMES_IN_MESSAGE]
    raise error_at("INPUT_INVALID", "input", "/instance", f"{problem}; give one of: {choices}")


def recent(tickets: Tickets, access: Access) -> list[tuple[str, float, ConversationRecord]]:
    """The caller's latest conversations, each with its name and the time of its last change."""
    if not access.personal:
        cause = "is missing. This server does not know who is calling, so it lists no conversations"
        raise error_at("INPUT_INVALID", "input", "/conversation", cause)
    found: list[tuple[str, float, ConversationRecord]] = []
    for entry in tickets.store.entries("conversation", access.owner)[:MAX_LISTED]:
        try:
            record = StoredConversation(tickets.store, access.owner, entry.key.name).load().record
        except IntentError as error:
            if error.retryable:
                raise
            continue  # One damaged record must not hide the others. Asking for it by name gives its error.
        if record.instance is None or record.instance in access.instances:
            found.append((entry.key.name, entry.written, record))
    return found


class NamedConversation:
    """One conversation, for the length of one call."""

    def __init__(self, tickets: Tickets, access: Access, name: str, instance: str | None, *, create: bool) -> None:
        if tickets.is_private:
            cause = "needs a store, and this server has none. Use previous or baseline, or start it with --store"
            raise error_at("INPUT_INVALID", "input", "/conversation", cause)
        minted = name == NEW
        self.name = secret_id("v") if minted else check_name(name)
        found = StoredConversation(tickets.store, access.owner, self.name).load()
        self.record = found.record
        """As it was when the call began."""
        self.exists = found.version is not None
        bound = self.record.instance
        # A hook goes on storing prompts and enforcing rules, so its conversation must outlive its instance's name.
        if self.record.verbatim and bound not in tickets.instances:
            bound = None
        if bound and bound not in tickets.instances:
            cause = f"belongs to the instance {bound}, which this server lacks. Configure one of that name to go on"
            raise error_at("INPUT_INVALID", "input", "/conversation", cause)
        if not (self.exists or (create and (minted or access.personal))) or (bound and bound not in access.instances):
            raise errors.not_found("conversation")
        self.instance = choose_instance(access, instance or bound)
        if bound and bound != self.instance:
            raise error_at("INPUT_INVALID", "input", "/instance", f"is not this conversation's, which is {bound}")
        self.intent = access.instances[self.instance]
        self.chat = Conversation.open(
            self.intent, tickets.store, self.name, owner=access.owner, ttl=tickets.conversation_ttl
        )
        self.chat.is_stopping = lambda: tickets.stopping
        self._tickets, self._access = tickets, access

    def prepare(self, arguments: Mapping[str, object]) -> Handoff:
        def begin() -> tuple[Request, TurnLink, Base]:
            revision = self.chat.stored.load()
            link, request = self._begin(arguments, revision)
            return request, link, _Received(self.chat.stored, revision)

        with self._holding_if_unreadable(arguments):
            return self._tickets.issue(self._access, self.instance, begin)

    async def parse(self, arguments: Mapping[str, object]) -> IntentResult:
        def receive(revision: Revision) -> list[HeldMessage]:
            # A trial on a copy refuses a caller's slip before anything is stored.
            self._begin(arguments, Revision(revision.record, revision.version, revision.clock))
            revision.change(instance=self.instance)
            if not revision.record.verbatim:
                return [revision.receive(*self.chat.read_alone(arguments))]
            _, given = self.chat.read_alone({**arguments, "input": "-"})
            return [each.model_copy(update={"options": given}) for each in self._heard(revision.record, None)]

        def store() -> list[HeldMessage]:
            with self._holding_if_unreadable(arguments):
                return self.chat.stored.update(receive)

        return await self.chat.parse(store, rough_size(arguments), self._access.party)

    def record_turn(self, arguments: Mapping[str, object], candidate: Any, revision: int | None) -> None:
        """Prepare and accept in one call, or with no candidate apply `done` alone. Only success changes anything."""
        text = None if candidate is None else candidate_text(candidate)
        call = hashlib.sha256(ascii((revision, sorted(arguments.items()), text)).encode()).hexdigest()[:24]
        try:
            if text is None:
                self.chat.stored.update(partial(self._retire, arguments, revision, call))
            else:
                self._submit(arguments, text, revision, call)
        except IntentError as error:
            is_replay = revision is not None and error.code == "HOST_SUBMISSION_CONFLICT"
            if not (is_replay and call in self.chat.record.calls):
                raise

    @contextmanager
    def _holding_if_unreadable(self, arguments: Mapping[str, object]) -> Generator[None]:
        try:
            yield
        except IntentError as error:
            if self.exists and not self.record.verbatim:
                self.chat.hold_if_unreadable(arguments, error)
            raise

    def _submit(self, arguments: Mapping[str, object], text: str, number: int | None, call: str) -> None:
        revision = self.chat.stored.load()
        _require_revision(revision.record, number)
        link, request = self._begin(arguments, revision)
        base = partial(OneCallBase, self.chat.stored, link, request.input, self.instance, call)
        handoff = self.intent.hand_off(request, base, link.id)
        try:
            handoff.accept(text)
        except IntentError:
            handoff.cancel()
            raise

    def _retire(self, arguments: Mapping[str, object], number: int | None, call: str, revision: Revision) -> None:
        record = revision.record
        if arguments.get("input") is not None or not (arguments.get("done") or arguments.get("dismiss")):
            raise error_at("INPUT_INVALID", "input", "/candidate", "is missing; only `done` needs none")
        _require_revision(record, number)
        _check_verbatim(record, arguments)
        check_from_tool(arguments, record.baseline)
        self.chat.retire(revision, *(read_ids(key, arguments.get(key) or []) for key in ("done", "dismiss")))
        revision.change(revision=record.revision + 1, instance=self.instance, calls=[*record.calls, call][-MAX_CALLS:])

    def _begin(self, arguments: Mapping[str, object], revision: Revision) -> tuple[TurnLink, Request]:
        if revision.record.instance != self.instance:
            revision.change(instance=self.instance)
        if revision.record.verbatim:
            _check_verbatim(revision.record, arguments)
            _, given = self.chat.read_alone({**arguments, "input": "-"})
            heard = self._heard(revision.record, arguments.get("input"))
            link, request = read_turn(self.intent, self.name, revision.record, heard, given)
        else:
            link, request = self.chat.begin(arguments, revision)
        check_from_tool(arguments, request.baseline)
        return link, request

    def _heard(self, record: ConversationRecord, given: object) -> list[HeldMessage]:
        """The unread messages that the next turn reads: the oldest, as many as fit one input.

        They are read whole and in order. A part could say the opposite, and an old permission read late could lift a
        newer prohibition.
        """
        unread = [each for each in record.messages if each.state == "unread"]
        sent = [*(each.text for each in unread), "\n\n".join(each.text for each in unread)]
        if not unread:
            cause = "is not needed: every message of the user's has been recorded. To finish goals, give `done` alone"
            raise error_at("INPUT_INVALID", "input", "/input", cause)
        if given is not None and str(given).split() not in [each.split() for each in sent]:
            cause = "is not a message that the user sent. Leave it out: this conversation has the user's exact words"
            raise error_at("INPUT_INVALID", "input", "/input", cause)
        room = self.intent.config.limits.max_input_bytes
        heard = [unread[0].model_copy(update={"text": shortened(unread[0].text, room)})]
        for each in unread[1:]:
            room -= len(heard[-1].text.encode()) + 2
            # A permission for one time ends with the next message, so the two cannot share a turn.
            if len(each.text.encode()) > room or _ends_pasted(heard[-1].text) or says_once(heard[-1].text):
                break
            heard.append(each)
        return heard


class _Received(Base):
    """A conversation that has received a message, which is stored together with its new handoff."""

    def __init__(self, stored: StoredConversation, revision: Revision) -> None:
        self._writes = stored.writes(revision)
        self.steps = revision.steps

    def follow(self, step: Transition, *, reported: bool = True) -> list[Write]:
        return self._writes


def _ends_pasted(text: str) -> bool:
    """Whether a code fence is left open, which would make the next message look pasted and hide its rules."""
    return any(end > len(text) + 2 for _, end in pasted_spans(f"{text}\n\nnext"))


def _require_revision(record: ConversationRecord, number: int | None) -> None:
    if number is not None and number != record.revision:
        message = f"The conversation is at revision {record.revision}, not {number}. Read its state, then record again."
        raise IntentError("HOST_SUBMISSION_CONFLICT", message, "transport", ErrorDetails(path="/revision"))


def _check_verbatim(record: ConversationRecord, arguments: Mapping[str, object]) -> None:
    """Where the user's words come from a hook, a caller can neither drop them nor invent a past."""
    if not record.verbatim:
        return
    held = {each.id for each in record.messages}
    for index, each in enumerate(read_ids("dismiss", arguments.get("dismiss") or [])):
        if each in held:
            raise error_at(
                "INPUT_INVALID", "input", f"/dismiss/{index}", "is a message of the user's; record it instead"
            )
    context = arguments.get("context")
    keys = cast(Mapping[object, object], context) if isinstance(context, Mapping) else ()
    if any(str(key).startswith("previous") for key in keys):
        raise error_at(
            "INPUT_INVALID", "input", "/context", "has a `previous` key, which the conversation keeps itself"
        )
