"""Every legal transition, as plain data. The machines run these tables and the diagrams are drawn from them.

A caller never decides what happens to an object. It fires a trigger, such as `submit`. The machine then takes the first
row that starts in the object's state, listens for that trigger and has a guard that holds. So the order of the rows is
part of the rule. The row's `event` is the name under which the step appears in histories, logs and traces.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    source: str
    event: str
    target: str
    meaning: str
    on: str = ""
    """The triggers that lead here, with spaces between them. By default the trigger is `event` itself."""
    guard: str = ""
    """The name of a fact that must hold, or with "not " before it, must not."""

    @property
    def triggers(self) -> list[str]:
        return (self.on or self.event).split()


@dataclass(frozen=True, eq=False)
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
        Row("prepared", "time_out", "expired", "timeoutMs passed", "submit cancel sweep", "deadline_passed"),
        Row("prepared", "reclaim", "expired", "unused for too long", "submit cancel sweep", "idle_too_long"),
        Row("prepared", "supersede", "failed", "another turn came first", "submit cancel sweep", "not base_current"),
        Row("prepared", "accept", "accepted", "valid candidate", "submit", "candidate_valid"),
        Row("prepared", "fail", "failed", "a fault that no candidate can mend", "submit", "not mendable"),
        Row("prepared", "reject", "prepared", "invalid candidate", "submit", "submissions_left"),
        Row("prepared", "exhaust", "failed", "the last invalid candidate", "submit"),
        Row("prepared", "evict", "expired", "its room is needed"),
        Row("prepared", "cancel", "cancelled", "the caller cancels"),
        Row("prepared", "close", "cancelled", "a server with no store stops"),
        Row("prepared", "dispose", "cancelled", "instance disposed"),
        Row("accepted", "replay", "accepted", "the same result again", "submit", "same_candidate"),
    ),
)

PARSE = Table(
    "parse",
    birth="prepare",
    initial="prepared",
    rows=(
        Row("prepared", "dispose", "cancelled", "instance disposed", "start interrupt", "disposed"),
        Row("prepared", "time_out", "expired", "timeoutMs passed", "start", "deadline_passed"),
        Row("prepared", "time_out", "expired", "timeoutMs passed", "interrupt"),
        Row("prepared", "start", "generating", "a model slot is free"),
        Row("generating", "dispose", "cancelled", "instance disposed", "submit interrupt", "disposed"),
        Row("generating", "time_out", "expired", "timeoutMs passed", "submit", "deadline_passed"),
        Row("generating", "time_out", "expired", "timeoutMs passed", "interrupt"),
        Row("generating", "supersede", "failed", "another turn came first", "submit", "not base_current"),
        Row("generating", "accept", "accepted", "valid candidate", "submit", "candidate_valid"),
        Row("generating", "fail", "failed", "a fault that no candidate can mend", "submit", "not mendable"),
        Row("generating", "reject", "generating", "invalid candidate", "submit", "submissions_left"),
        Row("generating", "exhaust", "failed", "the last invalid candidate", "submit"),
        Row("generating", "fail", "failed", "model error, refusal or truncation"),
        Row("prepared", "cancel", "cancelled", "the caller cancels"),
        Row("generating", "cancel", "cancelled", "the caller cancels"),
    ),
)

MESSAGE = Table(
    "message",
    birth="receive",
    initial="received",
    rows=(
        Row("received", "apply", "applied", "its turn is accepted"),
        Row("received", "cancel", "dismissed", "the caller cancels its turn", "fail", "cancelled"),
        Row("received", "defer", "waiting", "a failure that may pass", "fail", "retryable"),
        Row("received", "fail", "unread", "its turn fails or expires"),
        Row("received", "hold", "unread", "a hook saw it, and no turn has read it yet"),
        Row("received", "replace", "unread", "a later message's turn is accepted", "overtake", "earlier"),
        Row("received", "lose", "dismissed", "its turn lost a race, and the caller is told", "lose conflict"),
        Row("received", "repeat", "dismissed", "the same words came again, and take its place"),
        Row("received", "dismiss", "dismissed", "the caller dismisses it"),
        Row("waiting", "retry", "received", "it runs again"),
        Row("waiting", "skip", "unread", "the caller skips it, or too many wait"),
        Row("waiting", "replace", "unread", "a later message's turn is accepted", "overtake", "earlier"),
        Row("waiting", "repeat", "dismissed", "the same words came again, and take its place"),
        Row("waiting", "dismiss", "dismissed", "the caller dismisses it"),
        Row("unread", "apply", "applied", "its turn is accepted"),
        Row("unread", "answer", "applied", "the user says it again in other words", guard="not verbatim"),
        Row("unread", "lose", "dismissed", "its parse lost a race, and the caller is told", guard="not verbatim"),
        Row("unread", "repeat", "dismissed", "the same words came again, and take its place"),
        Row("unread", "merge", "dismissed", "too many are held, and the next takes its don'ts"),
        Row("unread", "dismiss", "dismissed", "the caller dismisses it"),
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
        Row("open", "reclaim", "expired", "idle for too long", guard="not busy"),
        Row("open", "evict", "expired", "a newcomer needs its slot", guard="not in_use"),
    ),
)

TABLES = (HANDOFF, PARSE, MESSAGE, SESSION)
