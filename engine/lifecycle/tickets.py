"""A server's handoffs. Each is found by its ticket, from any session, process or replica of the same owner.

The store holds them and the handoff's table decides what happens to them. This module adds what only a server needs:
who may reach a handoff, how `previous` continues one, and when one that nobody uses is removed.
"""

import hmac
import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..contract.errors import IntentError, error_at
from ..contract.request import Request, check_from_tool
from ..contract.store import Key, Store, Write
from . import errors
from .carry import carry, continued
from .conversation_store import StoredConversation
from .handoff import Handoff, HandoffRecord
from .intent import Intent
from .machine import Clock, Transition, tell
from .memory_store import MemoryStore, may_block
from .quota import Charge, Party, Quota, Standing
from .sessions import SessionLimits
from .submission import Base, TurnLink
from .turns import ConversationBase, kept_options, moved_on

# A connected client's handoffs are renewed by the sweep. This outlasts a laptop's sleep, in which none runs.
_CONNECTED_TTL = 7 * 24 * 3600
_MAX_TURNS_FOLLOWED = 64

_log = logging.getLogger("intent_runtime")


@dataclass(frozen=True, slots=True)
class Access:
    """Who is calling, as the transport found out."""

    owner: str
    party: Party
    instances: Mapping[str, Intent]
    """Those that it may use. Whatever belongs to another instance does not exist for it."""
    personal: bool = False
    """Whether the owner is one known user, so that a name which it chooses is safe from a stranger's guess."""
    session_id: str | None = None


def read_from_tool(intent: Intent, arguments: Mapping[str, object]) -> Request:
    """Read a request whose caller may be the model, and so may not do all that the application may."""
    request = intent.read(arguments)
    check_from_tool(arguments, request.baseline)
    return request


