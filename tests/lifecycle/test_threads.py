"""Which thread does the work, and who waits for whom."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from helpers import request_for

from intent_runtime import Intent
from intent_runtime.engine.lifecycle.threads import rough_size, run_by_size

KIB, MIB = 2**10, 2**20


def runs_in_place(size, rules=0, **options):
    return asyncio.run(run_by_size(threading.get_ident, size, rules, **options)) == threading.get_ident()


def test_size_rules_or_a_store_send_work_to_a_thread():
    fields = {f"f{number}": {"type": "string"} for number in range(12)}
    needs = {name: ["f0"] for name in list(fields)[1:]}
    ruled = Intent(schema={"type": "object", "properties": fields, "dependentRequired": needs})
    assert runs_in_place(KIB, Intent().recognizer.compiled.rule_count)
    assert not runs_in_place(64 * KIB)
    assert not runs_in_place(KIB, ruled.recognizer.compiled.rule_count)
    assert not runs_in_place(KIB, blocks=True)


def test_a_size_is_estimated_and_an_endless_value_is_huge():
    assert KIB < rough_size({"context": {"k" * 512: [0] * 256}}) < 2 * KIB
    endless = {}
    endless["again"] = [endless]
    assert rough_size(endless) > 256 * KIB


def test_ordinary_work_does_not_wait_behind_huge_work():
    released = threading.Event()

    async def main():
        huge = [asyncio.create_task(run_by_size(lambda: released.wait(20), MIB)) for _ in range(4)]
        await asyncio.sleep(0)
        await run_by_size(released.set, 64 * KIB)
        return await asyncio.gather(*huge)

    assert asyncio.run(main()) == [True] * 4


def test_a_slow_recognition_holds_up_no_other():
    def slow_id(prefix):
        began.set()
        assert released.wait(20)
        return f"{prefix}-1"

    began, released = threading.Event(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(Intent(new_id=slow_id).prepare("Ship").accept, request_for("Ship"))
        began.wait(20)
        Intent().prepare("Pay").accept(request_for("Pay"))
        released.set()
        assert slow.result().ready()
