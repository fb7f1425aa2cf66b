"""How a client starts the server: from a folder of its own choosing, with a bare PATH and few variables."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ...engine.contract.serving import Mode
from ..config_file import load_config
from .hosts import Host

# -P keeps the client's folder off the import path and -E its PYTHONPATH, so that no project's `click.py` is run.
_PYTHON_ARGUMENTS = ("-E", "-P", "-m", "intent_runtime.transports.mcp_command")


@dataclass(frozen=True)
class Launch:
    config: Path | None
    mode: Mode
    tool_prefix: str
    key_variables: Sequence[str]
    """What the configuration's executor tables read."""
    extra_variables: Sequence[str]
    """What the user asked to have passed on as well."""

    @classmethod
    def of(cls, config: Path | None, extra_variables: Sequence[str]) -> Self:
        """Raises `IntentError` if the configuration does not load. No key is needed yet."""
        config = config and config.absolute()
        loaded = load_config(config, executors=False)
        return cls(config, loaded.mode, loaded.tool_prefix, loaded.variables, extra_variables)

    @property
    def command(self) -> list[str]:
        # The interpreter's link is not followed, since the link is what selects a virtual environment.
        return [sys.executable, *_PYTHON_ARGUMENTS, *(["--config", str(self.config)] if self.config else [])]

    @property
    def variables(self) -> list[str]:
        return sorted({*self.key_variables, *self.extra_variables})

    @property
    def tools(self) -> list[str]:
        names = ("prepare", "accept", "cancel") if self.mode == "host" else ("parse",)
        return [f"{self.tool_prefix}intent_{name}" for name in names]

    @property
    def summary(self) -> str:
        return f"{self.config or 'The default configuration'} loads, in {self.mode} mode."

    def skill_path(self, host: Host, name: str) -> Path | None:
        """None where there is no Skill: the one tool of executor mode needs no teaching."""
        wanted = self.mode == "host" and host.skills
        return Path(wanted, name, "SKILL.md").expanduser().resolve() if wanted else None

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
        if self.mode == "executor" and host.forward:
            return "If the configuration reads its key from a variable, run setup with --env NAME to have it passed on."
        return None
