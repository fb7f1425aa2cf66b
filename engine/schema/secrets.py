"""Keeps the values of secret fields out of what people and logs see. The data itself stays whole."""

import re
from collections.abc import Iterable
from typing import Any, cast

from pydantic import BaseModel, JsonValue

from ..contract.plain import strings_and_numbers
from .keywords import Schema, descendants

MASK = "**********"


def holds_secret(schema: Schema) -> bool:
    """Whether any part of a value is marked secret. Pydantic and OpenAPI both write a secret string as a password."""
    return any(node.get("x-secret") is True or node.get("format") == "password" for node in descendants(schema))


def masked(text: str, secrets: Iterable[JsonValue]) -> str:
    """`text` with each string and number of the `secrets` replaced by a mask."""
    pattern = _pattern(secrets)
    return pattern.sub(MASK, text) if pattern else text


def conceal(model: BaseModel, secrets: Iterable[JsonValue]) -> None:
    """Make `repr` of a model and its parts show none of the `secrets`. They compare and serialise as before."""
    if pattern := _pattern(secrets):
        _concealed(model, pattern)


def _pattern(secrets: Iterable[JsonValue]) -> re.Pattern[str] | None:
    texts = {str(part) for secret in secrets for part in strings_and_numbers(secret)} - {""}
    # The longest first, so that a secret which starts with another is masked whole.
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True)))) if texts else None


class _ConcealedText(str):
    __slots__ = ()

    def __repr__(self) -> str:
        return repr(MASK)


class _ConcealedInteger(int):
    def __repr__(self) -> str:
        return MASK

    def __str__(self) -> str:
        return int.__repr__(self)


def _concealed(value: object, pattern: re.Pattern[str]) -> object:
    if isinstance(value, str):
        return _ConcealedText(value) if pattern.search(value) else value
    if type(value) is int:
        return _ConcealedInteger(value) if pattern.fullmatch(str(value)) else value
    parts: Any = vars(value) if isinstance(value, BaseModel) else value
    if isinstance(parts, dict | list):
        container = cast(Any, parts)
        for key in list(container) if isinstance(parts, dict) else range(len(container)):
            container[key] = _concealed(container[key], pattern)
    return value
