"""Goals that each have to come before the other. Such a loop is the user's own contradiction, so it is kept."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..contract.snapshot import Relation

_Edge = tuple[str, str]
_Graph = dict[str, list[str]]


def closed_cycles(before: Iterable[Relation], after: Iterable[Relation]) -> Iterator[tuple[Relation, list[str]]]:
    """Each loop that is new in `after`, as a relation that closes it and the ids of its goals."""
    old = {_edge(relation) for relation in before}
    edges = {edge: relation for relation in after if (edge := _edge(relation))}
    if not (new := [edge for edge in edges if edge not in old]):
        return
    group_of = _strong_groups(edges)
    closing = {group_of[first]: edges[first, then] for first, then in new if group_of[first] == group_of[then]}
    members: _Graph = defaultdict(list)
    for goal_id, group in group_of.items():
        members[group].append(goal_id)
    for group, relation in closing.items():
        yield relation, members[group]


def _edge(relation: Relation) -> _Edge | None:
    """The earlier goal and the later one."""
    if relation.kind == "before":
        return relation.from_id, relation.to_id
    return (relation.to_id, relation.from_id) if relation.kind == "depends_on" else None


def _strong_groups(edges: Iterable[_Edge]) -> dict[str, str]:
    """For each goal, one that stands for all those with which it shares a loop (Kosaraju's algorithm)."""
    forward: _Graph = defaultdict(list)
    backward: _Graph = defaultdict(list)
    for first, then in edges:
        forward[first].append(then)
        backward[then].append(first)
    seen: set[str] = set()
    finished = [goal_id for start in list(forward) for goal_id in _depth_first(forward, start, seen)]
    seen.clear()
    return {goal_id: start for start in reversed(finished) for goal_id in _depth_first(backward, start, seen)}


def _depth_first(graph: _Graph, start: str, seen: set[str]) -> Iterator[str]:
    """What `start` reaches and is not `seen`, each after all that it leads to. No recursion: a chain can be long."""
    stack = [] if start in seen else [(start, iter(graph[start]))]
    seen.add(start)
    while stack:
        step = next((each for each in stack[-1][1] if each not in seen), None)
        if step is None:
            yield stack.pop()[0]
        else:
            seen.add(step)
            stack.append((step, iter(graph[step])))
