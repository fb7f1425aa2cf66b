"""`setup`, `doctor` and `clean`. Each imports its work when it runs, so that `--help` stays quick."""

import re
from collections.abc import Callable
from pathlib import Path

import click

from ...adapters.clients.hosts import HOSTS
from .setup_report import finish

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
def setup(host: str, name: str, dry_run: bool, as_json: bool, config: Path | None, env: list[str]) -> None:
    """Register the server with a client, and install the Skill."""
    from ...adapters.clients import commands

    finish(commands.set_up(HOSTS[host], name, config, env, dry_run=dry_run), as_json)


@_client_command
@click.option("--repair", is_flag=True, help="First write again what is missing or out of date.")
def doctor(host: str, name: str, dry_run: bool, as_json: bool, repair: bool) -> None:
    """Check a client's set-up by starting the server. No model is called."""
    from ...adapters.clients.doctor import examine
    from .probe import list_tools

    finish(examine(HOSTS[host], name, list_tools, repair=repair, dry_run=dry_run), as_json)


@_client_command
def clean(host: str, name: str, dry_run: bool, as_json: bool) -> None:
    """Remove what setup wrote, and nothing else."""
    from ...adapters.clients import commands

    finish(commands.clean(HOSTS[host], name, dry_run=dry_run), as_json)
