"""What the converters share: the command line, the choice of dialogues, and the shape of a label."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import click

Json = dict[str, Any]


def spread(dialogues: list[Json], kind_of: Callable[[Json], Hashable]) -> list[Json]:
    """The first dialogue of each kind, then the second of each, and so on: any slice has many kinds."""
    kinds: defaultdict[Hashable, list[Json]] = defaultdict(list)
    for dialogue in dialogues:
        kinds[kind_of(dialogue)].append(dialogue)
    return list(filter(None, chain.from_iterable(zip_longest(*kinds.values()))))


def distinct(values: Iterable[Any]) -> list[Any]:
    return list({json.dumps(value): value for value in values}.values())


def labels(required: dict[str, list[Any]], tolerated: dict[str, list[Any]]) -> Json:
    """A turn's `values`, from the spellings that each field must hold one of and the values that it may hold."""
    values: Json = {}
    for field in required | tolerated:
        any_of = distinct(required.get(field, []))
        tolerate = [value for value in distinct(tolerated.get(field, [])) if value not in any_of]
        if label := {key: part for key, part in (("anyOf", any_of), ("tolerate", tolerate)) if part}:
            values[field] = label
    return values


def converter(convert: Callable[[Path, slice], Json], help: str | None) -> click.Command:
    @click.command(help=help)
    @click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
    @click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
    @click.option("--offset", type=click.IntRange(0), default=0, show_default=True, help="Dialogues to pass over.")
    @click.option("--count", type=click.IntRange(1), default=17, show_default=True, help="Dialogues to take.")
    def main(data: Path, output: Path, offset: int, count: int) -> None:
        try:
            labelled = convert(data, slice(offset, offset + count))
        except FileNotFoundError as error:
            raise click.BadParameter(f"{error.filename} does not exist.", param_hint="DATA") from None
        if not (conversations := labelled["conversations"]):
            raise click.BadParameter("it is past the last dialogue.", param_hint="--offset")
        output.write_text(json.dumps({"version": 1, **labelled}, ensure_ascii=False, indent=1), encoding="utf-8")
        turns = sum("user" in turn for each in conversations for turn in each["turns"])
        click.echo(f"{output}: {len(conversations)} conversations, {turns} turns")

    return main
