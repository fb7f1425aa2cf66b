"""What `setup` gives a client: the commands of the server and of the hook, and the Skill.

A client starts a command from a folder of its own choosing, with a bare PATH and few variables.
"""

import math
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Self

from ...engine.contract.errors import IntentError
from ...engine.contract.wire import JsonObject
from ...engine.lifecycle.intent import Intent
from ...engine.recognition.task import rules_text
from ..config_file import ServerConfig, load_config
from ..stores import default_address, is_redis, resolve_address, sqlite_path
from .files import real_path
from .hosts import Host
from .records import Install, digest

# -P keeps the client's folder off the import path and -E its PYTHONPATH, so that no project's `click.py` is run.
_PYTHON_OPTIONS = ("-E", "-P", "-m")
_DAY_SECONDS = 24 * 3600
_SPARE_SECONDS = 30
"""How much longer than our own deadline a client waits, so that it gets our error and not one of its own."""


@dataclass(frozen=True)
class Launch:
    config: Path | None
    loaded: ServerConfig
    extra_variables: Sequence[str]
    """What the user asked to have passed on, besides what the configuration's executor tables read."""
    store_argument: str | None
    """None if the configuration names the store. Its address may then hold a password, unless it is SQLite's."""
    hooks: bool

    @classmethod
    def of(cls, config: Path | None, extra_variables: Sequence[str], store: str | None, *, hooks: bool) -> Self:
        """Raises `IntentError` if the configuration does not load. No key is needed yet."""
        config = config and config.absolute()
        loaded = load_config(config, executors=False)
        store = resolve_address(store) if store else None if loaded.store else default_address()
        if store and is_redis(store):
            raise _invalid("A Redis address may hold a password, so name it as store in the configuration file.")
        return cls(config, loaded, extra_variables, store, hooks)

    @classmethod
    def recorded(cls, install: Install) -> Self:
        """What an earlier `setup` chose, as this installation would write it."""
        return cls.of(install.config, install.extra_variables, install.store, hooks=install.hooks is not None)

    def after(self, earlier: Install, *, keep_store: bool, keep_hooks: bool) -> Self:
        """With what an earlier `setup` chose. A store that the configuration names comes before the earlier one."""
        store = earlier.store if keep_store and earlier.store and self.store_argument else self.store_argument
        return replace(self, store_argument=store, hooks=earlier.hooks is not None if keep_hooks else self.hooks)

    def check(self, host: Host, name: str) -> None:
        """Raises `IntentError` if `host` could not use this."""
        longest = max((f"mcp_{name}_{tool}" for tool in self.tools), key=len)
        if host.max_tool_name and (excess := len(longest) - host.max_tool_name) > 0:
            cause = f"{host.title} cuts a tool's name at {host.max_tool_name} characters, and {longest} is longer."
            raise _invalid(f"{cause} Shorten --name or toolPrefix by {excess}.")
        if self.hooks and not host.hooks:
            raise _invalid(f"{host.title} has no hooks that we know. Run setup without --hooks.")
        if self.hooks and self.loaded.mode != "host":
            raise _invalid('Hooks serve an agent that records for itself. Set mode = "host", or give --no-hooks.')
        if self.hooks and not sqlite_path(self.store):
            raise _invalid("Hooks need an SQLite store. Give --store sqlite:PATH, or --no-hooks.")

    @property
    def store(self) -> str:
        return self.store_argument or self.loaded.store or ""

    @property
    def retention_days(self) -> float:
        return self.loaded.conversation_ttl / _DAY_SECONDS

    @property
    def variables(self) -> list[str]:
        return sorted({*self.loaded.variables, *self.extra_variables})

    @property
    def tools(self) -> list[str]:
        """What the server lists whether or not it has a store."""
        names = ("prepare", "accept", "cancel") if self.loaded.mode == "host" else ("parse",)
        return [f"{self.loaded.tool_prefix}intent_{name}" for name in names]

    @property
    def call_seconds(self) -> int | None:
        """How long a client should wait for a parse. One with no deadline gets a day. Host mode waits for no model."""
        if self.loaded.mode == "host":
            return None
        deadlines = (intent.config.timeout_ms / 1000 or _DAY_SECONDS for intent in self.loaded.instances.values())
        return math.ceil(max(deadlines)) + _SPARE_SECONDS

    @property
    def summary(self) -> str:
        return f"{self.config or 'The default configuration'} loads, in {self.loaded.mode} mode."

    def entry(self, host: Host) -> JsonObject:
        return host.entry(self.command, self.variables, self.call_seconds)

    @property
    def command(self) -> list[str]:
        # The hook is told its store. So is the server then, or INTENT_RUNTIME_STORE could send it to another.
        store = ["--store", self.store] if self.store_argument or self.hooks else []
        config = ["--config", str(self.config)] if self.config else []
        # The interpreter's link is not followed, since the link is what selects a virtual environment.
        return [sys.executable, *_PYTHON_OPTIONS, "intent_runtime.transports.mcp_command", *store, *config]

    def hook_command(self, host: Host) -> str:
        """`intent-runtime hook` as a line for a shell. It is told all that it needs, so it loads no configuration."""
        options = ["--host", host.name, "--store", self.store, "--retention-days", f"{self.retention_days:g}"]
        options += [f"--tool-prefix={self.loaded.tool_prefix}"] if self.loaded.tool_prefix else []
        line = shell_line([sys.executable, *_PYTHON_OPTIONS, "intent_runtime.transports.cli.main", "hook", *options])
        # Gemini CLI uses PowerShell on Windows, which takes a line that starts with a quoted word for a string.
        return f"& {line}" if host.name == "gemini" and line.startswith('"') else line

    def skill_path(self, host: Host, name: str) -> Path | None:
        """None where there is no Skill: the tools of executor mode need no teaching."""
        return real_path(host.skills() / name / "SKILL.md") if self.loaded.mode == "host" and host.skills else None

    def skill(self, name: str) -> bytes:
        """The page that tells the client's model when and how to use the host-mode tools."""
        template = files(__package__ or "").joinpath("SKILL.md").read_text(encoding="utf-8")
        # Several clients may share the file, so it names no instance's fields.
        rules = rules_text() if self.config else rules_text(Intent().recognizer.compiled)
        return Template(template).substitute(name=name, prefix=self.loaded.tool_prefix, rules=rules).encode()

    def advice(self, host: Host) -> str | None:
        """How the server gets its key from this client."""
        names = ", ".join(self.variables)
        if names and host.forward:
            return f"The server gets {names} from the environment that {host.title} starts in. No value is saved."
        if names:
            return (
                f"{host.title} passes no variables on, so the server will not see {names}. Unless its model needs no "
                'key, set mode = "host", or use a .py configuration that reads the key from a file.'
            )
        if self.loaded.mode == "executor" and host.forward:
            return "If the configuration reads its key from a variable, run setup with --env NAME to have it passed on."
        return None


def skill_digest(content: bytes) -> str:
    """Git and editors change line ends and add a BOM unasked. That is no edit of the user's."""
    return digest(content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))


def shell_line(words: Sequence[str]) -> str:
    """On Windows a client may use cmd, PowerShell or Bash. All three take double quotes and forward slashes."""
    if sys.platform == "win32":
        return subprocess.list2cmdline([word.replace("\\", "/") for word in words])
    return shlex.join(words)


def _invalid(message: str) -> IntentError:
    return IntentError("CONFIG_INVALID", message, "config")
