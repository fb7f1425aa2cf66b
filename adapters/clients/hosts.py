"""The clients that `setup` knows. All that differs between them is in this table."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from click import get_app_dir

from ...engine.contract.wire import JsonObject


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    settings: Callable[[], Path]
    key: str
    """The table or object that lists the servers."""
    skills: str | None
    """The folder of Skills, under `~` or the current folder."""
    forward: Callable[[Sequence[str]], JsonObject] | None
    """The keys that make the client pass variables of its environment on, by name and never by value."""
    typed: bool = False
    """Whether an entry names its transport."""

    def entry(self, command: Sequence[str], variables: Sequence[str]) -> JsonObject:
        transport: JsonObject = {"type": "stdio"} if self.typed else {}
        forwarded = self.forward(variables) if self.forward and variables else {}
        return {**transport, "command": command[0], "args": list(command[1:]), **forwarded}


def _by_list(variables: Sequence[str]) -> JsonObject:
    return {"env_vars": list(variables)}


def _by_reference(form: str) -> Callable[[Sequence[str]], JsonObject]:
    return lambda variables: {"env": {name: form % name for name in variables}}


_SHARED_SKILLS = "~/.agents/skills"

_ROWS = (
    Host(
        name="codex",
        title="Codex",
        settings=lambda: Path(os.environ.get("CODEX_HOME") or "~/.codex", "config.toml").expanduser(),
        key="mcp_servers",
        skills=_SHARED_SKILLS,
        forward=_by_list,
    ),
    Host(
        name="claude-code",
        title="Claude Code",
        settings=lambda: Path(".mcp.json"),
        key="mcpServers",
        skills=".claude/skills",
        # The empty default keeps an unset variable from spoiling the file for the other servers.
        forward=_by_reference("${%s:-}"),
        typed=True,
    ),
    Host(
        name="claude-desktop",
        title="Claude Desktop",
        # On Linux, click puts the name in lower case and Claude does not.
        settings=lambda: Path(get_app_dir("Claude")).with_name("Claude") / "claude_desktop_config.json",
        key="mcpServers",
        skills=None,
        forward=None,
    ),
    Host(
        name="cursor",
        title="Cursor",
        settings=lambda: Path.home() / ".cursor/mcp.json",
        key="mcpServers",
        skills=_SHARED_SKILLS,
        forward=_by_reference("${env:%s}"),
        typed=True,
    ),
    Host(
        name="vscode",
        title="VS Code",
        settings=lambda: Path(".vscode/mcp.json"),
        key="servers",
        skills=".agents/skills",
        forward=_by_reference("${env:%s}"),
        typed=True,
    ),
    Host(
        name="gemini",
        title="Gemini CLI",
        settings=lambda: Path.home() / ".gemini/settings.json",
        key="mcpServers",
        skills=_SHARED_SKILLS,
        forward=_by_reference("${%s}"),
    ),
)
HOSTS = {host.name: host for host in _ROWS}