class Tickets:
    def __init__(
        self,
        instances: Mapping[str, Intent],
        store: Store | None,
        limits: SessionLimits,
        clock: Clock,
        conversation_ttl: float,
    ) -> None:
        self.store = store or MemoryStore(max_bytes=math.inf, clock=clock)
        self.blocks = may_block(self.store)
        self.quota = Quota(limits)
        self.clock = clock
        self.conversation_ttl = conversation_ttl
        self.idle_seconds = limits.ttl_seconds
        self.is_private = store is None
        """Whether the server was given no store, so that it keeps only handoffs, and only while it runs."""
        self.instances = instances
        self.stopping = False
        """Set before the server cancels its calls, so that their messages are held and not taken as cancelled."""

    def prepare(
        self, access: Access, instance: str, arguments: Mapping[str, object], previous: str | None = None
    ) -> Handoff:
        """Open a handoff for a request given under its wire names, on top of `previous` if there is one."""
        intent = access.instances[instance]
        if previous is None:
            request = read_from_tool(intent, arguments)
            return self.issue(access, instance, lambda: (request, None, Base()))
        if arguments.get("baseline") is not None:
            raise error_at("INPUT_INVALID", "input", "/previous", "stands in place of baseline; give only one of them")

        def begin() -> tuple[Request, str, Base]:
            base = _PreviousTurn(self, Key("handoff", access.owner, previous))
            return read_from_tool(intent, base.continued(instance, intent, arguments)), previous, base

        return self.issue(access, instance, begin)

    def issue(
        self, access: Access, instance: str, begin: Callable[[], tuple[Request, TurnLink | str | None, Base]]
    ) -> Handoff:
        """Store a new handoff together with what `begin` did to its base, which is a conversation or `previous`."""
        intent = access.instances[instance]
        if self.quota.is_full(access.party) and not access.party.pooled:
            # Some may have run out of time, or have been finished by another replica.
            self._review(each for each in self.quota.charges(access.party) if each.standing == "open")
        while True:
            request, on, base = begin()
            link, previous = (on, None) if isinstance(on, TurnLink) else (None, on)
            record = HandoffRecord.new(request, intent.clock()).changed(
                instance=instance,
                session_id=link.id if link else access.session_id,
                previous=previous,
                conversation=link,
            )
            key, now = Key("handoff", access.owner, record.life.id), self.clock()
            keeper = _StoreKeeper(self, key)
            older = key._replace(name=previous) if previous else None
            charge = Charge(key, access.party, older, used=now, due=now, held=access.party.connected)
            self._remove(self.quota.admit(charge, len(record.request)))
            handoff = intent.handle(record, keeper)
            step = handoff.transition(request=request)
            try:
                stored = keeper.commit(record, record, base.follow(step), base)
            except IntentError:
                self.quota.forget(key)
                raise
            if stored:
                charge.due = min(charge.due, now + (intent.config.timeout_ms / 1000 or math.inf))
                tell(intent.observers, [*base.steps, step])
                return handoff
            self.quota.forget(key)

    def find(self, access: Access, request_id: str, token: str | None = None) -> Handoff:
        """The caller's handoff with that id. With a `token`, it must be that handoff's."""
        keeper = _StoreKeeper(self, Key("handoff", access.owner, request_id))
        record = keeper.load()
        if record.instance not in access.instances or (not record.is_open and keeper.is_idle(record)):
            raise errors.not_found()
        if token is not None and not hmac.compare_digest(token.encode(errors="surrogatepass"), record.token.encode()):
            raise errors.conflict("submissionToken is not this handoff's. Copy it from the task, unchanged.")
        return access.instances[record.instance].handle(record, keeper)

    def size_of(self, access: Access, request_id: str) -> int:
        """About how many bytes a step on this handoff reads. 0 for one that another process stored."""
        charge = self.quota.find(Key("handoff", access.owner, request_id))
        return charge.size if charge else 0

    def conversation_size(self, access: Access, name: str) -> int:
        """The same for a conversation. 0 where finding out would itself wait for the store."""
        found = None if self.blocks else self.store.get(Key("conversation", access.owner, name))
        return len(found.data) if found else 0

    def sweep(self) -> None:
        """End whatever has run out of time. Call it now and then, so that memory is freed with no request coming."""
        now = self.clock()
        self._review(each for each in self.quota.charges() if each.due <= now)

    def release(self, party: Party) -> None:
        """A connected client has left. Its handoffs stay, and their idle time starts now. It does not use the store."""
        for charge in self.quota.charges(party):
            charge.held, charge.used = False, self.clock()

    def stop(self) -> None:
        """The server stops. With no store its handoffs end here; with one, another process can finish them."""
        self.stopping, charges = True, self.quota.charges()
        for charge in (each for each in charges if each.party.connected and not self.is_private):
            charge.held = False
            with suppress(IntentError):
                self._renew(charge)
        for charge in charges if self.is_private else ():
            self.quota.forget(charge.key)
            self._end(charge, "close", errors.cancelled())

    # What the keeper and the base call.

    def write(self, key: Key, version: str | None, record: HandoffRecord) -> Write:
        """The write that stores a record, as just used.

        The store keeps it past the idle limit, so that the sweep can expire it and tell the observers.
        """
        charge = self.quota.find(key)
        ttl = math.inf if self.is_private else _CONNECTED_TTL if charge and charge.held else 2 * self.idle_seconds + 60
        return Write(key, version, record.changed(used=self.clock()).encode(), ttl)

    def is_idle(self, key: Key, record: HandoffRecord) -> bool:
        charge = self.quota.find(key)
        used = max(record.used, charge.used) if charge else record.used
        return not (charge and charge.held) and self.clock() - used >= self.idle_seconds

    def count(self, key: Key, record: HandoffRecord) -> None:
        """Tell the quota of a record that was just used, and remove what it then has no room for."""
        if charge := self.quota.find(key):
            charge.used = self.clock()
            charge.due = charge.used + self._patience(charge.party)
        self._remove(self.quota.update(key, len(record.request) + len(record.outcome), _standing(record)))

    def conversation_base(self, owner: str, record: HandoffRecord, link: TurnLink) -> Base:
        intent = self.instances[record.instance]
        stored = StoredConversation(self.store, owner, link.name, ttl=self.conversation_ttl, clock=intent.clock)
        return ConversationBase(stored, link)

    def _patience(self, party: Party) -> float:
        return self.idle_seconds / 2 if party.connected else self.idle_seconds

    def _review(self, charges: Iterable[Charge]) -> None:
        for charge in charges:
            try:
                self._review_one(charge)
            except IntentError as error:
                if error.retryable:
                    raise
                self.quota.forget(charge.key)

    def _review_one(self, charge: Charge) -> None:
        keeper = _StoreKeeper(self, charge.key)
        record = keeper.load()
        was_idle = keeper.is_idle(record)
        handoff = self.instances[record.instance].handle(record, keeper)
        handoff.fire("sweep")
        if was_idle and not handoff.record.is_open:
            self.quota.forget(charge.key)
            self.store.delete(charge.key)
        elif charge.standing != _standing(handoff.record):
            # Another replica has taken a step.
            self.count(charge.key, handoff.record)
        elif charge.due <= self.clock():
            charge.due = self._renew(charge) if charge.held else max(record.used, charge.used) + self.idle_seconds

    def _renew(self, charge: Charge) -> float:
        """Start a record's idle time again, and say when to look at it next.

        A lost compare-and-set is ignored, since the write that won has renewed the record.
        """
        if found := self.store.get(charge.key):
            self.store.compare_and_set([self.write(charge.key, found.version, HandoffRecord.decode(found.data))])
        return self.clock() + self._patience(charge.party)

    def _remove(self, charges: Iterable[Charge]) -> None:
        for charge in charges:
            self._end(charge, "evict", errors.not_found())

    def _end(self, charge: Charge, trigger: str, error: IntentError) -> None:
        """Remove a handoff that the quota no longer counts. If the store fails, it expires there."""
        try:
            if charge.standing == "open":
                keeper = _StoreKeeper(self, charge.key)
                record = keeper.load()
                # If another replica has finished it, it may be a conversation's latest turn.
                if not self.instances[record.instance].handle(record, keeper).fire(trigger, error=error):
                    return
            self.store.delete(charge.key)
        except IntentError as fault:
            _log.debug("A handoff could not be removed: %s", fault)


