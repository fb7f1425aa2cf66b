"""`intent-runtime inspect` and `intent-runtime replay`: the two commands that read a trace.

Input that cannot be used exits with 2, since 1 means that outcomes differ.
"""

import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import click

from ...adapters.config_file import load_config
from ...adapters.trace.appending import open_privately
from ...adapters.trace.reading import Stories, read_trace
from ...adapters.trace.replaying import Replayed, replay_all
from ...engine.contract.errors import IntentError
from ..page.assembly import build_page
from .terminal import printable, printable_lines

_MAX_MESSAGE = 80
_MAX_LINES = 12

_traces_argument = click.argument(
    "traces", metavar="TRACE...", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)


class _UnusableInput(click.ClickException):
    exit_code = 2


@click.command()
@_traces_argument
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="The page. [default: TRACE.html]")
def inspect(traces: tuple[Path, ...], output: Path | None) -> None:
    """Write one TRACE, or several merged, as one HTML page. It makes no request, and holds users' text."""
    first, *others = traces
    output = output or first.with_name(f"{first.name}.html")
    if output.exists() and any(map(output.samefile, traces)):
        raise click.BadParameter("this is the trace itself. Give the page another name.", param_hint="--output")
    stories = _read(traces)
    page = build_page(stories, f"{first.name} and {len(others):,} more" if others else first.name)
    with open(output, "wb", opener=open_privately) as file:
        file.write(page.encode())
    click.echo(printable(f"Wrote {_counted(len(stories.recognitions), 'recognition')} to {output}"))


@click.command()
@_traces_argument
@click.option("--config", type=click.Path(path_type=Path), help="Use this file, not the recorded configuration.")
def replay(traces: tuple[Path, ...], config: Path | None) -> None:
    """Run the candidates in each TRACE through today's engine. It needs no model and no key.

    Exit status: 0 if no outcome differs (ids and times aside), 1 if any does, 2 if a trace or the configuration
    cannot be used.
    """
    with _reading_input():
        instances = config and load_config(config, executors=False).instances
    recognitions = _read(traces).recognitions
    differing = incomparable = 0
    for replayed in replay_all(recognitions, instances):
        incomparable += not replayed.comparable
        if replayed.differences:
            differing += 1
            _report(replayed)
    candidates = _counted(sum(len(each.attempts) for each in recognitions), "candidate")
    verdict = f"{differing:,} with a different outcome" if differing else "no difference"
    click.echo(f"Replayed {_counted(len(recognitions), 'recognition')} ({candidates}): {verdict}.")
    if incomparable:
        click.echo(f"{incomparable:,} of them could not be compared, because the trace is redacted.")
    sys.exit(1 if differing else 0)


def _report(replayed: Replayed) -> None:
    recognition, differences = replayed.recognition, replayed.differences
    message = recognition.request.input
    message = message if len(message) <= _MAX_MESSAGE else f"{message[:_MAX_MESSAGE]}…"
    heading = f"#{recognition.number} ({recognition.place}, {recognition.instance.name}) {message}"
    click.secho(printable(heading), bold=True)
    for line in differences[:_MAX_LINES]:
        click.echo(f"  {printable(line)}")
    if len(differences) > _MAX_LINES:
        click.echo(f"  and {len(differences) - _MAX_LINES} more")
    click.echo(f"  cause: {replayed.cause}\n")


@contextmanager
def _reading_input() -> Generator[None]:
    try:
        yield
    except IntentError as error:
        raise _UnusableInput(printable_lines(error.message)) from None
    except OSError as error:
        raise _UnusableInput(printable_lines(str(error))) from None


def _read(paths: tuple[Path, ...]) -> Stories:
    with _reading_input():
        stories = read_trace(*paths)
    for warning in stories.warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
    return stories


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
