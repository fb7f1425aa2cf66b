"""Keeps the values of secret fields out of what people and logs see. The data itself stays whole and plain."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, cast

from pydantic import JsonValue

from ..contract.plain import strings_and_numbers
from ..contract.wire import WireModel
from .keywords import Schema, descendants

MASK = "**********"


def holds_secret(schema: Schema) -> bool:
    """Whether any part of a value is marked secret. Pydantic and OpenAPI both write a secret string as a password."""
    return any(node.get("x-secret") is True or node.get("format") == "password" for node in descendants(schema))


def masked(text: str, secrets: Iterable[JsonValue]) -> str:
    """`text` with each string and number of the `secrets` replaced by a mask."""
    pattern = _pattern(secrets)
    return pattern.sub(MASK, text) if pattern else text


def conceal(model: WireModel, secrets: Iterable[JsonValue]) -> None:
    """Make the `repr` of a model, and of each model inside it, show none of the `secrets`."""
    if pattern := _pattern(secrets):
        mask: Callable[[Any], Any] = partial(_masked_value, pattern)
        for each in _models_in(model):
            each.show_through(mask)


def _pattern(secrets: Iterable[JsonValue]) -> re.Pattern[str] | None:
    texts = {str(part) for secret in secrets for part in strings_and_numbers(secret)} - {""}
    # A validator's message may show a value by its `repr`, with escapes.
    texts |= {repr(each)[1:-1] for each in texts}
    # The longest first, so that a secret which starts with another is masked whole.
    ordered = sorted(texts, key=len, reverse=True)
    # A short one is masked only where it stands alone, or the PIN 123 would hide part of the order A12345.
    whole = (rf"(?<![a-z0-9]){re.escape(each)}(?![a-z0-9])" if len(each) < 5 else re.escape(each) for each in ordered)
    return re.compile("|".join(whole), re.IGNORECASE) if texts else None


def _models_in(value: object) -> Iterator[WireModel]:
    if isinstance(value, WireModel):
        yield value
        value = [part for _, part in value]
    if isinstance(value, list):
        for part in cast(list[object], value):
            yield from _models_in(part)


def _masked_value(pattern: re.Pattern[str], value: object) -> object:
    if isinstance(value, dict):
        return {key: _masked_value(pattern, part) for key, part in cast(dict[str, object], value).items()}
    if isinstance(value, list):
        return [_masked_value(pattern, part) for part in cast(list[object], value)]
    if isinstance(value, str):
        return pattern.sub(MASK, value)
    return MASK if isinstance(value, int | float) and pattern.fullmatch(str(value)) else value
