"""A score for a person to read. A miss is listed at the turn that caused it, not again at each turn that it lasts."""

from collections.abc import Iterator

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from ...engine.contract.plain import json_text
from ...engine.evaluation.score import MEASURES, Miss, MissedTurn, Score
from .screen import plain, violation_line

_PROBLEMS = {"found": "not found", "kept": "not kept", "lifted": "still standing", "noneInvented": "invented"}


def score_table(score: Score) -> Group:
    shares = _table(f"Conversations: {score.conversations}, turns: {score.turns}", "Share", "Right", "Wrong")
    for name, each in score.measures.items():
        wrong = each.total - each.right
        shares.add_row(
            MEASURES[name],
            f"{each.right / each.total:.1%}",
            str(each.right),
            Text(str(wrong), "red" if wrong else "dim"),
        )
    costs = _table("Per turn", "Mean", "Median", "95th percentile")
    spreads = {"Task bytes": score.task_bytes, "Answer bytes": score.answer_bytes, "Latency, ms": score.latency_ms}
    for title, spread in spreads.items():
        if spread:
            costs.add_row(title, *(f"{figure:,}" for figure in (spread.mean, spread.median, spread.p95)))
    failures = (plain(f"Turns failed with {code}: {count}", "red") for code, count in score.failures.items())
    return Group(shares, costs, *failures)


def _table(title: str, *figures: str) -> Table:
    return Table(title, *(Column(each, justify="right") for each in figures), box=box.SIMPLE_HEAD)


def missed_turns(score: Score) -> Iterator[Text]:
    for turn in score.missed:
        if turn.error or len(turn.attempts) > 1 or not all(miss.repeated for miss in turn.misses):
            heading = plain(f"{turn.conversation}, turn {turn.turn}", "bold")
            yield Text("\n").join(
                [Text(), heading, *(Text(f"  {label:10}", "dim") + text for label, text in _rows(turn))]
            )


def _rows(turn: MissedTurn) -> Iterator[tuple[str, Text]]:
    yield from (("assistant", plain(reply)) for reply in turn.replies)
    yield "user", plain(turn.message)
    for attempt in turn.attempts:
        yield "model", plain(attempt.candidate, "dim")
        yield from (("rejected", violation_line(violation)) for violation in attempt.violations)
    yield from (("issue", plain(issue, "yellow")) for issue in turn.issues)
    if turn.error:
        yield "failed", plain(f"{turn.error.code}: {turn.error.message}", "red")
    else:
        yield from (("miss", plain(_described(miss), "red")) for miss in turn.misses if not miss.repeated)


def _described(miss: Miss) -> str:
    expected = " or ".join(map(json_text, miss.expected)) or "nothing"
    held = " and ".join(map(json_text, miss.held)) or "nothing"
    kind, _, test = miss.measure.partition(".")
    subject = " ".join(filter(None, (kind.removesuffix("s"), miss.name, _PROBLEMS.get(test))))
    return f"{subject}: expected {expected}, held {held}"
