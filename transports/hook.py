"""`intent-runtime hook`: reads one event of a coding agent's client from stdin, and answers it on stdout.

It never stands in the agent's way by failing. Whatever goes wrong, it says so and exits with 0, since every client
takes exit status 2 for a refusal. For the same reason it reads its options itself: click and argparse exit with 2.

The event before a tool comes dozens of times a turn. Its path reads the stored JSON directly and imports only the
standard library. The other events import the engine when they need it.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from ..adapters.clients.tool_calls import Effects, effects_of
from ..adapters.stores import default_address, resolve_address, sqlite_path
from ..adapters.stores.sqlite import SqliteStore
from ..engine.contract.store import LOCAL_USER, Key, Write
from ..engine.rules.matching import forbids_command, forbids_path, prohibitions

if TYPE_CHECKING:
    from ..engine.lifecycle.conversation_record import ConversationRecord

Json = dict[str, Any]

_HOSTS = ("claude-code", "codex", "gemini", "cursor")
_LOCK_SECONDS = 2
_DAY_SECONDS = 24 * 3600
_STATE_BYTES = 7000
"""With our own sentences this stays under the 10,000 characters of Claude Code and the 2,500 tokens of Codex."""
_RULE_CHARACTERS = 1000
_PRIME = 2**48 - 59
"""A remainder by it shortens a session's id. Nobody chooses those ids to collide, and hashlib is slow to import."""
# Clients send some text of their own as a prompt: a hook's context, or the report of a background task.
_NOT_THE_USERS = r"(?s)\A(?:\s*<(hook_context|task-notification)>.*?</\1>\s*)+"


class _HookError(Exception):
    """The text names the cause, and holds none of the user's words."""


class _Options(NamedTuple):
    host: str = ""
    store: str = ""
    retention_days: str = "30"
    tool_prefix: str = ""


def run(arguments: Sequence[str]) -> None:
    event: Json = {}
    try:
        event = _read_event()
        answer = _answer(event, _read_options(arguments))
    except Exception as error:
        answer = _failure(event, error)
    if answer:
        # JSON in ASCII reads the same whatever the pipe's encoding is.
        print(json.dumps(answer))


def _read_event() -> Json:
    try:
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except ValueError:
        raise _HookError("The event on stdin is not JSON.") from None
    match event:
        case {"hook_event_name": str()}:
            return event
        case _:
            raise _HookError("The event on stdin has no hook_event_name.")


def _read_options(arguments: Sequence[str]) -> _Options:
    given: dict[str, str] = {}
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if (key := option.removeprefix("--").replace("-", "_")) not in _Options._fields:
            raise _HookError("An option is not known. See intent-runtime hook --help.")
        given[key] = value if equals else next(words, "")
    options = _Options(**given)
    if options.host not in ("", *_HOSTS):
        raise _HookError(f"--host should be one of {', '.join(_HOSTS)}.")
    if not (re.fullmatch(r"[0-9.]+(e[+-]?[0-9]+)?", options.retention_days) and float(options.retention_days)):
        raise _HookError("--retention-days should be a number above 0.")
    return options


def _answer(event: Json, options: _Options) -> Json | None:
    """An event that we do not know has no answer."""
    if (handler := _HANDLERS.get(event["hook_event_name"])) is None:
        return None
    # Cursor also runs the hooks that it finds in Claude Code's settings. Its own are the ones that answer it.
    if "cursor_version" in event and options.host == "claude-code":
        return None
    address = options.store or os.environ.get("INTENT_RUNTIME_STORE") or default_address()
    if (path := sqlite_path(resolve_address(address))) is None:
        raise _HookError("The store should be sqlite:PATH.")
    with closing(SqliteStore(path, create=handler is _Hook.prompt, timeout=_LOCK_SECONDS)) as store:
        return handler(_Hook(event, options, store))


