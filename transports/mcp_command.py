"""The `intent-runtime-mcp` command. It exits with 0 when it is stopped, 1 if it cannot start and 2 for bad arguments.

Arguments are checked before the configuration is loaded, and that before the SDK, so a mistake is reported at once.
"""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

import click

from ..engine.contract.errors import IntentError
from ..engine.lifecycle.sessions import SessionLimits
from .cli.terminal import printable_lines
from .http.settings import HttpSettings

if TYPE_CHECKING:
    from .tools import IntentTools

_Serve = Callable[["IntentTools"], None]
_FILE = click.Path(path_type=Path, readable=False)
_HTTP, _LIMITS = HttpSettings(), SessionLimits()


@click.command(name="intent-runtime-mcp")
@click.option("--config", type=_FILE, help="A .toml, .json, .py, .js or .mjs file. [default: host mode, no schema]")
@click.option("--transport", type=click.Choice(["stdio", "http"]), default="stdio", show_default=True)
@click.option("--host", help=f"HTTP: the address to listen on. [default: {_HTTP.host}]")
@click.option("--port", type=int, help=f"HTTP: the port. [default: {_HTTP.port}]")
@click.option("--path", help=f"HTTP: the endpoint's path. [default: {_HTTP.path}]")
@click.option("--public-origin", metavar="URL", help="HTTP: the scheme, host and port that clients use.")
@click.option(
    "--max-sessions",
    type=click.IntRange(min=1),
    default=_LIMITS.max_sessions,
    show_default=True,
    help="How many clients may hold a session.",
)
@click.option(
    "--session-ttl",
    type=click.FloatRange(min=0, max=1e9, min_open=True),
    metavar="SECONDS",
    default=_LIMITS.ttl_seconds,
    show_default=True,
    help="How long a session may be idle.",
)
@click.option("--trace", type=_FILE, help="Append each recognition to this file. It will hold users' text.")
@click.version_option(package_name="intent-runtime", message="%(package)s %(version)s")
def _command(
    config: Path | None, transport: str, max_sessions: int, session_ttl: float, trace: Path | None, **http: Any
) -> None:
    """An MCP server that turns a person's message into checked, structured intent.

    Over HTTP, set INTENT_RUNTIME_TOKEN to require that bearer token.
    """
    if not session_ttl > 0:
        raise click.UsageError("--session-ttl should be a number of seconds.")
    given = {name: value for name, value in http.items() if value is not None}
    serve = _over_http(given) if transport == "http" else _over_stdio(given)
    _run(serve, config, SessionLimits(max_sessions=max_sessions, ttl_seconds=session_ttl), trace)


def main() -> None:
    # Until a transport takes the signals over, either one interrupts the start.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(click.Abort, KeyboardInterrupt):
            _command(standalone_mode=False)
    except click.UsageError as error:
        _fail(2, f"{error.format_message()} See --help.")
    except IntentError as error:
        _fail(1, str(error))
    except OSError as error:
        _fail(1, f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(status: int, message: str) -> NoReturn:
    click.echo(f"intent-runtime-mcp: {printable_lines(message)}", err=True)
    sys.exit(status)


def _over_http(given: dict[str, Any]) -> _Serve:
    try:
        settings = HttpSettings(**given, token=os.environ.get("INTENT_RUNTIME_TOKEN"))
    except IntentError as error:
        raise click.UsageError(error.message) from None

    def serve(tools: "IntentTools") -> None:
        from .http.serve import serve_http

        serve_http(tools, settings)

    return serve


def _over_stdio(given: dict[str, Any]) -> _Serve:
    if given:
        raise click.UsageError(f"--{next(iter(given)).replace('_', '-')} needs --transport http.")
    stdin, stdout = _claim_standard_streams()

    def serve(tools: "IntentTools") -> None:
        from .stdio import serve_stdio

        serve_stdio(tools, stdin, stdout)

    return serve


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """The protocol's two pipes. From here on, whatever else reads stdin finds nothing, and prints go to stderr."""
    with Path(os.devnull).open("r+b") as nothing:
        wire = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(nothing.fileno(), 0)
        os.dup2(2 if sys.stderr else nothing.fileno(), 1)
    sys.stdout = sys.stderr
    return wire


def _run(serve: _Serve, config_path: Path | None, limits: SessionLimits, trace_path: Path | None) -> None:
    from ..adapters.config_file import load_config

    config = load_config(config_path)
    with ExitStack() as stack:
        on_transition = None
        if trace_path:
            from ..adapters.trace import Trace

            trace = stack.enter_context(Trace(trace_path))
            on_transition = trace.on_transition
            for name, intent in config.instances.items():
                trace.watch(intent, name)

        from .operations import log_operations
        from .tools import IntentTools

        log_operations(config.instances)
        tools = IntentTools(
            config.instances,
            mode=config.mode,
            tool_prefix=config.tool_prefix,
            limits=limits,
            on_transition=on_transition,
        )
        serve(tools)


if __name__ == "__main__":
    main()
