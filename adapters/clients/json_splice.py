"""Adds, replaces and removes one value of a JSON file, leaving every other character where it is.

A new member of an object goes first, because there it needs no comma after someone else's value. A new item of a list
goes last, because Codex remembers by their places which hooks the user has trusted.
"""

import json
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pydantic import JsonValue

from ..data_file import blank_comments, read_jsonc, strict_json
from .files import LossError, line_end

_SEPARATORS = re.compile(r"[\s,:]*")
_REST_OF_LINE = re.compile(r"[ \t]*(//[^\r\n]*)?\r?\n")
_FIRST_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


class _Member(NamedTuple):
    start: int
    value: int
    end: int


def read(text: str) -> JsonValue:
    return read_jsonc(text) if blank_comments(text).strip() else {}


def snippet(document: dict[str, JsonValue]) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False)


def put(text: str, path: Sequence[str | int], value: JsonValue) -> str:
    """What is missing along `path` is added too. An index past the end of a list appends to it."""
    if not blank_comments(text).strip():
        text += (line_end(text) if text else "") + "{}" + line_end(text)
    found = _along(text, path)
    holder, depth = found[-1], len(found)
    if depth > len(path):
        _refuse_comments(text[holder.value : holder.end])
        return text[: holder.value] + _written(text, value, len(path)) + text[holder.end :]
    for step in reversed(path[depth:]):
        value = [value] if isinstance(step, int) else {step: value}
    name = path[depth - 1]
    if isinstance(name, str):
        return _insert(text, holder.value, depth, f"{json.dumps(name)}: ", value)
    if items := _members(text, holder.value):
        end = items[len(items) - 1].end
        return f"{text[:end]},{line_end(text)}{_indent(text) * depth}{_written(text, value, depth)}{text[end:]}"
    return _insert(text, holder.value, depth, "", value)


def remove(text: str, path: Sequence[str | int], added: Collection[tuple[str | int, ...]]) -> str:
    """Also removes the objects and lists around the value that we `added`, if nothing at all is left in them."""
    member = _along(text, path)[-1]
    _refuse_comments(text[member.start : member.end])
    before = text[: member.start].rstrip()
    appended = isinstance(path[-1], int) and before.endswith(",") and blank_comments(before).endswith(",")
    text = before[:-1] + text[member.end :] if appended else _delete(text, member)
    if (outer := tuple(path[:-1])) in added:
        holder = _along(text, outer)[-1]
        if not text[holder.value + 1 : holder.end - 1].strip():
            return remove(text, outer, added)
    return text


def _along(text: str, path: Sequence[str | int]) -> list[_Member]:
    """The root, and then the value at each step of `path` for as long as there is one."""
    root = blank_comments(text).index("{")
    found = [_Member(root, root, len(text))]
    for step in path:
        if (member := _members(text, found[-1].value).get(step)) is None:
            break
        found.append(member)
    return found


def _members(text: str, bracket: int) -> dict[str | int, _Member]:
    """Where each member or item is, of the object or list that opens at `bracket`."""
    plain, decode = strict_json(text), json.JSONDecoder().raw_decode
    members: dict[str | int, _Member] = {}
    end = bracket + 1
    while plain[start := _past_separators(plain, end)] not in "]}":
        name, end = decode(plain, start) if plain[bracket] == "{" else (len(members), start)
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


def _insert(text: str, bracket: int, depth: int, label: str, value: JsonValue) -> str:
    at, comma = bracket + 1, "," if _members(text, bracket) else ""
    lines = f"{_indent(text) * depth}{label}{_written(text, value, depth)}{comma}{line_end(text)}"
    if rest_of_line := _REST_OF_LINE.match(text, at):
        at, added = rest_of_line.end(), lines
    elif comma:
        added = f"{label}{json.dumps(value, ensure_ascii=False)},"
    else:
        added = line_end(text) + lines + _indent(text) * (depth - 1)
    return text[:at] + added + text[at:]


def _delete(text: str, member: _Member) -> str:
    start, _, end = member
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
