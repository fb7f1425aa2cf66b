"""What the engine asks of a store: bytes under a key, changed only by compare-and-set.

A store knows nothing of what it holds. Every rule about handoffs and conversations is the engine's, so memory, SQLite
and Redis behave alike. This module imports only the standard library, so that a hook can start quickly.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, runtime_checkable

Kind = Literal["handoff", "conversation", "reminder"]
"""A reminder is empty. A hook leaves one for a later hook, where a client takes no context from the first."""

NOBODY = ""
"""The owner of what a remote caller stores when nothing says who it is. Only a secret name protects that."""
RESERVED_OWNERS = "intent-runtime:"
"""Begins the owners that we name ourselves, so that no user name from `identify` can stand for one."""
LOCAL_USER = f"{RESERVED_OWNERS}local"
"""The owner on stdio, in the terminal, in hooks and by default in Python."""


class Key(NamedTuple):
    """`owner` and `name` are any text. No two different keys may ever share a record."""

    kind: Kind
    owner: str
    name: str


class Record(NamedTuple):
    data: bytes
    version: str
    """Changes with every write, and never returns to an earlier value, even after the key was deleted."""


class Write(NamedTuple):
    key: Key
    expected: str | None
    """The version that the record must still have. None means that there must be no record."""
    data: bytes
    ttl: float
    """Seconds from now after which the record is gone."""


class Entry(NamedTuple):
    """One line of a listing. The times are seconds since the epoch."""

    key: Key
    size: int
    written: float
    expires: float


@runtime_checkable
class Store(Protocol):
    """Safe to share between threads, and to use after a fork.

    A call may block, but only for a bounded time. It fails with the `IntentError` `STORE_UNAVAILABLE` (retryable) if
    the store is down, busy, full or read-only, and with `STORE_INVALID` if it is corrupt or from a newer release.
    """

    def get(self, key: Key) -> Record | None: ...

    def compare_and_set(self, writes: Sequence[Write]) -> bool:
        """Make all the writes durably, or none if any record's version is not the expected one. Says which."""
        ...

    def delete(self, key: Key) -> bool:
        """Erase a record. Says whether there was one."""
        ...

    def entries(self, kind: Kind, owner: str | None = None) -> list[Entry]:
        """The records of one owner, or with None of all owners. The one written last comes first."""
        ...

    def ping(self) -> None:
        """Raise if the store cannot be reached."""
        ...

    def close(self) -> None: ...
