"""What `replay` and `inspect` share. Input that cannot be used exits with 2, since 1 means that outcomes differ."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import click

from ...adapters.trace.reading import Stories, read_trace
from ...engine.contract.errors import IntentError
from .terminal import printable_lines

trace_argument = click.argument("trace", type=click.Path(exists=True, dir_okay=False, path_type=Path))


class _UnusableInput(click.ClickException):
    exit_code = 2


@contextmanager
def reading_input() -> Generator[None]:
    try:
        yield
    except IntentError as error:
        raise _UnusableInput(printable_lines(error.message)) from None
    except OSError as error:
        raise _UnusableInput(printable_lines(str(error))) from None


def open_trace(path: Path) -> Stories:
    with reading_input():
        stories = read_trace(path)
    for warning in stories.warnings:
        click.echo(f"Warning: {warning}", err=True)
    return stories


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
