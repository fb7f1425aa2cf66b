"""Prints the report of `setup`, `doctor` or `clean`. Paths and causes come from files, so they are made printable."""

import json
from collections.abc import Iterator

import click

from ...adapters.clients.report import Report
from .terminal import printable_lines

_COLOURS = {"pass": "green", "fail": "red", "warning": "yellow"}
_LABEL_WIDTH = 9


def finish(report: Report, as_json: bool) -> None:
    """Print the report, and exit with its status."""
    click.echo(json.dumps(report.to_dict(), indent=2) if as_json else "\n".join(_lines(report)))
    click.get_current_context().exit(report.exit_status)


def _lines(report: Report) -> Iterator[str]:
    for check in report.checks:
        yield _labelled(check.status, f"{check.name}: {check.message}")
    for warning in report.warnings:
        yield _labelled("warning", warning)
    for path in report.paths:
        yield _labelled("changed" if report.changed else "planned", path)
    ending = "Restart the client to load the change." if report.changed else "Nothing was changed."
    yield f"{report.command}: {report.status}. {ending}"


def _labelled(label: str, text: str) -> str:
    body = printable_lines(text).replace("\n", "\n" + " " * _LABEL_WIDTH)
    return click.style(label.ljust(_LABEL_WIDTH), fg=_COLOURS.get(label)) + body
