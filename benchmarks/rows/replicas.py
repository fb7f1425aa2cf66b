"""Two replicas behind round robin, on SQLite and on Redis. Either is killed with SIGKILL at random points."""

from ..rig import servers
from ..rig.run import Finding, Run
from ..rig.traffic import Replicas, Traffic

TURNS, KILLS, TTL_SECONDS = 2000, 40, 1800


async def measure(run: Run) -> list[Finding]:
    findings = []
    for kind, store in (("SQLite", f"sqlite:{run.scratch}/store.db"), ("Redis", await servers.redis(run))):
        what = f"{kind}: wrong answers in {run.count(TURNS):,} turns"
        if store is None:
            findings.append(Finding(what, servers.NO_REDIS))
            continue
        traffic = Traffic(Replicas(run, store, TTL_SECONDS), run.count(TURNS))
        await traffic.play(run.count(KILLS), victims=(0, 1))
        findings.append(Finding(what, traffic.summary(), not traffic.wrong))
    return findings
