"""`intent-runtime parse`: one message, one result."""

import sys
from pathlib import Path
from typing import Any

import click

from ...adapters.data_file import bad_file, errors_in, read_object
from ...engine.contract.errors import IntentError, over_limit
from ...engine.contract.request import Request
from ...engine.contract.result import IntentResult, Unread
from ...engine.contract.snapshot import Snapshot
from ...engine.contract.wire import JsonObject
from ...engine.lifecycle.carry import carry, continued
from .instance import FILE
from .recognising import Recognition, decoded, recognition_options, standard_input
from .screen import Screen
from .tree import result_tree


@click.command()
@click.argument("text", required=False)
@click.option("--baseline", type=FILE, help="An earlier result, or its `effective`, to go on from.")
@recognition_options
def parse(text: str | None, baseline: Path | None, as_json: bool, **given: Any) -> None:
    """Recognise the message TEXT, or the one on standard input."""
    if text is None and sys.stdin.isatty():
        raise click.UsageError("Give the message as TEXT or on standard input. For several, use chat.")
    recognition, screen = Recognition(**given), Screen(as_json)
    with recognition.intent() as intent:
        options: dict[str, Any] = {**recognition.options(intent)}
        if baseline:
            state, carried, unread = _earlier(baseline)
            options = continued(options, state, carried, intent.config.limits) | {"unread": unread or None}
        try:
            message = _piped(intent.config.limits.max_input_bytes) if text in (None, "-") else text
            with screen.waiting():
                result = intent.parse_sync(decoded(message), **options)
        except IntentError as error:
            screen.fail(error.to_body())
            sys.exit(1)
    if screen.as_json:
        screen.print_json(result.to_dict())
    else:
        screen.draw(result_tree(result))


def _earlier(path: Path) -> tuple[Snapshot, JsonObject, list[Unread]]:
    """The state in a file, and what a whole result also hands on: its context, and the messages still unread."""
    data = read_object(path)
    if data.keys() == {"error"}:
        raise bad_file(path, "It holds the error of a failed parse. Give the last result before that.")
    with errors_in(path):
        if "effective" not in data:
            return Snapshot.model_validate(data), {}, []
        result = IntentResult.model_validate(data)
        return result.effective, carry(Request(input=result.input), result), result.unread


def _piped(max_bytes: int) -> str:
    """Reading stops at the limit, so that an endless stream is refused at once. One line end is not counted."""
    text = standard_input().read(max_bytes + 2).removesuffix("\n")
    if len(text) > max_bytes:
        raise over_limit("input", "maxInputBytes", max_bytes, None, "bytes", "input")
    return text
