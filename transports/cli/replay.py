"""`intent-runtime replay`: whether today's engine and configuration give a trace's outcomes again."""

import sys
from pathlib import Path

import click

from ...adapters.config_file import load_config
from ...adapters.trace.reading import Recognition
from ...adapters.trace.replaying import replay_all
from .terminal import printable
from .traces import counted, open_trace, reading_input, trace_argument

_MAX_MESSAGE = 80
_MAX_LINES = 12


@click.command()
@trace_argument
@click.option("--config", type=click.Path(path_type=Path), help="Use this file, not the recorded configuration.")
def replay(trace: Path, config: Path | None) -> None:
    """Run the candidates in TRACE through today's engine. It needs no model and no key.

    Exit status: 0 if every outcome is the same (ids and times aside), 1 if any differs, 2 if the trace or the
    configuration cannot be used.
    """
    with reading_input():
        instances = config and load_config(config, executors=False).instances
    recognitions = open_trace(trace).recognitions
    differing = 0
    for recognition, differences in replay_all(recognitions, instances):
        if differences:
            differing += 1
            _report(recognition, differences)
    candidates = sum(len(each.attempts) for each in recognitions)
    verdict = f"{differing:,} with a different outcome" if differing else "no difference"
    click.echo(f"Replayed {counted(len(recognitions), 'recognition')} ({counted(candidates, 'candidate')}): {verdict}.")
    sys.exit(1 if differing else 0)


def _report(recognition: Recognition, differences: list[str]) -> None:
    message = recognition.request.input
    message = message if len(message) <= _MAX_MESSAGE else f"{message[:_MAX_MESSAGE]}…"
    click.secho(
        printable(f"#{recognition.number} (line {recognition.line}, {recognition.instance.name}) {message}"), bold=True
    )
    for line in differences[:_MAX_LINES]:
        click.echo(f"  {printable(line)}")
    if len(differences) > _MAX_LINES:
        click.echo(f"  and {len(differences) - _MAX_LINES} more")
    click.echo()
