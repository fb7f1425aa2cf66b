"""`setup`, `doctor`, `clean` and `hook`. Each imports its work when it runs, so that `--help` stays quick."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TextIO

import click

from ...adapters.clients.hosts import HOSTS
from ...adapters.clients.report import Report
from .terminal import printable_lines

_PATIENCE_SECONDS = 60
_COLOURS = {"pass": "green", "fail": "red", "warning": "yellow"}
_LABEL_WIDTH = 9
# The name becomes a key in the client's settings and the Skill's folder.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|[a-z_]+")


def _name(_context: click.Context, _option: click.Parameter, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise click.BadParameter("use 1 to 64 ASCII letters, digits, - or _, starting with a letter or digit.")
    return name


def _variables(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> list[str]:
    if not all(map(_VARIABLE.fullmatch, names)):
        # What was given is not repeated, since it may be a key.
        raise click.BadParameter("give a variable's name, such as HTTPS_PROXY. Its value is never saved.")
    return sorted(set(names))


def _client_command(run: Callable[..., None]) -> click.Command:
    """A command with the options that all three have, ahead of its own."""
    shared = [
        click.Option(["--host"], type=click.Choice(list(HOSTS)), required=True, help="The client."),
        click.Option(["--name"], default="intent-runtime", show_default=True, callback=_name, help="The entry's name."),
        click.Option(["--dry-run"], is_flag=True, help="Say what would change, and change nothing."),
        click.Option(["--json", "as_json"], is_flag=True, help="Print the report as JSON."),
    ]
    return click.command(params=list[click.Parameter](shared))(run)


@_client_command
@click.option("--config", type=click.Path(path_type=Path), help="The server's configuration. Default: host mode.")
@click.option("--env", metavar="NAME", multiple=True, callback=_variables, help="Have this variable passed on too.")
@click.option("--store", metavar="ADDRESS", help="sqlite:PATH or memory. Default: a file in your data folder.")
@click.option("--hooks/--no-hooks", default=None, help="Store prompts, bring rules back and stop forbidden commands.")
def setup(
    host: str,
    name: str,
    dry_run: bool,
    as_json: bool,
    config: Path | None,
    env: list[str],
    store: str | None,
    hooks: bool | None,
) -> None:
    """Register the server with a client, and install the Skill."""
    from ...adapters.clients import commands

    _finish(commands.set_up(HOSTS[host], name, config, env, store=store, hooks=hooks, dry_run=dry_run), as_json)


@_client_command
@click.option("--repair", is_flag=True, help="First write again what is missing or out of date.")
def doctor(host: str, name: str, dry_run: bool, as_json: bool, repair: bool) -> None:
    """Check a client's set-up by starting the server. No model is called."""
    from ...adapters.clients.doctor import examine

    _finish(examine(HOSTS[host], name, _list_tools, repair=repair, dry_run=dry_run), as_json)


@_client_command
def clean(host: str, name: str, dry_run: bool, as_json: bool) -> None:
    """Remove what setup wrote, and nothing else."""
    from ...adapters.clients import commands

    _finish(commands.clean(HOSTS[host], name, dry_run=dry_run), as_json)


@click.command()
@click.option("--host", metavar="CLIENT", help="claude-code, codex, gemini or cursor. Default: told from the event.")
@click.option("--store", metavar="ADDRESS", help="sqlite:PATH. Default: the file in your data folder.")
@click.option("--retention-days", metavar="DAYS", help="How long an idle conversation is kept. Default: 30.")
@click.option("--tool-prefix", metavar="PREFIX", help="The server's toolPrefix.")
def hook(**options: str | None) -> None:
    """Answer one event of a coding agent's client, given as JSON on stdin. setup --hooks registers this command."""
    from ..hook import run

    run([f"--{name}={value}" for name, value in options.items() if value is not None])


def _finish(report: Report, as_json: bool) -> None:
    """Print the report, and exit with its status. Paths and causes come from files, so they are made printable."""
    text = json.dumps(report.to_dict(), indent=2) if as_json else "\n".join(_lines(report))
    # A pipe on Windows may be cp1252, which lacks most letters that a path can have.
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding))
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


def _list_tools(command: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """Start the server as the least helpful client would: in an empty folder, with a bare PATH and few variables."""
    import anyio
    from mcp import Client, StdioServerParameters, stdio_client

    from ...adapters.clients.doctor import ProbeError

    async def ask(server: StdioServerParameters, log: TextIO) -> list[str]:
        with anyio.fail_after(_PATIENCE_SECONDS):
            async with Client(stdio_client(server, errlog=log), mode="legacy") as client:
                return [tool.name for tool in (await client.list_tools()).tools]

    with TemporaryDirectory() as folder, TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        environment = {"PATH": os.defpath, **variables}
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=environment, cwd=folder)
        try:
            return anyio.run(ask, server, log)
        except TimeoutError:
            raise ProbeError(f"it gave no answer in {_PATIENCE_SECONDS} seconds.") from None
        except OSError as error:
            raise ProbeError(f"{error.strerror}.") from None
        except Exception:
            # The SDK can only say that the connection closed. The server's last line says why.
            log.seek(0)
            raise ProbeError(log.read().strip().rpartition("\n")[2] or "it stopped without a message.") from None
