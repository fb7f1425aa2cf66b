"""A client's settings file, with our entry put in or taken out.

Every edit is read back before it is offered. If anything but our entry would differ, there is no edit.
"""

import os
from codecs import BOM_UTF8
from pathlib import Path

from pydantic import JsonValue

from ...engine.contract.wire import JsonObject
from . import json_splice, toml_splice
from .files import read_if_present
from .records import Padding, Scaffold, digest
from .splicing import LossError, Splicer


def splicer_for(path: Path) -> Splicer:
    return toml_splice if path.suffix == ".toml" else json_splice


class SettingsFile:
    """Raises `LossError` for a file that cannot be understood, or an edit that is not safe."""

    def __init__(self, path: Path, splicer: Splicer, key: str, name: str) -> None:
        self.path = path
        self.content = read_if_present(path)
        self._splicer, self._key, self._name = splicer, key, name
        try:
            self._text = (self.content or b"").decode("utf-8-sig")
        except UnicodeDecodeError:
            raise LossError("it is not UTF-8 text") from None
        self._others, self.entry = self._split(self._text)

    def with_entry(self, entry: JsonObject, scaffold: Scaffold) -> bytes:
        """The new content. What else had to be added to make room is noted in `scaffold`."""
        text = self._splicer.put(self._text, self._key, self._name, entry)
        content = self._checked(text, entry)
        if self.entry is None:
            scaffold.added_key |= self._key not in self._document(self._text)
            if (padded := self._removed(text, scaffold)) != self._text:
                start = len(os.path.commonprefix([padded, self._text]))  # noqa: RUF071 (texts, not paths)
                scaffold.paddings[digest(padded)] = Padding(start=start, length=len(padded) - len(self._text))
        return content

    def without_entry(self, scaffold: Scaffold) -> bytes:
        text = self._removed(self._text, scaffold)
        if padding := scaffold.paddings.get(digest(text)):
            text = text[: padding.start] + text[padding.start + padding.length :]
        return self._checked(text, None)

    def _removed(self, text: str, scaffold: Scaffold) -> str:
        return self._splicer.remove(text, self._key, self._name, with_key=scaffold.added_key)

    def _document(self, text: str) -> JsonObject:
        try:
            document = self._splicer.read(text)
        except (ValueError, RecursionError) as error:
            raise LossError(f"it does not parse ({error})") from None
        if not isinstance(document, dict):
            raise LossError("it does not hold an object")
        return document

    def _split(self, text: str) -> tuple[JsonObject, JsonValue]:
        """All that is not our entry, and our entry."""
        document = self._document(text)
        servers = document.setdefault(self._key, {})
        if not isinstance(servers, dict):
            raise LossError(f"its {self._key} is not a table of servers")
        if servers.get(self._name, {}) is None:
            raise LossError(f"its {self._name} is null")
        return document, servers.pop(self._name, None)

    def _checked(self, text: str, entry: JsonObject | None) -> bytes:
        try:
            intact = self._split(text) == (self._others, entry)
        except LossError:
            intact = False
        if not intact:
            raise LossError(f"the way its {self._key} is written leaves no safe place for the edit")
        if self.content is None:
            return text.encode()
        if self.path.stat().st_nlink > 1:
            raise LossError("it has a second hard link, which would keep the old content")
        if not os.access(self.path, os.W_OK):
            raise LossError("it is read-only")
        return text.encode("utf-8-sig" if self.content.startswith(BOM_UTF8) else "utf-8")
