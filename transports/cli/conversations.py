"""`intent-runtime conversations`: list, show and erase what a store holds. It never creates a store."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any

import click

from ...adapters.config_file import load_config
from ...adapters.stores import chosen_address, default_address, open_store, sqlite_path
from ...adapters.stores.sqlite import SqliteStore
from ...engine.contract.store import LOCAL_USER, NOBODY, Store
from ...engine.lifecycle.conversation_store import Conversations
from .terminal import printable, printable_lines

_YEAR_9999 = 253_370_764_800


@click.group()
def conversations() -> None:
    """List, show or erase stored conversations.

    With no --store or --config, the store is the one that `setup` gives to clients by default.
    """


def _on_a_store(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options that name a store and an owner, and gives the command that store, open."""

    @click.option("--store", metavar="ADDRESS", help="sqlite:PATH or a Redis URL. [default: INTENT_RUNTIME_STORE]")
    @click.option("--config", type=click.Path(path_type=Path), help="A server's configuration that names the store.")
    @click.option("--owner", default=LOCAL_USER, help="As `list --owners` shows it. [default: the local user]")
    @wraps(command)
    def run(store: str | None, config: Path | None, **options: Any) -> None:
        with closing(_open(store, config)) as opened:
            command(opened, **options)

    return run


def _open(address: str | None, config: Path | None) -> Store:
    # The order is the server's own, so that the same arguments reach the same store.
    address = chosen_address(address)
    if address is None and config and (address := load_config(config, executors=False).store) is None:
        raise click.ClickException(printable(f"{config} names no store. Give --store."))
    resolved = address or default_address()
    if resolved == "memory":
        raise click.ClickException("A memory store is inside its server's process, and ends with it.")
    if not (path := sqlite_path(resolved)):
        return open_store(resolved)
    # A mistyped path must not pass for a store from which everything has been erased.
    if resolved != default_address() and not path.exists():
        raise click.ClickException(printable(f"There is no store at {path}."))
    if address is None:
        # `setup` may have been given another, and nobody should think that one empty or erased.
        click.echo(printable(f"Using the default store, {path}. For another, give --store."), err=True)
    return SqliteStore(path, create=False)


@conversations.command("list")
@_on_a_store
@click.option("--owners", is_flag=True, help="List the owners instead, each with its number of conversations.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def list_(store: Store, owner: str, owners: bool, as_json: bool) -> None:
    """List an owner's conversations, the latest first."""
    rows: list[dict[str, object]]
    if owners:
        counts = Counter(entry.key.owner for entry in store.entries("conversation"))
        rows = [{"conversations": count, "owner": name} for name, count in counts.most_common()]
    elif owner == NOBODY:
        raise click.ClickException("Conversations with no owner are not listed, since their names are their secrets.")
    else:
        rows = [
            {"written": _time(written), "expires": _time(expires), "bytes": size, "conversation": key.name}
            for key, size, written, expires in Conversations(store, owner).list()
        ]
    if as_json:
        for row in rows:
            click.echo(printable(json.dumps(row, ensure_ascii=False)))
    elif rows:
        # Only the last column holds users' text, so nothing depends on how wide a terminal draws it.
        for *cells, name in [[heading.upper() for heading in rows[0]], *(row.values() for row in rows)]:
            click.echo("".join(f"{cell:<22}" for cell in cells) + (printable(str(name)) or '""'))
    else:
        click.echo("No conversations." if owners else "No conversations of this owner. Try --owners.", err=True)


@conversations.command()
@_on_a_store
@click.argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print all that is stored, as `Conversation.load` takes it.")
def show(store: Store, owner: str, name: str, as_json: bool) -> None:
    """Show a conversation's goals, rules, values and unread messages."""
    if (record := Conversations(store, owner).read(name)) is None:
        raise _unknown([name])
    if as_json:
        click.echo(printable(record.to_json()))
    else:
        click.echo(printable_lines(record.as_text(name, max_bytes=sys.maxsize)))


@conversations.command()
@_on_a_store
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--all", "everything", is_flag=True, help="Erase all of the owner's conversations and handoffs.")
def forget(store: Store, owner: str, names: tuple[str, ...], everything: bool) -> None:
    """Erase conversations, with the handoffs that hold their text. This cannot be undone."""
    if everything == bool(names):
        raise click.UsageError("Give either the names of conversations or --all.")
    held = Conversations(store, owner)
    unknown = [name for name in dict.fromkeys(names) if not held.forget(name)]
    erased = held.forget_all() if everything else len(set(names)) - len(unknown)
    click.echo(f"Erased {erased} conversation{'' if erased == 1 else 's'}.")
    if unknown:
        raise _unknown(unknown)
    if everything and (others := len(store.entries("conversation"))):
        click.echo(f"The store still holds {others} of other owners: see `conversations list --owners`.")


def _unknown(names: list[str]) -> click.ClickException:
    return click.ClickException(printable(f"This owner has no conversation named {', '.join(names)}."))


def _time(seconds: float) -> str:
    return "never" if seconds > _YEAR_9999 else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
