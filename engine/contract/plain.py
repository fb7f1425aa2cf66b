"""Plain JSON: the only kind of data that the engine keeps.

A caller's data is copied on the way in, so it is never changed and cannot change under us. Whatever would not
survive a trip through JSON text is refused here, with its place, before it can break a transport.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, cast

import jiter
from pydantic import JsonValue
from pydantic_core import to_json

from .errors import ErrorCode, ErrorDetails, IntentError, Stage, over_limit
from .sources import pointer
from .wire import WireModel

_SURROGATE = re.compile("[\ud800-\udfff]")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_NOT_BRACKETS = bytes(each for each in range(256) if each not in b"[]{}")
# Python refuses to write or read an integer of more than 4,300 digits.
_MAX_INTEGER = 10**4000


class NotPlainError(Exception):
    """A part of a value is not JSON. The text completes "it holds ..."."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.steps: list[str | int] = []

    def to_error(self, code: ErrorCode, stage: Stage, key: str) -> IntentError:
        message = f"{key} holds {self}, which JSON cannot carry. details.path has the place."
        return IntentError(code, message, stage, ErrorDetails(path=pointer(key, *self.steps)))


class _Copier:
    def __init__(self, what: str, limit: str, max_bytes: int, max_depth: int, stage: Stage) -> None:
        self._too_large = lambda: over_limit(what, limit, max_bytes, None, "bytes", stage)
        self._too_deep = lambda: over_limit(what, "maxDepth", max_depth, None, "depth", stage)
        # Never more than the JSON text would take, so a huge value is refused before it is all walked.
        self._room = max_bytes

    def copy(self, value: object, depth_left: int) -> JsonValue:
        self._room -= len(value) + 1 if isinstance(value, str) else 1
        if self._room < -1:
            raise self._too_large()
        if value is None or isinstance(value, (str, int, float)):
            return _scalar(value)
        if depth_left == 0:
            raise self._too_deep()
        if isinstance(value, (list, tuple)):
            return self._array(cast("Sequence[object]", value), depth_left - 1)
        if isinstance(value, (dict, Mapping)):
            return self._object(cast("Mapping[object, object]", value), depth_left - 1)
        if isinstance(value, WireModel):
            return self._object(cast("Mapping[object, object]", value.to_dict()), depth_left - 1)
        raise NotPlainError(f"a value of type {type(value).__name__}")

    def _array(self, items: Sequence[object], depth_left: int) -> JsonValue:
        copy: list[JsonValue] = []
        try:
            for item in items:
                copy.append(self.copy(item, depth_left))
        except NotPlainError as fault:
            fault.steps.insert(0, len(copy))
            raise
        return copy

    def _object(self, members: Mapping[object, object], depth_left: int) -> JsonValue:
        copy: dict[str, JsonValue] = {}
        for key, item in members.items():
            if not isinstance(key, str):
                raise NotPlainError("a key that is not a string")
            if has_surrogate(key):
                raise NotPlainError("a lone surrogate")
            try:
                copy[key] = self.copy(item, depth_left)
            except NotPlainError as fault:
                fault.steps.insert(0, key)
                raise
        return copy


def _scalar(value: str | int | float | None) -> JsonValue:
    if isinstance(value, str):
        if has_surrogate(value):
            raise NotPlainError("a lone surrogate")
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise NotPlainError("NaN or infinity")
    elif value is not None and abs(value) >= _MAX_INTEGER:
        raise NotPlainError("an integer of over 4,000 digits")
    return value


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def without_surrogates(text: str) -> str:
    """`text` with each lone surrogate spelled out as an escape, for showing what was refused."""
    return text.encode(errors="backslashreplace").decode()


def plain_copy(value: object, *, what: str, limit: str, max_bytes: int, max_depth: int, stage: Stage) -> JsonValue:
    """Copy `value`, turning our own models into their wire form.

    Raises `NotPlainError`, or `RESOURCE_LIMIT` past `max_depth` or past `max_bytes` (whose name is `limit`).
    """
    copy = _Copier(what, limit, max_bytes, max_depth, stage).copy(value, max_depth)
    if (size := json_size(copy)) > max_bytes:
        raise over_limit(what, limit, max_bytes, size, "bytes", stage)
    return copy


def json_text(value: object) -> str:
    """Compact JSON, with Chinese and other text left unescaped."""
    return to_json(value).decode()


def json_size(value: object) -> int:
    return len(to_json(value))


def json_depth(text: bytes) -> int:
    """How many arrays and objects enclose the deepest part. It builds none of them."""
    brackets = _STRING.sub(b"", text).translate(None, _NOT_BRACKETS)
    return max(accumulate(1 if each in b"[{" else -1 for each in brackets), default=0)


def strings_and_numbers(value: JsonValue) -> Iterator[str | int | float]:
    """Each part of `value` that a text could spell."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_and_numbers(part)
    elif value is not None and not isinstance(value, bool):
        yield value


def same_json(left: JsonValue, right: JsonValue) -> bool:
    """Equality as JSON has it: 1 equals 1.0, but not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def clipped(text: str, longest: int = 80) -> str:
    """`text` in at most that many characters, for showing."""
    return text if len(text) <= longest else text[: longest - 1] + "…"


def read_json(data: bytes) -> Any:
    """Decode JSON that can be read only one way. A repeated key, NaN or a lone surrogate raises `ValueError`."""
    return jiter.from_json(data, catch_duplicate_keys=True, allow_inf_nan=False)