class _Hook:
    """One event, in the conversation of the client's session that it came from."""

    def __init__(self, event: Json, options: _Options, store: SqliteStore) -> None:
        self._event, self._options, self._store = event, options, store
        self._kind: str = event["hook_event_name"]
        session = event.get("conversation_id") or event.get("session_id")
        if not (session and isinstance(session, str)):
            raise _HookError("The event names no session.")
        # The agent types the name in every call, and a client's own id would cost it three times the tokens.
        digest = int.from_bytes(session.encode(errors="surrogatepass")) % _PRIME
        self._name = f"{options.host or 'agent'}-{digest:012x}"
        self._reminder = Key("reminder", LOCAL_USER, self._name)

    def prompt(self) -> Json | None:
        """Store the user's words. A subagent's prompt is the agent's own, and must not count as a permission."""
        from ..engine.lifecycle.conversation_store import Conversations

        if self._event.get("agent_id"):
            return None
        if not isinstance(prompt := self._event.get("prompt"), str):
            raise _HookError("The event has no prompt.")
        if not (words := re.sub(_NOT_THE_USERS, "", prompt)).strip():
            return None
        lifetime = float(self._options.retention_days) * _DAY_SECONDS
        record = Conversations(self._store, ttl=lifetime).hear(self._name, words)
        if _is_cursor(self._kind):
            # Cursor takes no context here, so the state waits for the end of the next tool call.
            self._store.compare_and_set([Write(self._reminder, None, b"", lifetime)])
            return {"continue": True}
        # Gemini CLI keeps added context for one turn, and has no event after a compaction.
        state = f"\n{self._state(record)}" if self._kind == "BeforeAgent" else ""
        return _context(self._kind, f"{self._how_to_record()}{state}")

    def start(self) -> Json:
        from ..engine.lifecycle.conversation_store import Conversations

        if (record := Conversations(self._store).read(self._name)) is None:
            return _context(self._kind, self._how_to_record())
        return _context(self._kind, f"{self._how_to_record()}\n{self._state(record)}")

    def after_tool(self) -> Json | None:
        return self.start() if self._store.get(self._reminder) and self._store.delete(self._reminder) else None

    def before_tool(self) -> Json | None:
        event = self._event
        if self._kind == "beforeShellExecution":
            effects = effects_of("Shell", event)
        else:
            effects = effects_of(str(event.get("tool_name")), event.get("tool_input"))
        if not (effects.paths or effects.commands) or not (rule := self._broken_rule(effects)):
            return None
        from .cli.terminal import printable

        words = printable(json.dumps(rule["text"][:_RULE_CHARACTERS], ensure_ascii=False))
        reason = f"intent-runtime: this goes against the user's rule {words}."
        denial = f"{reason} Do not work around it. Ask the user, and record their permission before you try again."
        if _is_cursor(self._kind):
            asks = self._kind != "preToolUse" or re.match("Shell$|MCP", str(event.get("tool_name")))
            return {"permission": "ask" if asks else "deny", "user_message": reason, "agent_message": denial}
        if self._kind == "BeforeTool":
            return {"decision": "deny", "reason": denial}
        # Codex lets a call go ahead on `ask`. Without --host, it is known by its turn_id.
        asks = self._options.host == "claude-code" or not (self._options.host or "turn_id" in event)
        decision = {
            "permissionDecision": "ask" if asks else "deny",
            "permissionDecisionReason": reason if asks else denial,
        }
        return {"hookSpecificOutput": {"hookEventName": self._kind, **decision}}

    def _broken_rule(self, effects: Effects) -> Mapping[str, Any] | None:
        if (found := self._store.get(Key("conversation", LOCAL_USER, self._name))) is None:
            return None
        record = json.loads(found.data)
        if not (state := record.get("effective") or record.get("last", {}).get("effective")):
            return None
        session_folder = self._event.get("cwd") or next(iter(self._event.get("workspace_roots") or ()), "")
        folder = os.path.join(session_folder, effects.folder)  # noqa: PTH118 (the client's text, not a file to open)
        for rule in prohibitions(state, resumed=bool(record.get("messages"))):
            if any(forbids_path(rule, path, folder) for path in effects.paths):
                return rule
            if any(forbids_command(rule, line, folder) for line in effects.commands):
                return rule
        return None

    def _how_to_record(self) -> str:
        return (
            f'intent-runtime holds the user\'s messages in conversation "{self._name}". Record each new goal, rule or '
            f"change with {self._options.tool_prefix}intent_record, with no input."
        )

    def _state(self, record: "ConversationRecord") -> str:
        text = record.as_text(self._name, whole_messages=False, max_bytes=_STATE_BYTES)
        return f"The user's prohibitions below still hold.\n{text}"


_HANDLERS: dict[str, Callable[[_Hook], Json | None]] = {
    **dict.fromkeys(("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"), _Hook.prompt),
    **dict.fromkeys(("SessionStart", "sessionStart"), _Hook.start),
    **dict.fromkeys(("PreToolUse", "BeforeTool", "preToolUse"), _Hook.before_tool),
    **dict.fromkeys(("beforeShellExecution", "beforeMCPExecution"), _Hook.before_tool),
    "postToolUse": _Hook.after_tool,
}


def _is_cursor(kind: str) -> bool:
    """Only Cursor's events start with a small letter."""
    return kind[:1].islower()


def _context(kind: str, text: str) -> Json:
    if _is_cursor(kind):
        return {"additional_context": text}
    return {"hookSpecificOutput": {"hookEventName": kind, "additionalContext": text}}


def _failure(event: Json, error: Exception) -> Json | None:
    """Tells the user, and the agent too where the event takes context."""
    from ..engine.contract.errors import IntentError
    from .cli.terminal import printable

    # The text of any other exception may hold the user's words.
    cause = str(error) if isinstance(error, _HookError | IntentError) else f"It met a {type(error).__name__}."
    message = f"intent-runtime hook failed, and the agent goes on without it. {printable(cause)}"
    print(message, file=sys.stderr)
    kind = event.get("hook_event_name", "")
    if kind == "beforeSubmitPrompt":
        return {"continue": True, "user_message": message}
    takes_context = _HANDLERS.get(kind) in (_Hook.prompt, _Hook.start)
    answer = _context(kind, f"{message} Keep track of the user's rules yourself.") if takes_context else {}
    return answer if _is_cursor(kind) else answer | {"systemMessage": message}
