"""What a store adds to a handoff over stdio, and whether that grows with the conversations that it holds."""

import time
from contextlib import closing
from functools import partial
from itertools import count

from intent_runtime.adapters.stores import open_store
from intent_runtime.engine.contract.store import Write

from ..rig import order, servers
from ..rig.run import Finding, Run, time_ratio

ROUNDS, FEW, MANY = 500, 100, 100_000
AT_MOST_TO_MEMORY, AT_MOST_TO_FEW = 3, 1.5

_names = count()


async def measure(run: Run) -> list[Finding]:
    sqlite = [f"sqlite:{run.scratch}/{name}.db" for name in ("few", "many")]
    findings = await _compare(run, "SQLite", *sqlite, bounded=True)
    if (few := await servers.redis(run)) and (many := await servers.redis(run)):
        return findings + await _compare(run, "Redis", few, many, bounded=False)
    return [*findings, Finding("Redis", servers.NO_REDIS)]


async def _compare(run: Run, kind: str, few: str, many: str, *, bounded: bool) -> list[Finding]:
    command = servers.our_command(run)
    clients = [await servers.over_stdio(run, [*command, "--store", each]) for each in ("memory", few, many)]
    for client, address, size in ((clients[1], few, FEW), (clients[2], many, run.count(MANY))):
        await order.hand_off(client, conversation="sample")
        _fill(address, size)
    findings = []
    for what, named in (("handoff", False), ("named turn", True)):
        memory, small, large = await run.medians(ROUNDS, *(partial(_seconds, each, named) for each in clients))
        to_memory, to_few = (AT_MOST_TO_MEMORY, AT_MOST_TO_FEW) if bounded else (None, None)
        findings += [
            time_ratio(f"{kind}: a {what}, to memory", small, memory, at_most=to_memory),
            time_ratio(f"{kind}: a {what}, {run.count(MANY):,} stored to {FEW}", large, small, at_most=to_few),
        ]
    return findings


def _fill(address: str, conversations: int) -> None:
    """Copies of a real conversation, all of the owner who is being timed."""
    with closing(open_store(address)) as store:
        (sample,) = store.entries("conversation")
        data = store.get(sample.key).data
        writes = [Write(sample.key._replace(name=f"stored-{n}"), None, data, 86_400) for n in range(1, conversations)]
        for start in range(0, len(writes), 1000):
            assert store.compare_and_set(writes[start : start + 1000])


async def _seconds(client: order.Client, named: bool) -> float:
    """A named turn opens a new conversation, so that its state is the same size in every round."""
    name = {"conversation": f"timed-{next(_names)}"} if named else {}
    began = time.perf_counter()
    await order.hand_off(client, **name)
    return time.perf_counter() - began
