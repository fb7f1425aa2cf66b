"""What the two formats of clients' settings have in common."""

from typing import Protocol

from pydantic import JsonValue


class LossError(Exception):
    """A file cannot be edited without losing something. The text completes "because ..."."""


class Splicer(Protocol):
    """A format's module. `key` names the list of servers, and `name` our entry in it."""

    def read(self, text: str) -> JsonValue: ...
    def snippet(self, key: str, name: str, entry: JsonValue) -> str: ...
    def put(self, text: str, key: str, name: str, entry: JsonValue) -> str: ...
    def remove(self, text: str, key: str, name: str, *, with_key: bool) -> str: ...


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