def _standing(record: HandoffRecord) -> Standing:
    if record.is_open:
        return "open"
    return "latest" if record.accepted_digest and not (record.newer or record.conversation) else "spare"


class _StoreKeeper:
    """Keeps one handoff's record in the store. It serves one call, so it need not be shared between threads."""

    def __init__(self, tickets: Tickets, key: Key) -> None:
        self._tickets = tickets
        self._key = key
        self._version: str | None = None

    def load(self) -> HandoffRecord:
        if (found := _get(self._tickets.store, self._key)) is None:
            raise errors.not_found()
        record, self._version = found
        return record

    def base_of(self, record: HandoffRecord) -> Base:
        if record.conversation:
            return self._tickets.conversation_base(self._key.owner, record, record.conversation)
        return _PreviousTurn(self._tickets, self._key._replace(name=record.previous)) if record.previous else Base()

    def is_idle(self, record: HandoffRecord) -> bool:
        return self._tickets.is_idle(self._key, record)

    def commit(self, old: HandoffRecord, new: HandoffRecord, writes: Sequence[Write], base: Base) -> bool:
        tickets = self._tickets
        if not tickets.store.compare_and_set([tickets.write(self._key, self._version, new), *writes]):
            return False
        if isinstance(base, _PreviousTurn) and writes and base.record:
            tickets.count(base.key, base.record)
        tickets.count(self._key, new)
        return True


class _PreviousTurn(Base):
    """The accepted handoff that `previous` names. It can be continued once."""

    def __init__(self, tickets: Tickets, key: Key) -> None:
        self._tickets = tickets
        self.key = key
        self.record, self._version = _get(tickets.store, key) or (None, None)
        self.current = self.record is not None and self.record.newer is None
        self.newer_id = self.record and self.record.newer

    def continued(self, instance: str, intent: Intent, arguments: Mapping[str, object]) -> dict[str, object]:
        """The arguments of the next turn, with the state, the carried context and the options that still hold."""
        record = self.record
        ours = record and record.instance == instance and not self._tickets.is_idle(self.key, record)
        if not (record and ours and (result := record.read_result())):
            raise errors.not_found("previous")
        if record.conversation:
            cause = "is a turn of a named conversation; give its name as `conversation` instead"
            raise error_at("INPUT_INVALID", "input", "/previous", cause)
        if record.newer:
            raise errors.superseded(self._newest(record.newer))
        request = record.read_request()
        kept = moved_on(kept_options(request), intent.clock() - record.life.born)
        given = {key: part for key, part in arguments.items() if part is not None}
        return continued(kept | given, result.effective, carry(request, result), intent.config.limits)

    def follow(self, step: Transition, *, reported: bool = True) -> list[Write]:
        """Any use of the newer turn renews this one, which it cannot do without."""
        if not (self.current and self.record):
            return []
        if step.result:
            self.record = self.record.changed(newer=step.subject.id)
        return [self._tickets.write(self.key, self._version, self.record)]

    def _newest(self, request_id: str) -> str:
        for _ in range(_MAX_TURNS_FOLLOWED):
            found = _get(self._tickets.store, self.key._replace(name=request_id))
            if not (found and found[0].newer):
                break
            request_id = found[0].newer
        return request_id


def _get(store: Store, key: Key) -> tuple[HandoffRecord, str] | None:
    # A ticket is plain ASCII. Anything else is a model's slip, which the store need not see.
    found = store.get(key) if key.name.isascii() and len(key.name) <= 64 else None
    return found and (HandoffRecord.decode(found.data), found.version)
