"""Adds, replaces and removes one member of a JSON file's object, leaving every other character where it is.

A new member goes first, because there it needs no comma after someone else's value.
"""

import json
import re
from typing import NamedTuple

from pydantic import JsonValue

from ..jsonc import blank_comments, read_jsonc, strict_json
from .splicing import LossError, line_end

_SEPARATORS = re.compile(r"[\s,:]*")
_REST_OF_LINE = re.compile(r"[ \t]*(//[^\r\n]*)?\r?\n")
_FIRST_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def read(text: str) -> JsonValue:
    return read_jsonc(text) if blank_comments(text).strip() else {}


def snippet(key: str, name: str, entry: JsonValue) -> str:
    return json.dumps({key: {name: entry}}, indent=2, ensure_ascii=False)


def put(text: str, key: str, name: str, entry: JsonValue) -> str:
    if not blank_comments(text).strip():
        text += (line_end(text) if text else "") + "{}" + line_end(text)
    root = _root(text)
    servers = _members(text, root).get(key)
    if servers is None:
        return _insert(text, root, 1, key, {name: entry})
    member = _members(text, servers.value).get(name)
    if member is None:
        return _insert(text, servers.value, 2, name, entry)
    _refuse_comments(text[member.value : member.end])
    return text[: member.value] + _written(text, entry, 2) + text[member.end :]


def remove(text: str, key: str, name: str, *, with_key: bool) -> str:
    """`with_key` also removes the object of servers, if nothing at all is left in it."""
    root = _root(text)
    text = _delete(text, _members(text, _members(text, root)[key].value)[name])
    servers = _members(text, root)[key]
    emptied = not text[servers.value + 1 : servers.end - 1].strip()
    return _delete(text, servers) if with_key and emptied else text


def _root(text: str) -> int:
    return blank_comments(text).index("{")


def _members(text: str, brace: int) -> dict[str, _Member]:
    """Where each member is, of the object that opens at `brace`."""
    plain, decode = strict_json(text), json.JSONDecoder().raw_decode
    members: dict[str, _Member] = {}
    end = brace + 1
    while plain[start := _past_separators(plain, end)] != "}":
        name, end = decode(plain, start)
        value = _past_separators(plain, end)
        _, end = decode(plain, value)
        members[name] = _Member(start, value, end)
    return members


def _past_separators(plain: str, position: int) -> int:
    separators = _SEPARATORS.match(plain, position)
    return separators.end() if separators else position


def _indent(text: str) -> str:
    first = _FIRST_INDENT.search(text)
    return first[0] if first else "  "


def _written(text: str, value: JsonValue, depth: int) -> str:
    """`value` in the indentation and line ends of `text`."""
    indent = _indent(text)
    return json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", line_end(text) + indent * depth)


def _insert(text: str, brace: int, depth: int, name: str, value: JsonValue) -> str:
    at, comma = brace + 1, "," if _members(text, brace) else ""
    lines = f"{_indent(text) * depth}{json.dumps(name)}: {_written(text, value, depth)}{comma}{line_end(text)}"
    if rest_of_line := _REST_OF_LINE.match(text, at):
        at, added = rest_of_line.end(), lines
    elif comma:
        added = f"{json.dumps(name)}: {json.dumps(value, ensure_ascii=False)},"
    else:
        added = line_end(text) + lines + _indent(text) * (depth - 1)
    return text[:at] + added + text[at:]


def _delete(text: str, member: _Member) -> str:
    start, _, end = member
    _refuse_comments(text[start:end])
    plain = blank_comments(text)
    following, preceding = len(plain) - len(plain[end:].lstrip()), len(plain[:start].rstrip()) - 1
    before, after = text[:start], text[end:]
    # One comma goes with the member: its own, or else the one that led to it.
    if plain[following] == ",":
        after = text[end:following] + text[following + 1 :]
    elif plain[preceding] == ",":
        before = text[:preceding] + text[preceding + 1 : start]
    rest_of_line, newline, next_lines = after.partition("\n")
    if before.rstrip(" \t").endswith("\n") and newline and not rest_of_line.strip():
        return before.rstrip(" \t") + next_lines
    return before + after


def _refuse_comments(part: str) -> None:
    if blank_comments(part) != part:
        raise LossError("there is a comment inside the entry")
