"""`intent-runtime eval`: plays a labelled set against the configured model, or against recorded answers."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import anyio
import click
from rich import box
from rich.console import Group
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table
from rich.text import Text

from ...adapters.api.executor import ApiExecutor
from ...adapters.data_file import bad_file
from ...adapters.evaluation import Answers, read_set, write_tasks
from ...engine.contract.plain import json_text
from ...engine.evaluation.runs import Evaluation
from ...engine.evaluation.score import MEASURES, Miss, MissedTurn, Score, score
from ...engine.evaluation.trial import PlayedTurn
from .instance import FILE, instance_options, instance_settings, tracing
from .screen import Screen, plain, violation_line

_TASKS_ARE_DUE = 3
_PROBLEMS = {"found": "not found", "kept": "not kept", "lifted": "still standing", "noneInvented": "invented"}


@click.command()
@click.argument("file", type=FILE)
@click.option("--misses", is_flag=True, help="List each miss, with the model's answer. Readable even when piped.")
@click.option("--tasks", type=FILE, help="Call no model: write the tasks that are due here, as JSON Lines.")
@click.option("--shared", type=FILE, help="With --tasks: write the parts that tasks share here, once each.")
@click.option("--answers", type=FILE, multiple=True, help="Call no model: read the answers so far from here.")
@click.option("--concurrency", type=click.IntRange(1, 64), default=4, show_default=True, help="Conversations at once.")
@instance_options
def eval(
    file: Path,
    misses: bool,
    tasks: Path | None,
    shared: Path | None,
    answers: tuple[Path, ...],
    concurrency: int,
    config: Path | None,
    instance: str | None,
    trace: Path | None,
    as_json: bool,
) -> None:
    """Score a model on the labelled conversations in FILE.

    With --tasks and --answers it works in rounds, and exits with 3 while tasks are due.
    """
    if shared and (tasks is None or shared.resolve() == tasks.resolve()):
        raise click.UsageError("Give --shared beside --tasks, and each its own file.")
    screen, labelled, live = Screen(as_json), read_set(file), not (tasks or answers)
    evaluation = Evaluation(labelled, instance_settings(config, instance, with_model=live)[1])
    if live:
        with tracing(trace) as watch:
            played = _play_live(replace(evaluation, watch=watch), concurrency, screen)
    else:
        # So that one command serves every round, the first included.
        recorded = Answers(path for path in answers if path.exists() or not tasks)
        played = _play_round(evaluation, recorded, tasks, shared, screen)
        if trace:
            # Only now, because each round plays every turn again.
            with tracing(trace) as watch:
                anyio.run(replace(evaluation, watch=watch).round, recorded.replies)
    total = score(played, timed=live)
    if as_json or (screen.as_json and not misses):
        screen.print_json(total.to_dict())
        return
    for entry in _missed_turns(total) if misses else ():
        screen.out.print(entry, soft_wrap=True)
    screen.draw(_score_table(total))
    if total.missed and not misses:
        screen.note("Add --misses to see what went wrong.")


def _play_live(evaluation: Evaluation, concurrency: int, screen: Screen) -> list[PlayedTurn]:
    if isinstance(evaluation.settings["executor"], ApiExecutor):
        import_module("openai")  # Now, or its second of loading would count as the first turns' latency.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=screen.aside, transient=True, disable=not sys.stderr.isatty()) as progress:
        bar = progress.add_task("Turns", total=evaluation.turn_count)
        return anyio.run(evaluation.live, evaluation.settings["executor"], concurrency, lambda: progress.advance(bar))


def _play_round(
    evaluation: Evaluation, answers: Answers, tasks: Path | None, shared: Path | None, screen: Screen
) -> list[PlayedTurn]:
    """Exits while tasks are due: a score of the turns so far would leave out the later, harder ones."""
    outcome = anyio.run(evaluation.round, answers.replies)
    if outcome.stray:
        cause = (
            f"It answers a task that this run does not set ({len(outcome.stray)} of {len(answers.replies)} answers do)."
            " Its id is mistyped, or the set, the configuration, intent-runtime or an earlier answer has changed."
        )
        raise bad_file(answers.places[outcome.stray[0]], cause)
    if tasks:
        write_tasks(tasks, outcome.due, shared)
    if not outcome.due:
        return outcome.played
    due, played, turns = len(outcome.due), len(outcome.played), evaluation.turn_count
    where = f"They are in {tasks}." if tasks else "Give --tasks FILE to have them written."
    screen.note(f"{played} of {turns} turns played. Tasks due: {due}. {where}")
    if screen.as_json:
        screen.print_json({"due": due, "played": played, "turns": turns})
    sys.exit(_TASKS_ARE_DUE)


def _score_table(score: Score) -> Group:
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
    needless = score.needless_questions
    questions = plain(f"Needless questions: {needless.count}, or {needless.per_hundred_turns} in 100 turns")
    return Group(shares, costs, questions, *failures)


def _table(title: str, *figures: str) -> Table:
    return Table(title, *(Column(each, justify="right") for each in figures), box=box.SIMPLE_HEAD)


def _missed_turns(score: Score) -> Iterator[Text]:
    """A miss is listed at the turn that caused it, not again at each turn that it lasts."""
    for turn in score.missed:
        if turn.error or turn.needless or len(turn.attempts) > 1 or not all(miss.repeated for miss in turn.misses):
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
    yield from (("needless", plain(question, "yellow")) for question in turn.needless)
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
