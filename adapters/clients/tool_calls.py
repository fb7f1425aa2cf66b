"""What a coding agent's tool call would do: the files that it writes and the command lines that it runs.

Tools are known by the words of their names and arguments, so those of a newer client or of an MCP server are read too.
The hook before a tool uses this module, so it imports only the standard library.
"""

import json
import re
import shlex
from typing import Any, NamedTuple, cast

_WRITING_WORDS = frozenset(
    {"write", "edit", "editor", "replace", "insert", "append", "update", "save"}
    | {"create", "delete", "remove", "move", "rename"}
)
_TARGET_KEYS = frozenset({"destination", "dest", "newpath", "targetpath"})
_PATH_KEYS = _TARGET_KEYS | {
    *("path", "paths", "file", "files", "filepath", "filepaths", "filename", "absolutepath", "relativepath"),
    *("notebookpath", "targetfile", "targetnotebook", "source", "oldpath"),
}
_COMMAND_KEYS = frozenset({"command", "cmd", "chars"})
_FOLDER_KEYS = frozenset({"cwd", "workdir", "workingdirectory", "dirpath", "directory"})
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_PATCHED_FILE = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"


class Effects(NamedTuple):
    paths: list[str]
    commands: list[str]
    folder: str
    """Where the call asks to run, if that is not the session's own folder."""


def effects_of(tool: str, given: object) -> Effects:
    """A tool that only reads has none."""
    words = {word.lower() for word in re.findall(_WORD, tool.rpartition("__")[2])}
    arguments = _arguments(given)
    folder = next(iter(_texts(arguments, _FOLDER_KEYS)), "")
    if "patch" in words:
        # Codex gives the whole patch as `command`.
        patches = _texts(arguments, frozenset(arguments))
        return Effects(_texts(arguments, _PATH_KEYS) + _patched_files(patches), [], folder)
    # An editor tool names its operation as `command`.
    if arguments.get("command") == "view":
        return Effects([], [], folder)
    commands = [_line(value) for key, value in arguments.items() if key in _COMMAND_KEYS]
    path_keys = _PATH_KEYS if words & _WRITING_WORDS else _TARGET_KEYS if "copy" in words else frozenset[str]()
    patched = _patched_files([line for line in commands if "apply_patch" in line])
    return Effects(_texts(arguments, path_keys) + patched, commands, folder)


def _arguments(given: object) -> dict[str, Any]:
    """Keys lose their case and underscores. Cursor gives an MCP tool's arguments as JSON text."""
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except ValueError:
            return {"command": given}
    if not isinstance(given, dict):
        return {}
    return {key.lower().replace("_", ""): value for key, value in cast("dict[str, Any]", given).items()}


def _texts(arguments: dict[str, Any], keys: frozenset[str]) -> list[str]:
    return [text for key, value in arguments.items() if key in keys for text in _strings(value)]


def _strings(value: object) -> list[str]:
    items = cast("list[object]", value) if isinstance(value, list) else [value]
    # A tool that edits several files lists them as objects.
    listed = (
        text for item in items if isinstance(item, dict) for text in _texts(_arguments(cast(Any, item)), _PATH_KEYS)
    )
    return [*(item for item in items if isinstance(item, str) and item), *listed]


def _line(command: object) -> str:
    return command if isinstance(command, str) else shlex.join(_strings(command))


def _patched_files(patches: list[str]) -> list[str]:
    return [path.strip() for patch in patches for path in re.findall(_PATCHED_FILE, patch)]
