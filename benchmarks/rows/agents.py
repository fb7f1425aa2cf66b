"""What a coding agent pays: bytes and tokens for fourteen messages, and the wait for the hook before a tool."""

import json
import re
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import bpe_openai

from ..rig import order, servers
from ..rig.clients import StdioClient
from ..rig.run import ROOT, Finding, Run, time_ratio

BYTES, TOKENS, STATE_TOKENS = 2000, 500, 400
ROUNDS, AT_MOST = 40, 5
NAME = "codex-3f9a1c07b2e4"
"""As long as the names that the hook gives."""
PROGRAMS = Path(sys.executable).parent
RULE = {"kind": "prohibition", "quote": "Never force push", "forbids": {"commands": ["git push --force"]}}


async def measure(run: Run) -> list[Finding]:
    store = f"sqlite:{run.scratch / 'conversations.db'}"
    client = await servers.over_stdio(run, [str(PROGRAMS / "intent-runtime-mcp"), "--store", store])
    (case,) = json.loads((ROOT / "tests/cases/coding.json").read_text(encoding="utf-8"))
    turns, hook = case["turns"], partial(_hook, run, store)
    spent = "\n".join(await _exchanges(client, NAME, turns))
    size, tokens = len(spent.encode()) // len(turns), _tokens(spent) // len(turns)
    state = await _text(client, "intent_state", {"conversation": NAME})
    kept = sum(each in state for each in turns[-1]["expect"]["prohibitions"])

    # The hook is timed on a conversation that holds the same fourteen turns, and a rule that it must apply.
    name = re.findall(r'conversation \\"([^\\]+)', hook("SessionStart"))[0]
    await _exchanges(client, name, turns)
    note = json.loads(hook("UserPromptSubmit", prompt=RULE["quote"]))["hookSpecificOutput"]["additionalContext"]
    await _text(client, "intent_record", {"conversation": name, "candidate": {"kind": "mixed", "constraints": [RULE]}})

    async def before_tool(line: str, *, stopped: bool) -> float:
        began = time.perf_counter()
        assert bool(hook("PreToolUse", tool_name="Bash", tool_input={"command": line})) == stopped
        return time.perf_counter() - began

    async def bare_python() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "pass"], env=run.environment, input=b"", capture_output=True, check=True)
        return time.perf_counter() - began

    allow, stop = (
        partial(before_tool, "pnpm test", stopped=False),
        partial(before_tool, "git push --force", stopped=True),
    )
    allowed, stopped, bare = await run.medians(ROUNDS, allow, stop, bare_python)
    fits = _tokens(state) <= STATE_TOKENS and kept == 5
    return [
        Finding("a message, in bytes", f"{size}; at most {BYTES}", size <= BYTES),
        Finding("a message, in tokens", f"{tokens}; at most {TOKENS}", tokens <= TOKENS),
        Finding("the state", f"{_tokens(state)} tokens, {kept} of 5 prohibitions; at most {STATE_TOKENS}", fits),
        Finding("the hook's note on a prompt", f"{_tokens(note)} tokens"),
        time_ratio("hook that lets a tool run, to python -c pass", allowed, bare, at_most=AT_MOST),
        time_ratio("hook that stops a tool, to python -c pass", stopped, bare, at_most=AT_MOST),
    ]


async def _exchanges(client: StdioClient, name: str, turns: list[dict[str, Any]]) -> list[str]:
    """The rules, and then each call's arguments and reply. As an agent would, it takes ids from the last reply."""
    texts = [await _text(client, "intent_state", {"rules": True})]
    for turn in turns:
        arguments = order.compact({"conversation": name, **turn["request"], "candidate": turn["candidate"]})
        for id, text in re.findall(r'(?m)^ *(\S+) \w+ "([^"]*)"', texts[-1]):
            arguments = arguments.replace(f'"@{text}"', f'"{id}"')
        texts += [arguments, await _text(client, "intent_record", json.loads(arguments))]
    return texts


async def _text(client: StdioClient, tool: str, arguments: dict[str, Any]) -> str:
    result = await client.ask("tools/call", {"name": tool, "arguments": arguments})
    assert not result.get("isError"), result
    return result["content"][0]["text"]


def _hook(run: Run, store: str, kind: str, **keys: object) -> str:
    command = [str(PROGRAMS / "intent-runtime"), "hook", "--host", "codex", "--store", store]
    event = json.dumps({"hook_event_name": kind, "session_id": "one", "cwd": "/repo", **keys})
    return subprocess.run(command, env=run.environment, input=event, capture_output=True, text=True, check=True).stdout


def _tokens(text: str) -> int:
    return len(bpe_openai.get_encoding("o200k_base").encode(text))
