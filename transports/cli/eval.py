"""`intent-runtime eval`: plays a labelled set against the configured model, or against recorded answers."""

import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import anyio
import click
from rich.progress import MofNCompleteColumn, Progress

from ...adapters.api.executor import ApiExecutor
from ...adapters.data_file import bad_file
from ...adapters.evaluation.files import Answers, read_set, write_tasks
from ...engine.evaluation.runs import Evaluation
from ...engine.evaluation.score import score
from ...engine.evaluation.trial import PlayedTurn
from .eval_report import missed_turns, score_table
from .instance import FILE, instance_options, instance_settings, tracing
from .screen import Screen

_TASKS_ARE_DUE = 3


@click.command()
@click.argument("file", type=FILE)
@click.option("--misses", is_flag=True, help="List each miss, with the model's answer. Readable even when piped.")
@click.option("--tasks", type=FILE, help="Call no model: write the tasks that are due here, as JSON Lines.")
@click.option("--answers", type=FILE, multiple=True, help="Call no model: read the answers so far from here.")
@click.option("--concurrency", type=click.IntRange(1, 64), default=4, show_default=True, help="Conversations at once.")
@instance_options
def eval(
    file: Path,
    misses: bool,
    tasks: Path | None,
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
    screen, labelled, live = Screen(as_json), read_set(file), not (tasks or answers)
    evaluation = Evaluation(labelled, instance_settings(config, instance, with_model=live)[1])
    if live:
        with tracing(trace) as watch:
            played = _play_live(replace(evaluation, watch=watch), concurrency, screen)
    else:
        # So that one command serves every round, the first included.
        recorded = Answers(path for path in answers if path.exists() or not tasks)
        played = _play_round(evaluation, recorded, tasks, screen)
        if trace:
            # Only now, because each round plays every turn again.
            with tracing(trace) as watch:
                anyio.run(replace(evaluation, watch=watch).round, recorded.replies)
    total = score(played, timed=live)
    if as_json or (screen.as_json and not misses):
        screen.print_json(total.to_dict())
        return
    for entry in missed_turns(total) if misses else ():
        screen.out.print(entry, soft_wrap=True)
    screen.draw(score_table(total))
    if total.missed and not misses:
        screen.note("Add --misses to see what went wrong.")


def _play_live(evaluation: Evaluation, concurrency: int, screen: Screen) -> list[PlayedTurn]:
    if isinstance(evaluation.settings["executor"], ApiExecutor):
        import_module("openai")  # Now, or its second of loading would count as the first turns' latency.
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=screen.aside, transient=True, disable=not sys.stderr.isatty()) as progress:
        bar = progress.add_task("Turns", total=evaluation.turn_count)
        return anyio.run(evaluation.live, evaluation.settings["executor"], concurrency, lambda: progress.advance(bar))


def _play_round(evaluation: Evaluation, answers: Answers, tasks: Path | None, screen: Screen) -> list[PlayedTurn]:
    """Exits while tasks are due: a score of the turns so far would leave out the later, harder ones."""
    outcome = anyio.run(evaluation.round, answers.replies)
    if outcome.stray:
        cause = (
            f"It answers a task that this run does not set ({len(outcome.stray)} of {len(answers.replies)} answers do)."
            " Its id is mistyped, or the set, the configuration, intent-runtime or an earlier answer has changed."
        )
        raise bad_file(answers.places[outcome.stray[0]], cause)
    if tasks:
        write_tasks(tasks, outcome.due)
    if not outcome.due:
        return outcome.played
    due, played, turns = len(outcome.due), len(outcome.played), evaluation.turn_count
    where = f"They are in {tasks}." if tasks else "Give --tasks FILE to have them written."
    screen.note(f"{played} of {turns} turns played. Tasks due: {due}. {where}")
    if screen.as_json:
        screen.print_json({"due": due, "played": played, "turns": turns})
    sys.exit(_TASKS_ARE_DUE)
