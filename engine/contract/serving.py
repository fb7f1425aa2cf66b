"""The names under which instances and tools are served. Configuration files and embedding share these rules."""

import re
from collections.abc import Iterable
from typing import Literal

from .shape import error_at

Mode = Literal["host", "executor"]

_INSTANCE_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
# MCP allows a tool's name 128 characters.
_MAX_PREFIX = 128 - len("intent_prepare")
_TOOL_PREFIX = re.compile(rf"[A-Za-z0-9_.-]{{0,{_MAX_PREFIX}}}")


def check_names(instances: Iterable[object], tool_prefix: object) -> None:
    names = list(instances)
    if not names:
        raise error_at("CONFIG_INVALID", "config", "/instances", "is empty; give at least one instance")
    for name in names:
        if not (isinstance(name, str) and _INSTANCE_NAME.fullmatch(name)):
            cause = f"has the name {name!r}; use 1 to 64 ASCII letters, digits or _.-"
            raise error_at("CONFIG_INVALID", "config", "/instances", cause)
    if not (isinstance(tool_prefix, str) and _TOOL_PREFIX.fullmatch(tool_prefix)):
        cause = f"should be at most {_MAX_PREFIX} ASCII letters, digits or _.-"
        raise error_at("CONFIG_INVALID", "config", "/toolPrefix", cause)
