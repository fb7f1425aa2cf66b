"""Adds, replaces and removes one table of a TOML file, leaving every other character where it is.

tomlkit only writes the table. It counts the comments below a table as part of it, so deleting with it would lose them.
"""

import json
import re
import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress

import tomlkit
from pydantic import JsonValue

from .files import LossError, line_end

_LAST_BLANK_LINE = re.compile(r"(?<![^\n])\r?\n\Z")


def read(text: str) -> JsonValue:
    # Floats stay text, because `nan` would not equal itself when a file is compared with its edit.
    return tomllib.loads(text, parse_float=str)


def snippet(document: dict[str, JsonValue]) -> str:
    return tomlkit.dumps(document)  # pyright: ignore[reportUnknownMemberType]


def put(text: str, path: Sequence[str | int], value: JsonValue) -> str:
    key, name = map(str, path)
    newline = line_end(text)
    table = snippet({key: {name: value}}).replace("\n", newline)
    if name in tomllib.loads(text).get(key, {}):
        start, end = _span(text, key, name)
        return text[:start] + table + text[end:]
    if text:
        text += newline if text.endswith("\n") else newline * 2
    return text + table


def remove(text: str, path: Sequence[str | int], added: Collection[tuple[str | int, ...]]) -> str:
    """`added` changes nothing here: the table of servers was only ever implied by our header."""
    start, end = _span(text, *map(str, path))
    return _LAST_BLANK_LINE.sub("", text[:start]) + text[end:]


def _span(text: str, key: str, name: str) -> tuple[int, int]:
    """The fewest lines, from the table's header on, that say all that the file says of the entry."""
    alone = {key: {name: tomllib.loads(text)[key][name]}}
    header = rf"""^[ \t]*\[\s*["']?{key}["']?\s*\.\s*["']?{re.escape(name)}["']?\s*\]"""
    for found in re.finditer(header, text, re.MULTILINE):
        table = ""
        for line in text[found.start() :].splitlines(keepends=True):
            table += line
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(table) == alone:
                    if table.count("#") > json.dumps(alone).count("#"):
                        raise LossError("there is a comment inside the entry")
                    return found.start(), found.start() + len(table)
    raise LossError("the entry is no longer one table of its own")
