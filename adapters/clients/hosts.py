"""The clients that `setup` knows. All that differs between their settings is in this table."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from click import get_app_dir

from ...engine.contract.wire import JsonObject

_HOOK_SECONDS = 20


@dataclass(frozen=True)
class HookSettings:
    settings: Callable[[], Path]
    before_tool: str
    other_events: Sequence[str]
    entry: Callable[[str], JsonObject]
    """The item in an event's list that runs a command."""
    trust: str
    """What the user must do before the client runs them. `setup` never does that for the user."""
    version: int | None = None
    """What the file must give as its `version`."""
    switch: tuple[tuple[str, ...], bool] | None = None
    """A setting of the same file or of its `.local.json`, and the value with which it turns all hooks off."""

    @property
    def events(self) -> list[str]:
        return [*self.other_events, self.before_tool]


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    settings: Callable[[], Path]
    """A relative path lies in the project."""
    key: str
    """The table or object that lists the servers."""
    skills: Callable[[], Path] | None
    forward: Callable[[Sequence[str]], JsonObject] | None
    """The keys that make the client pass variables of its environment on, by name and never by value."""
    trust: str
    """What the user must do before the client uses the server."""
    typed: bool = False
    """Whether an entry names its transport."""
    timeout_key: str | None = None
    """The key for how many seconds a tool call may take, where the client's default is too short for a parse."""
    max_tool_name: int | None = None
    """How long `mcp_SERVER_TOOL` may be before the client cuts it."""
    other_settings: Callable[[], Path] | None = None
    """Where `settings` was before another edition of the client was installed."""
    hooks: HookSettings | None = None

    def entry(self, command: Sequence[str], variables: Sequence[str], call_seconds: int | None) -> JsonObject:
        transport: JsonObject = {"type": "stdio"} if self.typed else {}
        timeout: JsonObject = {self.timeout_key: call_seconds} if self.timeout_key and call_seconds else {}
        forwarded = self.forward(variables) if self.forward and variables else {}
        return {**transport, "command": command[0], "args": list(command[1:]), **timeout, **forwarded}


def _by_list(variables: Sequence[str]) -> JsonObject:
    return {"env_vars": list(variables)}


def _by_reference(form: str) -> Callable[[Sequence[str]], JsonObject]:
    return lambda variables: {"env": {name: form % name for name in variables}}


def _hook_group(timeout: int) -> Callable[[str], JsonObject]:
    return lambda command: {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def _gemini_home() -> Path:
    """The variable stands for the whole home folder, so it moves the Skills as well as the settings."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser().absolute()


def _desktop_download_settings() -> Path:
    # On Linux, click puts the name in lower case and Claude does not.
    return Path(get_app_dir("Claude")).with_name("Claude") / "claude_desktop_config.json"


def _desktop_settings() -> Path:
    """Windows gives an application from its store a roaming folder of its own."""
    usual, local = _desktop_download_settings(), os.environ.get("LOCALAPPDATA")
    packages = sorted(Path(local, "Packages").glob("Claude_*/")) if local else []
    files = [package / "LocalCache/Roaming/Claude" / usual.name for package in packages]
    if found := [file for file in files if file.exists()] or [file for file in files if file.parent.exists()]:
        return found[0]
    # Until the application has a folder of its own there, Windows lets it read a file in the usual place.
    return files[0] if files and not usual.exists() else usual


_ROWS = (
    Host(
        name="codex",
        title="Codex",
        settings=lambda: _codex_home() / "config.toml",
        key="mcp_servers",
        skills=lambda: Path.home() / ".agents/skills",
        forward=_by_list,
        trust="When Codex asks, trust the folder that you work in and approve the server's tools.",
        timeout_key="tool_timeout_sec",
        hooks=HookSettings(
            settings=lambda: _codex_home() / "hooks.json",
            before_tool="PreToolUse",
            other_events=("UserPromptSubmit", "SessionStart"),
            entry=_hook_group(_HOOK_SECONDS),
            trust="Codex runs no hook until you trust it: open /hooks in Codex, and trust all three.",
        ),
    ),
    Host(
        name="claude-code",
        title="Claude Code",
        settings=lambda: Path(".mcp.json"),
        key="mcpServers",
        skills=lambda: Path(".claude/skills"),
        # The empty default keeps an unset variable from spoiling the file for the other servers.
        forward=_by_reference("${%s:-}"),
        trust="Start Claude Code in this folder. When it asks, trust the folder and approve the server; see /mcp.",
        typed=True,
        hooks=HookSettings(
            settings=lambda: Path(".claude/settings.json"),
            before_tool="PreToolUse",
            other_events=("UserPromptSubmit", "SessionStart"),
            entry=_hook_group(_HOOK_SECONDS),
            trust="Claude Code runs the hooks once you trust the folder; see /hooks.",
            switch=(("disableAllHooks",), True),
        ),
    ),
    Host(
        name="claude-desktop",
        title="Claude Desktop",
        settings=_desktop_settings,
        key="mcpServers",
        skills=None,
        forward=None,
        trust="Quit Claude Desktop fully and start it again. When it asks, approve the server's tools.",
        other_settings=_desktop_download_settings,
    ),
    Host(
        name="cursor",
        title="Cursor",
        settings=lambda: Path.home() / ".cursor/mcp.json",
        key="mcpServers",
        skills=lambda: Path.home() / ".agents/skills",
        forward=_by_reference("${env:%s}"),
        trust="Enable the server in Cursor's MCP settings, and approve its tools when Cursor asks.",
        typed=True,
        hooks=HookSettings(
            settings=lambda: Path.home() / ".cursor/hooks.json",
            before_tool="preToolUse",
            other_events=(
                *("beforeSubmitPrompt", "sessionStart", "postToolUse"),
                *("beforeShellExecution", "beforeMCPExecution"),
            ),
            entry=lambda command: {"command": command, "timeout": _HOOK_SECONDS},
            trust="Cursor lists the hooks in its settings, under Hooks.",
            version=1,
        ),
    ),
    Host(
        name="vscode",
        title="VS Code",
        settings=lambda: Path(".vscode/mcp.json"),
        key="servers",
        skills=lambda: Path(".agents/skills"),
        forward=_by_reference("${env:%s}"),
        trust="When VS Code asks, trust this folder and the server; see MCP: List Servers.",
        typed=True,
    ),
    Host(
        name="gemini",
        title="Gemini CLI",
        settings=lambda: _gemini_home() / ".gemini/settings.json",
        key="mcpServers",
        skills=lambda: _gemini_home() / ".agents/skills",
        forward=_by_reference("${%s}"),
        trust="Gemini CLI starts servers only in a folder that you trust. Trust yours when it asks; see /mcp.",
        max_tool_name=63,
        hooks=HookSettings(
            settings=lambda: _gemini_home() / ".gemini/settings.json",
            before_tool="BeforeTool",
            other_events=("BeforeAgent", "SessionStart"),
            entry=_hook_group(_HOOK_SECONDS * 1000),
            trust="Gemini CLI runs the hooks in a folder that you trust; see /hooks.",
            switch=(("hooksConfig", "enabled"), False),
        ),
    ),
)
HOSTS = {host.name: host for host in _ROWS}
