"""Follows each value and constraint through the turns of a conversation: when it came, changed and went, and why."""

from collections import defaultdict
from typing import Any

from .decisions import LEAVE_AS_IT_WAS
from .quotes import Quote
from .tree import Node, Nodes

Life = dict[str, Any]
"""`kind`, `name`, `owner` and `events`. An event has the recognition's `number`, a `mark`, and what was said."""
Alive = dict[str, tuple[str, int]]
"""For each tie that a turn left in the state, its text and the turn that last changed it."""

_LIFELESS = ("goal", "relation", "question", "decision")
_PLACES = {"input": "the message", "context": "the context", "baseline": "the earlier state"}


class Lives:
    """Those of one thread. Is given its accepted turns in order."""

    def __init__(self) -> None:
        self._lives: dict[str, Life] = {}
        self._goals: dict[str, str] = {}
        self._previous: dict[int, int | None] = {}
        self.latest: int | None = None

    def follow(self, number: int, previous: int | None, earlier: Alive, nodes: Nodes, quotes: list[Quote]) -> Alive:
        """Add a turn's events. `earlier` is what this returned for the turn `previous`."""
        self._previous[number], self.latest = previous, number
        self._goals |= {tie: node["text"] for tie, node in nodes.items() if node["kind"] == "goal"}
        said: dict[str, list[Quote]] = defaultdict(list)
        for quote in quotes:
            said[quote.tie].append(quote)
        for tie in earlier.keys() - nodes.keys():
            note = "It left between turns: by done or dismiss, or in a turn that this trace lacks."
            self._lives[tie]["events"].append({"number": number, "mark": "gone", "notes": [note]})
        alive: Alive = {}
        for tie, node in nodes.items():
            # A relation's condition is a rule: it becomes a precondition when the earlier goal is done.
            if node["kind"] in _LIFELESS and "conditionAfter" not in node and tie not in earlier:
                continue
            now = earlier.get(tie)
            is_new = now is None or now[0] != node["text"]
            if is_new or "mark" in node:
                life = self._lives.setdefault(tie, {"events": []})
                life |= _heading(node)
                own = [*said[tie], *said[node.get("issue", "")]]
                life["events"].append(_event(number, node, own or _said_of_owner(node, nodes, said)))
            if now is None or is_new or ("mark" in node and node["mark"] not in LEAVE_AS_IT_WAS):
                now = node["text"], number
            if not node.get("gone"):
                alive[tie] = now
        return alive

    def views(self) -> list[Life]:
        """Each goal is called by its last name, and an event that the latest turn does not build on has a `fork`."""
        forks = self._forks()
        return [
            life
            | {
                "owner": self._goals.get(life.get("ownerId", "")),
                "events": [each | forks.get(each["number"], {}) for each in life["events"]],
            }
            for life in self._lives.values()
        ]

    def _forks(self) -> dict[int, dict[str, Any]]:
        """For each turn on a side branch, the last turn that it shares with the latest one."""
        line: set[int] = set()
        number = self.latest
        while number is not None:
            line.add(number)
            number = self._previous.get(number)
        shared: dict[int | None, int | None] = {}
        forks: dict[int, dict[str, Any]] = {}
        for number, previous in self._previous.items():
            shared[number] = number if number in line else shared.get(previous)
            if number not in line:
                forks[number] = {"fork": {"after": shared[number], "latest": self.latest}}
        return forks


def _heading(node: Node) -> Life:
    kind = "value" if node["kind"] == "draft" else node["kind"]
    owner = {"ownerId": node["parent"]} if node["parent"] else {}
    return {"kind": kind, "name": node.get("name"), "text": node["text"], **owner}


def _said_of_owner(node: Node, nodes: Nodes, said: dict[str, list[Quote]]) -> list[Quote]:
    """What goes along with a withdrawn goal goes on the words that withdrew the goal."""
    while node.get("mark") == "withdrawn" and (parent := node["parent"]):
        node = nodes[parent]
        if node.get("gone") and said[parent]:
            return said[parent]
    return []


def _event(number: int, node: Node, quotes: list[Quote]) -> dict[str, Any]:
    notes = [*(() if node.get("gone") else node.get("tags", ())), *node.get("notes", ())]
    if "mark" not in node:
        notes.append("It was set in a turn that this trace lacks.")
    elif node["mark"] in ("done", "dismissed", "retired"):
        notes.append("By the caller, not on the user's words. This turn is the first to show it.")
    sources = [each.source for each in quotes]
    words = dict.fromkeys((each.root, each.quote) for each in sources if each.quote)
    # A source with no quote names a place, and a place is nobody's words.
    notes += dict.fromkeys(f"From {_PLACES[each.root]} {each.pointer}".strip() for each in sources if not each.quote)
    text = "" if node.get("gone") else node["text"]
    return {"number": number, "mark": node.get("mark", "inherited"), "text": text, "words": [*words], "notes": notes}
