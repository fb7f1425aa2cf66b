"""Finds the turns that build on one another, and shows on each what only the turns before it can tell.

A turn's predecessor is the handoff that its `previous` names, or an accepted turn of its conversation, or the turn
whose state it was given as its baseline. None of the three depends on the process that recorded the turn.
"""

from dataclasses import dataclass, field

from ...adapters.trace.reading import Recognition
from .lives import Alive, Lives
from .quotes import Quote
from .tree import Nodes, add_note

Pending = dict[tuple[str, str], str]
"""A note on each conditional decision, by the ties of its target and its condition."""


@dataclass(slots=True)
class Thread:
    """Turns that build on one another. Two may build on the same one."""

    first: Recognition
    length: int = 0
    lives: Lives = field(default_factory=Lives)


@dataclass(frozen=True, slots=True)
class _Accepted:
    number: int
    thread: Thread
    alive: Alive
    pending: Pending


class Threads:
    """Is given a trace's recognitions in order."""

    def __init__(self) -> None:
        self._conversations: dict[str, Thread] = {}
        self._accepted: dict[object, _Accepted] = {}

    def add(self, recognition: Recognition, nodes: Nodes, quotes: list[Quote]) -> tuple[Thread, int | None]:
        """Returns the turn's thread and its predecessor's number. Each node that the turn left alone gets `since`."""
        first, baseline, number = recognition.steps[0], recognition.request.baseline, recognition.number
        conversation = first.session if (first.session or "").startswith("v-") else None
        state = hash(baseline.to_json()) if baseline and (baseline.intents or baseline.constraints) else None
        # A conversation that was loaded from an earlier save does not build on its own last turn.
        last = self._accepted.get((conversation, state)) if conversation else None
        last = last or self._accepted.get(conversation or first.previous or state)
        thread = last.thread if last else Thread(recognition)
        if conversation:
            thread = self._conversations.setdefault(conversation, thread)
        thread.length += 1
        earlier, previous = (last.alive, last.number) if last else ({}, None)
        standing = _standing(last.pending if last else {}, nodes)
        if (accepting := recognition.accepting) and accepting.result:
            alive = thread.lives.follow(number, previous, earlier, nodes, quotes)
            accepted = _Accepted(number, thread, alive, standing | _decided(number, nodes))
            left = hash(accepting.result.effective.to_json())
            for key in (conversation, (conversation, left), first.id, left):
                if key is not None:
                    self._accepted[key] = accepted
        for tie, node in nodes.items():
            if "mark" not in node and tie in earlier and earlier[tie][0] == node["text"]:
                node["since"] = earlier[tie][1]
        for ties, note in standing.items():
            for tie in ties:
                add_note(nodes[tie], note)
        return thread, previous


def _decided(number: int, nodes: Nodes) -> Pending:
    return {
        (tie, condition): f"From #{number}: {note}"
        for tie, node in nodes.items()
        for condition, note in node.get("pending", {}).items()
    }


def _standing(pending: Pending, nodes: Nodes) -> Pending:
    """The decisions whose target and condition are both still in the state."""
    return {
        ties: note for ties, note in pending.items() if all(tie in nodes and not nodes[tie].get("gone") for tie in ties)
    }
