"""The store that needs no disk. It lasts as long as its process."""

import itertools
import math
import time
from collections.abc import Callable, Sequence
from threading import Lock
from typing import NamedTuple

from cachetools import TLRUCache

from ..contract.config import MIB
from ..contract.errors import IntentError
from ..contract.store import Entry, Key, Kind, Record, Store, Write


class _Held(NamedTuple):
    record: Record
    entry: Entry


class MemoryStore:
    """Holds up to `max_bytes`. When it is full it refuses a write, and never evicts a record to make room."""

    def __init__(self, *, max_bytes: float = 1024 * MIB, clock: Callable[[], float] = time.time) -> None:
        self._max_bytes = max_bytes
        self._clock = clock
        self._lock = Lock()
        self._versions = itertools.count(1)
        # The cache's own bound is off, since it would drop a live record in silence.
        self._cache = TLRUCache[Key, _Held, float](
            math.inf, lambda _key, held, _now: held.entry.expires, clock, lambda held: held.entry.size
        )

    def get(self, key: Key) -> Record | None:
        with self._lock:
            held = self._cache.get(key)
        return held and held.record

    def compare_and_set(self, writes: Sequence[Write]) -> bool:
        with self._lock:
            old = [self._cache.get(write.key) for write in writes]
            if any((held and held.record.version) != write.expected for held, write in zip(old, writes, strict=True)):
                return False
            growth = sum(len(write.data) for write in writes) - sum(held.entry.size for held in old if held)
            if growth > 0 and self._cache.currsize + growth > self._max_bytes:
                message = "The memory store is full. Forget conversations that are over, or use SQLite or Redis."
                raise IntentError("STORE_UNAVAILABLE", message, "store")
            now = self._clock()
            for key, _, data, ttl in writes:
                record = Record(data, str(next(self._versions)))
                self._cache[key] = _Held(record, Entry(key, len(data), now, now + ttl))
            return True

    def delete(self, key: Key) -> bool:
        with self._lock:
            return self._cache.pop(key, None) is not None

    def entries(self, kind: Kind, owner: str | None = None) -> list[Entry]:
        with self._lock:
            found = [
                held
                for key in list(self._cache)
                if key.kind == kind and owner in (None, key.owner)
                if (held := self._cache.get(key))
            ]
        return [held.entry for held in sorted(found, key=lambda held: int(held.record.version), reverse=True)]

    def ping(self) -> None:
        """Memory is always there. This is a good moment to free what has expired."""
        with self._lock:
            self._cache.expire()

    def close(self) -> None:
        with self._lock:
            self._cache.clear()


def may_block(store: Store) -> bool:
    """Whether using a store may wait for a disk or a network, and so belongs in a thread."""
    return not isinstance(store, MemoryStore)
