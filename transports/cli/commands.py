"""The `intent-runtime` command. A command's module is loaded only when it is used, so each starts quickly.

A failure that the user can mend is one message on stderr and exit status 1, never a traceback.
"""

from importlib import import_module
from typing import Any

import click

from ...engine.contract.errors import IntentError
from .terminal import printable, printable_lines

# The module that defines each command under the command's own name, and the command's line in --help.
_COMMANDS = {
    "parse": ("parse", "Recognise one message."),
    "chat": ("chat", "Recognise message after message, carrying the state."),
    "eval": ("eval", "Score a model on labelled conversations."),
    "inspect": ("traces", "Turn a trace into a page to step through."),
    "replay": ("traces", "Run a trace through today's engine and configuration."),
    "conversations": ("conversations", "List, show or erase stored conversations."),
    "setup": ("setup", "Register the MCP server with a client."),
    "doctor": ("setup", "Check a client's set-up."),
    "clean": ("setup", "Remove what setup wrote."),
    "hook": ("setup", "Answer one event of a coding agent's client."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(import_module(f".{_COMMANDS[cmd_name][0]}", __package__), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except IntentError as error:
            raise click.ClickException(printable_lines(str(error))) from None
        except click.UsageError as error:
            # Click repeats a stray argument as it came, and that may be part of a message.
            raise click.UsageError(printable_lines(error.format_message().replace("\n\t", " ")), error.ctx) from None
        except BrokenPipeError:
            raise  # The reader has all that it wants, as `head` does. Click ends quietly.
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
            raise click.ClickException(printable(cause)) from None


@click.group("intent-runtime", cls=_Commands)
@click.version_option(package_name="intent-runtime", message="%(package)s %(version)s")
def cli() -> None:
    """Turns a person's message into checked, structured intent."""
