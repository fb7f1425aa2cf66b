"""Counts the handoffs that this process has put in the store, so that pressure falls on whoever causes it.

It only counts, and names the handoffs that must go. The store and the machines are `Tickets`' to deal with, outside
this module's lock. Each replica counts its own handoffs; what a dead one leaves behind expires in the store.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from threading import Lock
from typing import Literal

from ..contract.errors import ErrorDetails, IntentError
from ..contract.store import Key
from .sessions import SessionLimits

Standing = Literal["open", "latest", "spare"]
"""`latest` is the accepted turn that `previous` can still continue. `spare` is kept only to repeat its answer."""

# The objects around a record's bytes.
_OVERHEAD_BYTES = 2048


@dataclass(frozen=True, slots=True)
class Party:
    """Who is charged for a handoff or a parse: an owner, else a session, else a peer's address."""

    name: str
    source: str = ""
    """The owner or address that it came from. Opening more sessions gives one source no more memory."""
    pooled: bool = False
    """Whether it may stand for many people. Then it may hold more, and its idlest handoff yields to its newest."""
    connected: bool = False
    """Whether its client is known to be still there, so that its handoffs are never idle."""


@dataclass(slots=True, eq=False)
class Charge:
    key: Key
    party: Party
    previous: Key | None
    used: float
    due: float
    """When the sweep should next look at it."""
    held: bool
    """Whether its connected client is still there."""
    size: int = 0
    standing: Standing = "open"


@dataclass(slots=True)
class _Account:
    size: int = 0
    # Each is ordered by last use, so the idlest comes first.
    held: dict[Standing, OrderedDict[Key, Charge]] = field(
        default_factory=lambda: {"open": OrderedDict(), "latest": OrderedDict(), "spare": OrderedDict()}
    )


class Quota:
    def __init__(self, limits: SessionLimits) -> None:
        self.total_bytes = 0
        self._limits = limits
        self._lock = Lock()
        self._charges: dict[Key, Charge] = {}
        self._accounts: dict[Party, _Account] = {}
        self._spare: OrderedDict[Key, Charge] = OrderedDict()
        self._built_on = Counter[Key]()

    def find(self, key: Key) -> Charge | None:
        return self._charges.get(key)

    def charges(self, party: Party | None = None) -> list[Charge]:
        with self._lock:
            if party is None:
                return list(self._charges.values())
            return [each for row in self._accounts.get(party, _Account()).held.values() for each in row.values()]

    def is_full(self, party: Party) -> bool:
        account = self._accounts.get(party)
        return account is not None and len(account.held["open"]) >= self._capacity(party)

    def admit(self, charge: Charge, size: int) -> list[Charge]:
        """Count a new handoff, or raise `RESOURCE_LIMIT`. Returns those that must go to make room for it."""
        party = charge.party
        with self._lock:
            crowded_out = [self._make_way(party, charge.used)] if self.is_full(party) else []
            self._add(charge, size, "open")
            evicted = self._shed(charge)
            if self.total_bytes <= self._limits.max_bytes:
                return crowded_out + evicted
            # Nobody loses a handoff to a request that is refused.
            observed = self.total_bytes
            self._remove(charge)
            for each in crowded_out + evicted:
                self._add(each, each.size - _OVERHEAD_BYTES, each.standing)
        message = "The server's memory for handoffs is full. Accept or cancel open ones, then try again."
        details = ErrorDetails(limit="maxHandoffBytes", allowed=self._limits.max_bytes, observed=observed, unit="bytes")
        raise IntentError("RESOURCE_LIMIT", message, "transport", details, retryable=True)

    def update(self, key: Key, size: int, standing: Standing) -> list[Charge]:
        """Count a handoff as it now is, and as just used. Returns those that must go to make room for it."""
        with self._lock:
            if (charge := self._charges.get(key)) is None:
                return []
            self._remove(charge)
            self._add(charge, size, standing)
            evicted: list[Charge] = []
            account = self._accounts[charge.party]
            if standing != "open" and len(account.held[standing]) > self._capacity(charge.party):
                evicted += [self._remove(each)] if (each := next(self._removable(account, standing), None)) else []
            return evicted + self._shed(charge)

    def forget(self, key: Key) -> None:
        with self._lock:
            if charge := self._charges.get(key):
                self._remove(charge)

    def _capacity(self, party: Party) -> int:
        return self._limits.handoffs_in_pool if party.pooled else self._limits.handoffs_per_session

    def _make_way(self, party: Party, now: float) -> Charge:
        idlest = next(iter(self._accounts[party].held["open"].values()))
        if party.pooled or now - idlest.used >= self._limits.ttl_seconds:
            return self._remove(idlest)
        allowed = self._capacity(party)
        message = f"{allowed} handoffs are already open. Accept or cancel one before preparing another."
        details = ErrorDetails(limit="maxOpenHandoffs", allowed=allowed, unit="calls")
        raise IntentError("RESOURCE_LIMIT", message, "transport", details, retryable=True)

    def _shed(self, newest: Charge) -> list[Charge]:
        """While memory is short, spare handoffs go first, and then those of whoever holds most."""
        evicted: list[Charge] = []
        while self.total_bytes > self._limits.max_bytes:
            if not (victim := next((each for each in self._victims(newest.party) if each is not newest), None)):
                break
            evicted.append(self._remove(victim))
        return evicted

    def _victims(self, asking: Party) -> Iterator[Charge]:
        yield from self._spare.values()
        by_source = Counter[str]()
        for party, account in self._accounts.items():
            by_source[party.source] += account.size
        heaviest = max(self._accounts, key=lambda party: (by_source[party.source], self._accounts[party].size))
        yield from self._removable(self._accounts[heaviest], "latest")
        if heaviest != asking or asking.pooled:
            yield from self._accounts[heaviest].held["open"].values()

    def _removable(self, account: _Account, standing: Standing) -> Iterator[Charge]:
        """A latest turn stays while an open handoff builds on it."""
        return (each for each in account.held[standing].values() if standing == "spare" or not self._built_on[each.key])

    def _add(self, charge: Charge, size: int, standing: Standing) -> None:
        charge.size, charge.standing = size + _OVERHEAD_BYTES, standing
        account = self._accounts.get(charge.party) or self._accounts.setdefault(charge.party, _Account())
        self._charges[charge.key] = account.held[standing][charge.key] = charge
        account.size += charge.size
        self.total_bytes += charge.size
        if standing == "spare":
            self._spare[charge.key] = charge
        elif standing == "open" and charge.previous:
            self._built_on[charge.previous] += 1

    def _remove(self, charge: Charge) -> Charge:
        account = self._accounts[charge.party]
        del self._charges[charge.key], account.held[charge.standing][charge.key]
        account.size -= charge.size
        self.total_bytes -= charge.size
        if not account.size:
            del self._accounts[charge.party]
        self._spare.pop(charge.key, None)
        if charge.standing == "open" and charge.previous:
            self._built_on[charge.previous] -= 1
            if not self._built_on[charge.previous]:
                del self._built_on[charge.previous]
        return charge
