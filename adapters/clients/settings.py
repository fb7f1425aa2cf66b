"""A client's settings file, with our entries put in or taken out.

Every edit is read back before it is offered. If anything but our entry would differ, there is no edit.
"""

import os
from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

from pydantic import JsonValue

from ...engine.contract.wire import JsonObject
from . import json_splice, toml_splice
from .files import FileChange, LossError, read_if_present
from .records import Padding, Scaffold, digest

Place = tuple[str | int, ...]
"""The keys and indices that lead to a value."""


class Splicer(Protocol):
    """A format's module."""

    def read(self, text: str) -> JsonValue: ...
    def snippet(self, document: JsonObject) -> str: ...
    def put(self, text: str, path: Sequence[str | int], value: JsonValue) -> str: ...
    def remove(self, text: str, path: Sequence[str | int], added: Collection[Place]) -> str: ...


def splicer_for(path: Path) -> Splicer:
    return toml_splice if path.suffix == ".toml" else json_splice


class SettingsFile:
    """Edits add up in memory, and `scaffold` notes what else had to be added to make room for them.

    Raises `LossError` for a file that cannot be understood, or an edit that is not safe.
    """

    def __init__(self, path: Path, splicer: Splicer, scaffold: Scaffold) -> None:
        self.path, self.scaffold = path, scaffold
        self._splicer = splicer
        self._content = read_if_present(path)
        try:
            self._text = self._original = (self._content or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            raise LossError("it is not UTF-8 text") from None

    def get(self, place: Place) -> JsonValue:
        """The value at `place`, or None if there is none."""
        found = _along(self._document(self._text), place)
        return found[-1] if len(found) > len(place) else None

    def items(self, place: Place) -> list[JsonValue]:
        """The list at `place`, which is empty if there is none."""
        self.get((*place, 0))
        found = self.get(place)
        return found if isinstance(found, list) else []

    def put(self, place: Place, value: JsonValue) -> None:
        before, present = self._text, len(_along(self._document(self._text), place))
        text = self._splicer.put(before, place, value)
        self._accept(text, place, value)
        if present <= len(place):
            added = [place[:length] for length in range(present, len(place))]
            self.scaffold.added += [each for each in added if each not in self.scaffold.added]
            if (padded := self._splicer.remove(text, place, added)) != before:
                start = len(os.path.commonprefix([padded, before]))  # noqa: RUF071 (texts, not paths)
                self.scaffold.paddings[digest(padded)] = Padding(start=start, length=len(padded) - len(before))

    def remove(self, place: Place) -> None:
        text = self._splicer.remove(self._text, place, self.scaffold.added)
        if padding := self.scaffold.paddings.get(digest(text)):
            text = text[: padding.start] + text[padding.start + padding.length :]
        self._accept(text, place, None)

    def changes(self, created: bool) -> list[FileChange]:
        """All the edits as one change. A file that we `created` goes when nothing is left in it."""
        if self._text == self._original:
            return []
        marked = (self._content or b"").startswith(BOM_UTF8)
        content = self._text.encode("utf-8-sig" if marked else "utf-8")
        return [FileChange(self.path, self._content, None if created and not content else content)]

    def _document(self, text: str) -> JsonObject:
        try:
            document = self._splicer.read(text)
        except (ValueError, RecursionError) as error:
            raise LossError(f"it does not parse ({error})") from None
        if not isinstance(document, dict):
            raise LossError("it does not hold an object")
        return document

    def _accept(self, text: str, place: Place, value: JsonValue) -> None:
        """Take `text` as the new text, if it differs by `value` at `place` alone. None stands for no value."""
        expected = _pruned(_with(self._document(self._text), place, value), place[:-1])
        try:
            intact = _pruned(self._document(text), place[:-1]) == expected
        except LossError:
            intact = False
        if not intact:
            raise LossError(f"the way its {place[0]} is written leaves no safe place for the edit")
        if self._content is not None and self.path.stat().st_nlink > 1:
            raise LossError("it has a second hard link, which would keep the old content")
        if self._content is not None and not os.access(self.path, os.W_OK):
            raise LossError("it is read-only")
        self._text = text


def _along(document: JsonObject, place: Place) -> list[JsonValue]:
    """The document, and then the value at each step of `place` for as long as there is one."""
    found: list[JsonValue] = [document]
    for depth, step in enumerate(place):
        match found[-1], step:
            case dict(table), str(key) if key in table:
                if table[key] is None:
                    raise LossError(f"its {key} is null")
                found.append(table[key])
            case list(items), int(index) if index < len(items):
                found.append(items[index])
            case (dict(), str()) | (list(), int()):
                break
            case _:
                raise LossError(f"its {place[depth - 1]} is not a {'list' if isinstance(step, int) else 'table'}")
    return found


def _with(holder: JsonValue, place: Place, value: JsonValue) -> JsonValue:
    if not place:
        return value
    step = place[0]
    if isinstance(step, int):
        items = holder if isinstance(holder, list) else []
        return [*items[:step], *([] if value is None else [value]), *items[step + 1 :]]
    table = dict(holder) if isinstance(holder, dict) else {}
    table[step] = _with(table.get(step), place[1:], value)
    if table[step] is None:
        del table[step]
    return table


def _pruned(holder: JsonValue, place: Place) -> JsonValue:
    """`holder` without the empty objects and lists along `place`, since those come and go with our entries."""
    if not (place and isinstance(holder, dict) and (key := str(place[0])) in holder):
        return holder
    others = {name: value for name, value in holder.items() if name != key}
    return others | {key: inner} if (inner := _pruned(holder[key], place[1:])) else others
