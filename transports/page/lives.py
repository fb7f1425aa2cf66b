"""Follows each value and constraint through the turns of a conversation: when it came, changed and went, and why.

A turn's predecessor is the handoff that its `previous` names, or the last accepted turn of its conversation, or the
turn whose state it was given as its baseline. None of the three depends on the process that recorded the turn.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...adapters.trace.reading import Recognition
from .quotes import Quote
from .tree import Node, Nodes

Life = dict[str, Any]
"""`kind`, `name`, `owner` and `events`. An event has the recognition's `number`, a `mark`, and what was said."""

_LIFELESS = ("goal", "relation", "question", "decision")


@dataclass(slots=True)
class Thread:
    """Turns that build on one another."""

    first: Recognition
    length: int = 0
    lives: dict[str, Life] = field(default_factory=dict[str, Life])


@dataclass(frozen=True, slots=True)
class _Accepted:
    number: int
    thread: Thread
    alive: dict[str, tuple[str, int]]
    """For each tie that the turn left in the state, its text and the turn that last changed it."""


class Threads:
    """Is given a trace's recognitions in order."""

    def __init__(self) -> None:
        self._conversations: dict[str, Thread] = {}
        self._accepted: dict[object, _Accepted] = {}

    def add(self, recognition: Recognition, nodes: Nodes, quotes: list[Quote]) -> tuple[Thread, int | None]:
        """Returns the turn's thread and its predecessor's number. Each node that the turn left alone gets `since`."""
        first, baseline = recognition.steps[0], recognition.request.baseline
        conversation = first.session if (first.session or "").startswith("v-") else None
        state = hash(baseline.to_json()) if baseline and (baseline.intents or baseline.constraints) else None
        last = self._accepted.get(conversation or first.previous or state)
        thread = last.thread if last else Thread(recognition)
        if conversation:
            thread = self._conversations.setdefault(conversation, thread)
        thread.length += 1
        earlier = last.alive if last else {}
        if (accepting := recognition.accepting) and accepting.result:
            alive = _follow(thread, recognition.number, earlier, nodes, quotes)
            for key in (conversation, first.id, hash(accepting.result.effective.to_json())):
                if key is not None:
                    self._accepted[key] = _Accepted(recognition.number, thread, alive)
        for tie, node in nodes.items():
            if "mark" not in node and tie in earlier and earlier[tie][0] == node["text"]:
                node["since"] = earlier[tie][1]
        return thread, last and last.number


def _follow(
    thread: Thread, number: int, earlier: dict[str, tuple[str, int]], nodes: Nodes, quotes: list[Quote]
) -> dict[str, tuple[str, int]]:
    """Add this turn's events to the thread's lives."""
    said: dict[str, list[Quote]] = defaultdict(list)
    for quote in quotes:
        said[quote.tie].append(quote)
    for tie in earlier.keys() - nodes.keys():
        note = "It left between turns: by done or dismiss, or in a turn that this trace lacks."
        thread.lives[tie]["events"].append({"number": number, "mark": "gone", "notes": [note]})
    alive: dict[str, tuple[str, int]] = {}
    for tie, node in nodes.items():
        if node["kind"] in _LIFELESS:
            continue
        now = earlier.get(tie)
        if "mark" in node or now is None or now[0] != node["text"]:
            life = thread.lives.setdefault(tie, {"events": []})
            life |= _heading(node, nodes)
            life["events"].append(_event(number, node, said[tie] or _said_of_owner(node, nodes, said)))
            now = node["text"], number
        if not node.get("gone"):
            alive[tie] = now
    return alive


def _heading(node: Node, nodes: Nodes) -> Life:
    kind = "value" if node["kind"] == "draft" else node["kind"]
    owner = {"owner": nodes[node["parent"]]["text"], "ownerId": node["parent"]} if node["parent"] else {}
    return {"kind": kind, "name": node.get("name"), "text": node["text"], **owner}


def _said_of_owner(node: Node, nodes: Nodes, said: dict[str, list[Quote]]) -> list[Quote]:
    """What goes along with a goal goes on the words that withdrew the goal."""
    while node.get("gone") and (parent := node["parent"]):
        node = nodes[parent]
        if node.get("gone") and said[parent]:
            return said[parent]
    return []


def _event(number: int, node: Node, quotes: list[Quote]) -> dict[str, Any]:
    notes = [*node.get("tags", ()), *node.get("notes", ())] if not node.get("gone") else []
    if "mark" not in node:
        notes.append("It was set in a turn that this trace lacks.")
    elif node["mark"] in ("done", "dismissed", "retired"):
        notes.append("By the caller, not on the user's words.")
    words = dict.fromkeys((each.source.root, each.source.quote or each.source.pointer) for each in quotes)
    text = "" if node.get("gone") else node["text"]
    return {"number": number, "mark": node.get("mark", "inherited"), "text": text, "words": [*words], "notes": notes}
