"""The `intent-runtime-mcp` command. It exits with 0 when it is stopped, 1 if it cannot start and 2 for bad arguments.

Arguments are checked before the configuration is loaded, and that before the SDK, so a mistake is reported at once.
"""

import os
import signal
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

import click

from ..adapters.config_file import DAY_SECONDS, MAX_RETENTION_DAYS, RETENTION_DAYS, ServerConfig, load_config
from ..adapters.stores import chosen_address, is_redis, open_store
from ..engine.contract.errors import IntentError
from ..engine.contract.store import Store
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
@click.option(
    "--store",
    metavar="ADDRESS",
    help="Keep handoffs and named conversations in: memory, sqlite:PATH, redis://HOST or rediss://HOST.",
)
@click.option(
    "--retention-days",
    type=click.FloatRange(min=0, max=MAX_RETENTION_DAYS, min_open=True),
    metavar="DAYS",
    help=f"How long an idle conversation is kept. [default: {RETENTION_DAYS}]",
)
@click.option("--transport", type=click.Choice(["stdio", "http"]), default="stdio", show_default=True)
@click.option("--host", help=f"HTTP: the address to listen on. [default: {_HTTP.host}]")
@click.option("--port", type=int, help=f"HTTP: the port. [default: {_HTTP.port}]")
@click.option("--path", help=f"HTTP: the endpoint's path. [default: {_HTTP.path}]")
@click.option("--public-origin", metavar="URL", help="HTTP: the scheme, host and port that clients use.")
@click.option("--stateless", is_flag=True, default=None, help="HTTP: keep no sessions. A Redis store implies it.")
@click.option("--max-connections", type=int, help=f"HTTP: connections at once. [default: {_HTTP.max_connections}]")
@click.option(
    "--stop-timeout",
    type=float,
    metavar="SECONDS",
    help=f"HTTP: how long calls in flight may go on after a signal. [default: {_HTTP.stop_timeout}]",
)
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
    config: Path | None,
    store: str | None,
    retention_days: float | None,
    transport: str,
    max_sessions: int,
    session_ttl: float,
    trace: Path | None,
    **http: Any,
) -> None:
    """An MCP server that turns a person's message into checked, structured intent.

    Over HTTP, set INTENT_RUNTIME_TOKEN to require that bearer token. INTENT_RUNTIME_STORE stands in for --store, and
    keeps a password out of the list of processes. Both --store and --retention-days win over the configuration file.
    """
    if not session_ttl > 0:
        raise click.UsageError("--session-ttl should be a number of seconds.")
    if retention_days is not None and not retention_days > 0:
        raise click.UsageError("--retention-days should be a number of days.")
    with _as_usage_error():
        address = chosen_address(store)
    given = {name: value for name, value in http.items() if value is not None}
    serve = _over_http(given) if transport == "http" else _over_stdio(given)
    loaded = load_config(config)
    retention = retention_days * DAY_SECONDS if retention_days else loaded.conversation_ttl
    loaded = replace(loaded, store=address or loaded.store, conversation_ttl=retention)
    _run(serve, loaded, SessionLimits(max_sessions=max_sessions, ttl_seconds=session_ttl), trace)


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


def _tell(message: str) -> None:
    click.echo(f"intent-runtime-mcp: {printable_lines(message)}", err=True)


def _fail(status: int, message: str) -> NoReturn:
    _tell(message)
    sys.exit(status)


@contextmanager
def _as_usage_error() -> Generator[None]:
    try:
        yield
    except IntentError as error:
        raise click.UsageError(error.message) from None


def _over_http(given: dict[str, Any]) -> _Serve:
    with _as_usage_error():
        settings = HttpSettings(**given, token=os.environ.get("INTENT_RUNTIME_TOKEN"))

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


@contextmanager
def _opened(address: str) -> Generator[Store]:
    """A store that can never work stops the start. Redis may only be late, so the server then starts without it."""
    with closing(open_store(address)) as store:
        try:
            store.ping()
        except IntentError as error:
            if not (error.retryable and is_redis(address)):
                raise
            _tell(f"{error} Calls will fail until it answers.")
        yield store


def _run(serve: _Serve, config: ServerConfig, limits: SessionLimits, trace_path: Path | None) -> None:
    with ExitStack() as stack:
        store = stack.enter_context(_opened(config.store)) if config.store else None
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
            store=store,
            conversation_ttl=config.conversation_ttl,
            on_transition=on_transition,
        )
        serve(tools)


if __name__ == "__main__":
    main()
