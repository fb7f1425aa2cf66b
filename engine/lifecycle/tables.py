"""Every legal transition, as plain data. The machines run these tables and the diagrams are drawn from them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    source: str
    event: str
    target: str
    meaning: str


@dataclass(frozen=True)
class Table:
    name: str
    birth: str
    """The event that creates an object, in the state `initial`."""
    initial: str
    rows: tuple[Row, ...]

    @property
    def states(self) -> list[str]:
        return list(dict.fromkeys([self.initial, *(row.target for row in self.rows)]))

    def is_final(self, state: str) -> bool:
        """Whether no event leads from `state` to another."""
        return all(row.target == state for row in self.rows if row.source == state)


HANDOFF = Table(
    "handoff",
    birth="prepare",
    initial="prepared",
    rows=(
        Row("prepared", "accept", "accepted", "valid candidate"),
        Row("prepared", "reject", "prepared", "invalid candidate, submissions left"),
        Row("prepared", "exhaust", "failed", "invalid candidate, none left"),
        Row("prepared", "supersede", "failed", "a newer handoff took its previous"),
        Row("prepared", "fail", "failed", "internal fault"),
        Row("prepared", "cancel", "cancelled", "the caller cancels"),
        Row("prepared", "close", "cancelled", "session closed"),
        Row("prepared", "dispose", "cancelled", "instance disposed"),
        Row("prepared", "time_out", "expired", "timeoutMs passed"),
        Row("prepared", "reclaim", "expired", "session reclaimed, or idle and its room needed"),
        Row("accepted", "replay", "accepted", "the same candidate again"),
    ),
)

PARSE = Table(
    "parse",
    birth="prepare",
    initial="prepared",
    rows=(
        Row("prepared", "start", "generating", "a model slot is free"),
        Row("generating", "accept", "accepted", "valid candidate"),
        Row("generating", "reject", "generating", "invalid candidate, a correction left"),
        Row("generating", "exhaust", "failed", "invalid candidate, none left"),
        Row("generating", "fail", "failed", "model error, refusal or truncation"),
        Row("prepared", "cancel", "cancelled", "the caller cancels"),
        Row("generating", "cancel", "cancelled", "the caller cancels"),
        Row("prepared", "dispose", "cancelled", "instance disposed"),
        Row("generating", "dispose", "cancelled", "instance disposed"),
        Row("prepared", "time_out", "expired", "timeoutMs passed"),
        Row("generating", "time_out", "expired", "timeoutMs passed"),
    ),
)

SESSION = Table(
    "session",
    birth="connect",
    initial="open",
    rows=(
        Row("open", "request", "open", "idle time starts again"),
        Row("open", "leave", "closed", "the client leaves"),
        Row("open", "stop", "closed", "the server stops"),
        Row("open", "reclaim", "expired", "idle for too long"),
    ),
)

TABLES = (HANDOFF, PARSE, SESSION)
