"""100,000 turns of named conversations over two replicas on Redis. Memory stays level, and every answer right.

Only one replica is killed, again and again. A kill would hide a leak, so memory is measured on the other.
"""

import time

import psutil

from ..rig import servers
from ..rig.run import Finding, Run
from ..rig.traffic import Replicas, Traffic

TURNS, KILLS, MOST_GROWTH = 100_000, 100, 0.10
# Days of traffic pass in minutes here, so handoffs and conversations are kept for seconds.
TTL_SECONDS = 30
# A handoff's record outlasts its idle time, so that its server's sweep ends it before the store does.
LONGEST_TTL_SECONDS = 2 * TTL_SECONDS + 60


async def measure(run: Run) -> list[Finding]:
    if (store := await servers.redis(run)) is None:
        return [Finding("wrong answers", servers.NO_REDIS)]
    from redis import Redis

    turns, memory = run.count(TURNS), list[tuple[int, int]]()
    replicas, redis = Replicas(run, store, TTL_SECONDS), run.enter_context(Redis.from_url(store))

    def note_memory(turn: int) -> None:
        if turn in (turns // 10, turns):
            survivor = psutil.Process(replicas.processes[0].pid)
            memory.append((survivor.memory_info().rss, redis.info("memory")["used_memory"]))

    traffic, began = Traffic(replicas, turns, note_memory), time.perf_counter()
    await traffic.play(run.count(KILLS), victims=(1,))
    rate = turns / (time.perf_counter() - began)
    (early, redis_early), (late, redis_late) = memory
    # Redis gives -1 for a key that never expires.
    lasting = [
        ttl for ttl in map(redis.ttl, set(redis.scan_iter(count=1000))) if ttl == -1 or ttl > LONGEST_TTL_SECONDS
    ]
    figure = f"{_growth(early, late)}; within {MOST_GROWTH:.0%}"
    return [
        Finding(f"wrong answers in {turns:,} turns", traffic.summary(), not traffic.wrong),
        Finding("a replica's memory, from a tenth of them to all", figure, late / early - 1 <= MOST_GROWTH),
        Finding(
            "Redis's memory, which follows the rate of turns",
            f"{_growth(redis_early, redis_late)}; {rate:.0f} a second",
        ),
        Finding("keys that outlast the retention", f"{len(lasting)}; only the format's", len(lasting) == 1),
    ]


def _growth(early: int, late: int) -> str:
    return f"{late / early - 1:+.1%} ({early / 2**20:.1f} MiB to {late / 2**20:.1f} MiB)"
