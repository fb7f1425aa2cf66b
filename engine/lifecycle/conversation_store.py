"""Conversations in a store: loading one, committing a change to it, and reading or erasing an owner's.

Nothing here needs an `Intent`, so a hook or an operator's command can use it with no configuration.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from ..contract.config import Limits
from ..contract.errors import IntentError, error_at
from ..contract.ids import random_id
from ..contract.plain import without_surrogates
from ..contract.store import LOCAL_USER, Entry, Key, Store, Write
from . import errors
from .conversation_record import ConversationRecord, DamagedError, new_record, read_record
from .handoff import HandoffRecord
from .machine import Clock, OnTransition, tell
from .memory_store import may_block
from .messages import Revision, shortened

_T = TypeVar("_T")

RETENTION_SECONDS = 30 * 24 * 3600
MAX_NAME_LENGTH = 200


def check_store(store: object) -> Store:
    if not isinstance(store, Store):
        cause = 'should be a Store, such as intent_runtime.adapters.open_store("sqlite:PATH")'
        raise error_at("CONFIG_INVALID", "config", "/store", cause)
    return store


def check_name(name: object) -> str:
    if not (isinstance(name, str) and name.strip() and len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise error_at(
            "INPUT_INVALID", "input", "/conversation", f"should be 1 to {MAX_NAME_LENGTH} printable characters"
        )
    return name


class StoredConversation:
    """One conversation's place in a store. It holds no state of its own, so any number of them may share a name."""

    def __init__(
        self,
        store: Store,
        owner: str,
        name: str,
        *,
        ttl: float = RETENTION_SECONDS,
        clock: Clock = time.time,
        observers: Sequence[OnTransition] = (),
    ) -> None:
        self.key = Key("conversation", owner, name)
        self.blocks = may_block(store)
        self._store = store
        self._ttl = ttl
        self._clock = clock
        self._observers = observers
        self._unborn: ConversationRecord | None = None
        self._last_read: tuple[bytes, ConversationRecord] | None = None

    @property
    def size(self) -> int:
        """The record's bytes when it was last loaded."""
        return len(self._last_read[0]) if self._last_read else 0

    def load(self) -> Revision:
        """The conversation as it is now. One that the store lacks is empty, and exists once something is committed."""
        if (found := self._store.get(self.key)) is None:
            self._unborn = self._unborn or new_record(random_id("v"))
            return Revision(self._unborn, None, self._clock)
        self._unborn = None
        # A turn loads the record several times, and decoding it is most of the cost.
        if (last := self._last_read) is None or last[0] != found.data:
            try:
                last = self._last_read = found.data, read_record(found.data, self._clock())
            except DamagedError as cause:
                raise errors.unreadable("conversation", str(cause)) from None
        return Revision(last[1], found.version, self._clock)

    def update(self, change: Callable[[Revision], _T]) -> _T:
        """Apply `change` and commit it. If another step came first, `change` runs again on the newer record."""
        while True:
            revision = self.load()
            answer = change(revision)
            if self.commit(self.writes(revision)):
                tell(self._observers, revision.steps)
                return answer

    def writes(self, revision: Revision) -> list[Write]:
        if revision.record is revision.loaded:
            return []
        data = revision.record.to_json().encode()
        # A new result also goes to the caller, who may change it, so a record that has one must be decoded afresh.
        if revision.record.last is revision.loaded.last:
            self._last_read = data, revision.record
        return [Write(self.key, revision.version, data, self._ttl)]

    def commit(self, writes: Sequence[Write]) -> bool:
        return not writes or self._store.compare_and_set(writes)


class Conversations:
    """One owner's named conversations. The default owner is the local user, as on stdio."""

    def __init__(self, store: Store, owner: str = LOCAL_USER, *, ttl: float = RETENTION_SECONDS) -> None:
        self._store = store
        self._owner = owner
        self._ttl = ttl

    def list(self) -> Sequence[Entry]:
        """The one written last comes first. An entry's `key.name` is the conversation's name."""
        return self._store.entries("conversation", self._owner)

    def read(self, name: str) -> ConversationRecord | None:
        """All that is stored under a name, or None. Its `to_json()` is what `Conversation.load` takes."""
        revision = StoredConversation(self._store, self._owner, check_name(name)).load()
        return None if revision.version is None else revision.record

    def hear(self, name: str, text: str) -> ConversationRecord:
        """Hold the user's exact words as unread. From then on, the conversation's tools read no other words."""

        def hold(revision: Revision) -> ConversationRecord:
            if not revision.record.verbatim:
                # What a tool's caller left here is not known to be the user's, and neither is a turn that it has begun.
                revision.fire_all((each.id for each in revision.record.messages), "dismiss")
                revision.change(verbatim=True, revision=revision.record.revision + (revision.version is not None))
            if text.strip():
                revision.fire(
                    revision.receive(shortened(without_surrogates(text), Limits().max_input_bytes)).id, "hold"
                )
            return revision.record

        return StoredConversation(self._store, self._owner, check_name(name), ttl=self._ttl).update(hold)

    def forget(self, name: str) -> bool:
        """Erase a conversation, with the handoffs that hold its text. Says whether there was one."""
        key = Key("conversation", self._owner, check_name(name))
        for entry in self._store.entries("handoff", self._owner):
            # A handoff that cannot be read cannot be told apart, and soon expires.
            with suppress(IntentError):
                found = self._store.get(entry.key)
                if found and (link := HandoffRecord.decode(found.data).conversation) and link.name == name:
                    self._store.delete(entry.key)
        return self._store.delete(key)

    def forget_all(self) -> int:
        """Erase all that the store holds for this owner. Returns the number of conversations."""
        for entry in self._store.entries("handoff", self._owner):
            self._store.delete(entry.key)
        return sum(self._store.delete(entry.key) for entry in self.list())
