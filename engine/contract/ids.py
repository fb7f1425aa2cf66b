"""Ids are opaque and random, so that one is never given to a second object, even after the first has gone."""

import base64
import secrets
from collections.abc import Callable

NewId = Callable[[str], str]
"""Makes an id with the given prefix. The engine is handed one, so that tests and replays can fix the ids."""


def random_id(prefix: str) -> str:
    """Such as `i-4k2x7qmb`: 40 random bits, short enough for a model to copy."""
    return f"{prefix}-{base64.b32encode(secrets.token_bytes(5)).decode().lower()}"


def secret_id(prefix: str) -> str:
    """An id of 128 bits, for what must not be guessed. It is never injected, so no setting can weaken it."""
    return f"{prefix}-{secrets.token_hex(16)}"
