"""Adds the checks up. Each share comes with its counts, and a measure with nothing to count is left out."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import fmean

from ..contract.errors import ErrorBody
from ..contract.wire import Omittable, WireModel
from .checks import Check
from .trial import Attempt, PlayedTurn

MEASURES = {
    "fields": "Fields right",
    "joint": "Turns with every field right",
    "prohibitions.found": "Prohibitions found",
    "prohibitions.kept": "Prohibitions kept",
    "prohibitions.lifted": "Lifted prohibitions gone",
    "prohibitions.noneInvented": "Turns with no invented prohibition",
    "conditions.found": "Conditions found",
    "conditions.kept": "Conditions kept",
    "conditions.lifted": "Lifted conditions gone",
    "conditions.noneInvented": "Turns with no invented condition",
    "turns": "Turns wholly right",
    "conversations": "Conversations wholly right",
    "firstTry": "Accepted at the first try",
    "accepted": "Accepted in the end",
}


class Share(WireModel):
    right: int
    total: int
    share: float


class Spread(WireModel):
    mean: int
    median: int
    p95: int


class Rate(WireModel):
    count: int
    per_hundred_turns: float


class Miss(Check):
    repeated: bool
    """Whether the turn before had the same miss, so that the cause lies earlier."""


class MissedTurn(WireModel):
    """A turn that was wrong, needed a correction or asked a needless question, with what is needed to see why."""

    conversation: str
    turn: int
    replies: list[str]
    message: str
    error: Omittable[ErrorBody]
    misses: list[Miss]
    issues: list[str]
    needless: list[str]
    attempts: list[Attempt]


class Score(WireModel):
    conversations: int
    turns: int
    measures: dict[str, Share]
    needless_questions: Rate
    failures: dict[str, int]
    """The number of failed turns, by error code."""
    task_bytes: Spread
    answer_bytes: Spread
    latency_ms: Omittable[Spread]
    missed: list[MissedTurn]


def score(played: Sequence[PlayedTurn], *, timed: bool) -> Score:
    """`timed` is false for recorded answers, whose time is not the model's."""
    conversations = [list(turns) for _, turns in groupby(played, lambda turn: turn.conversation)]
    outcomes = Counter(each for turn in played for each in _outcomes(turn))
    outcomes.update(("conversations", all(turn.right for turn in turns)) for turns in conversations)
    counts = {name: (outcomes[name, True], outcomes[name, True] + outcomes[name, False]) for name in MEASURES}
    needless = sum(len(turn.needless) for turn in played)
    return Score(
        conversations=len(conversations),
        turns=len(played),
        measures={name: Share(right=n, total=of, share=round(n / of, 4)) for name, (n, of) in counts.items() if of},
        needless_questions=Rate(count=needless, per_hundred_turns=round(100 * needless / len(played), 1)),
        failures=dict(Counter[str](turn.error.code for turn in played if turn.error)),
        task_bytes=_spread(turn.task_bytes for turn in played),
        answer_bytes=_spread(turn.answer_bytes for turn in played),
        latency_ms=_spread(round(turn.seconds * 1000) for turn in played) if timed else None,
        missed=[each for turns in conversations for each in _missed(turns)],
    )


def _outcomes(turn: PlayedTurn) -> Iterator[tuple[str, bool]]:
    accepted = turn.error is None
    yield from ((check.measure, check.right) for check in turn.checks)
    fields = [check.right for check in turn.checks if check.measure == "fields"]
    if turn.has_field_labels:
        yield "joint", accepted and all(fields)
    yield "turns", turn.right
    yield "firstTry", accepted and len(turn.attempts) == 1
    yield "accepted", accepted


def _spread(values: Iterable[int]) -> Spread:
    ranked = sorted(values)
    median, p95 = (ranked[math.ceil(len(ranked) * part) - 1] for part in (0.5, 0.95))
    return Spread(mean=round(fmean(ranked)), median=median, p95=p95)


def _missed(turns: list[PlayedTurn]) -> Iterator[MissedTurn]:
    before: list[object] = []
    for turn in turns:
        wrong = [check for check in turn.checks if not check.right]
        if not turn.right or turn.needless or len(turn.attempts) > 1:
            yield MissedTurn(
                conversation=turn.conversation,
                turn=turn.number,
                replies=turn.replies,
                message=turn.message,
                error=turn.error,
                misses=[Miss(**dict(check), repeated=_gist(check) in before) for check in wrong],
                issues=turn.issues,
                needless=turn.needless,
                attempts=turn.attempts,
            )
        before = [] if turn.error else [_gist(check) for check in wrong]


def _gist(check: Check) -> object:
    """What stays the same when a prohibition that was not found is then not kept."""
    return check.measure.partition(".")[0], check.name, check.expected, check.held
