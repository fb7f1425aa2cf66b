"""Runs every benchmark, or the named ones, and says of each figure whether it is within its bound.

    python -m benchmarks [--scale FACTOR] [ROW]...

The exit status is 1 if a figure misses. docs/benchmarks.md has the methods.
Each module in `rows/` is a row, and has `async def measure(run: Run) -> list[Finding]`.
"""

import asyncio
import sys
from importlib import import_module
from pathlib import Path

import click

from .rig.run import Finding, Run

ROWS = sorted(file.stem for file in Path(__file__).with_name("rows").glob("[!_]*.py"))
VERDICTS = {True: "pass", False: "MISS", None: ""}


@click.command(help=f"Run the named rows, or all: {', '.join(ROWS)}.")
@click.argument("rows", nargs=-1, type=click.Choice(ROWS), metavar="[ROW]...")
@click.option("--scale", type=click.FloatRange(0, min_open=True), default=1.0, help="Multiplies every count of rounds.")
def main(rows: tuple[str, ...], scale: float) -> None:
    missed = False
    for name in rows or ROWS:
        click.echo(name)
        with Run(scale) as run:
            findings = asyncio.run(import_module(f".rows.{name}", __package__).measure(run))
        for finding in findings:
            click.echo(line(finding))
        missed |= any(finding.holds is False for finding in findings)
    sys.exit(missed)


def line(finding: Finding) -> str:
    return f"  {VERDICTS[finding.holds]:<4}  {finding.what:<50}  {finding.figure}"


if __name__ == "__main__":
    main()
