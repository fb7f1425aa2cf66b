"""`intent-runtime inspect`: a trace as one page."""

from pathlib import Path

import click

from ...adapters.trace.appending import open_privately
from ..page.assembly import build_page
from .terminal import printable
from .traces import counted, open_trace, trace_argument


@click.command()
@trace_argument
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="The page. [default: TRACE.html]")
def inspect(trace: Path, output: Path | None) -> None:
    """Write TRACE as one HTML page, which makes no request. Like the trace, it holds users' text."""
    output = output or trace.with_name(f"{trace.name}.html")
    if output.exists() and output.samefile(trace):
        raise click.BadParameter("this is the trace itself. Give the page another name.", param_hint="--output")
    stories = open_trace(trace)
    page = build_page(stories, trace.name)
    with open(output, "wb", opener=open_privately) as file:
        file.write(page.encode())
    click.echo(printable(f"Wrote {counted(len(stories.recognitions), 'recognition')} to {output}"))
