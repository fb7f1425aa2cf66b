"""Where a command's answer goes: drawn for a person at a terminal, or as JSON for a program.

Text reaches rich only through `plain`, so none of it is read as markup. JSON is escaped too, since a pipe often
ends at a terminal.
"""

import json
import sys
from contextlib import AbstractContextManager, nullcontext

import click
from rich.console import Console, RenderableType
from rich.text import Text

from ...engine.contract.errors import ErrorBody, Violation
from ...engine.contract.plain import json_text
from .terminal import printable, printable_lines


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def as_written(value: object, style: str = "") -> Text:
    """A value as JSON, so that "000123" is seen to be no number."""
    return plain(json_text(value), style)


def violation_line(violation: Violation) -> Text:
    return plain(f"{violation.rule} at {violation.path or '/'}: {violation.hint}", "dim")


class Screen:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json or not sys.stdout.isatty()
        self.out = Console(highlight=False)
        self.aside = Console(highlight=False, stderr=True)
        """For what is not the answer: progress, errors and hints."""

    def print_json(self, data: object, *, one_line: bool = False) -> None:
        compact = one_line or not sys.stdout.isatty()
        text = json_text(data) if compact else json.dumps(data, ensure_ascii=False, indent=2)
        # As bytes, because JSON is UTF-8 whatever the locale.
        click.echo(printable_lines(text).encode())

    def draw(self, picture: RenderableType) -> None:
        self.out.print(picture)

    def note(self, text: str) -> None:
        self.aside.print(plain(text, "dim"), soft_wrap=True)

    def fail(self, error: ErrorBody) -> None:
        """Say why a turn failed. A program gets the error as that turn's JSON too."""
        self.aside.print(plain(f"Error: {error.code}: {error.message}", "red"), soft_wrap=True)
        if self.as_json:
            self.print_json({"error": error.to_dict()}, one_line=True)
        elif error.details:
            for violation in error.details.violations or ():
                self.aside.print(Text("  ") + violation_line(violation))

    def waiting(self) -> AbstractContextManager[object]:
        return self.aside.status("Asking the model") if sys.stderr.isatty() else nullcontext()
