import asyncio
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest
from helpers import STATEMENT, Clock, error_of, request_for

from intent_runtime import Intent, IntentError, ModelReply, ScriptedExecutor
from intent_runtime.engine.lifecycle.parse import MAX_WAITING, ParseOptions

pytestmark = pytest.mark.anyio
GOOD = request_for("Track it")
REPLY = ModelReply(text='{"kind": "statement"}')


class Held:
    """A model that answers only once it is released."""

    def __init__(self):
        self.release, self.asked, self.calls, self.cancelled = anyio.Event(), anyio.Event(), [], 0

    async def generate(self, task):
        self.calls.append(task.input["message"])
        self.asked.set()
        try:
            await self.release.wait()
        except anyio.get_cancelled_exc_class():
            self.cancelled += 1
            raise
        return REPLY


def observed(executor, **settings):
    events = []
    return Intent(executor=executor, on_transition=lambda step: events.append(step.event), **settings), events


async def failure(work):
    with pytest.raises(IntentError) as caught:
        await work
    return caught.value


async def test_a_rejected_candidate_is_shown_to_the_model_once():
    executor = ScriptedExecutor(["oops \ud83d", GOOD])
    intent, events = observed(executor)
    result = await intent.parse("Track it", output={"diagnostics": True})
    assert (events, result.diagnostics.model_call_count) == (["prepare", "start", "reject", "accept"], 2)
    first, second = executor.tasks
    assert (second.instructions, second.input["message"]) == (first.instructions, "Track it")
    assert '"candidate":"oops \\\\ud83d","violations":[{"rule":"STRUCTURE"' in second.input_text


@pytest.mark.parametrize(
    ("reply", "code", "event"),
    [
        ("{", "MODEL_OUTPUT_INVALID", "exhaust"),
        (" " * 2_000_000, "RESOURCE_LIMIT", "fail"),
        (ModelReply(status="refusal"), "MODEL_REFUSED", "fail"),
        (ModelReply(text=REPLY.text, status="incomplete"), "MODEL_OUTPUT_INCOMPLETE", "fail"),
        (IntentError("MODEL_RATE_LIMITED", "Slow down.", "model"), "MODEL_RATE_LIMITED", "fail"),
        (ConnectionError("key sk-secret"), "MODEL_REQUEST_FAILED", "fail"),
    ],
    ids=lambda _: "",
)
async def test_each_failure_has_its_code_and_frees_its_slot(reply, code, event):
    intent, events = observed(ScriptedExecutor([reply, GOOD]), corrections=0, limits={"maxConcurrentParses": 1})
    error = await failure(intent.parse("Track it"))
    assert (error.code, events[-1]) == (code, event)
    assert "secret" not in str(error)
    assert (await intent.parse("Track it")).status == "complete"


async def test_parse_says_what_it_lacks():
    class Careless:
        async def generate(self, task):
            return "{}"

    assert "rejected (STRUCTURE)" in (await failure(Intent(executor=ScriptedExecutor(["{"])).parse("x"))).message
    assert (await failure(Intent().parse("x"))).code == "EXECUTOR_NOT_CONFIGURED"
    assert "return ModelReply" in (await failure(Intent(executor=Careless()).parse("x"))).message


async def test_parses_wait_in_order_for_a_slot_and_too_many_are_refused():
    model = Held()
    intent = Intent(executor=model, limits={"maxConcurrentParses": 1})
    messages = [str(number) for number in range(MAX_WAITING + 1)]
    async with anyio.create_task_group() as group:
        for message in messages:
            group.start_soon(intent.parse, message)
        await model.asked.wait()
        assert (await failure(intent.parse("one more"))).details.limit == "maxWaitingParses"
        assert model.calls == ["0"]
        model.release.set()
    assert model.calls == messages


async def test_the_deadline_ends_the_request_to_the_model():
    model = Held()
    intent, events = observed(model, timeout_ms=300)
    assert (await failure(intent.parse("x"))).code == "MODEL_TIMEOUT"
    assert (events[-1], model.cancelled) == ("time_out", len(model.calls))


async def test_cancelling_the_caller_cancels_running_and_waiting_parses():
    model = Held()
    intent, events = observed(model, limits={"maxConcurrentParses": 1})
    tasks = [asyncio.ensure_future(intent.parse("x")) for _ in range(3)]
    await model.asked.wait()
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert (events.count("cancel"), model.cancelled, [task.cancelled() for task in tasks]) == (3, 1, [True] * 3)
    model.release.set()
    assert (await intent.parse("x")).status == "complete"


async def test_disposal_ends_running_and_waiting_parses():
    model = Held()
    intent, events = observed(model, limits={"maxConcurrentParses": 1})
    tasks = [asyncio.ensure_future(failure(intent.parse("x"))) for _ in range(2)]
    await model.asked.wait()
    await intent.dispose()
    assert [error.code for error in await asyncio.gather(*tasks)] == ["INSTANCE_DISPOSED"] * 2
    assert (events.count("dispose"), model.calls) == (2, ["x"])


async def test_parse_sync_works_again_and_again_inside_a_running_loop():
    intent = Intent(executor=ScriptedExecutor([STATEMENT] * 3))
    assert [intent.parse_sync(text).input for text in "abc"] == ["a", "b", "c"]
    assert error_of(intent.parse_sync, "d").code == "MODEL_REQUEST_FAILED"


def test_the_slots_hold_across_threads_and_their_loops():
    running, most, lock = set(), [0], threading.Lock()

    class Counting:
        async def generate(self, task):
            with lock:
                running.add(task.input["message"])
                most[0] = max(most[0], len(running))
            await anyio.sleep(0.002)
            running.remove(task.input["message"])
            return REPLY

    intent = Intent(executor=Counting(), limits={"maxConcurrentParses": 2})
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda number: anyio.run(intent.parse, str(number)), range(32)))
    assert [int(result.input) for result in results] == list(range(32))
    assert most[0] <= 2


async def test_callers_take_turns_at_the_model():
    model = Held()
    intent = Intent(executor=model, limits={"maxConcurrentParses": 1})
    async with anyio.create_task_group() as group:
        for caller in ["flood"] * (MAX_WAITING + 1) + ["modest"]:
            group.start_soon(intent.run, intent.read({"input": caller}), ParseOptions(caller=caller))
        await model.asked.wait()
        model.release.set()
        while "modest" not in model.calls:
            await anyio.sleep(0)
        group.cancel_scope.cancel()
    assert model.calls[:3] == ["flood", "flood", "modest"]


async def test_the_table_decides_what_becomes_of_a_reply():
    intent, events = observed(ScriptedExecutor(["{", "{", " " * 2_000_000]))
    assert [(await failure(intent.parse("x"))).code for _ in range(2)] == ["MODEL_OUTPUT_INVALID", "RESOURCE_LIMIT"]
    assert events == ["prepare", "start", "reject", "exhaust", "prepare", "start", "fail"]


async def test_a_reply_or_a_slot_that_comes_too_late_counts_for_nothing():
    class Late:
        async def generate(self, task):
            await anyio.sleep(0.01)
            clock.now += 60
            return REPLY

    clock = Clock()
    intent, events = observed(Late(), clock=clock, timeout_ms=60_000, limits={"maxConcurrentParses": 1})
    errors = await asyncio.gather(*(failure(intent.parse("x")) for _ in range(2)))
    assert ([error.code for error in errors], events.count("start")) == (["MODEL_TIMEOUT"] * 2, 1)


async def test_a_cancellation_that_comes_after_the_acceptance_changes_nothing():
    def cancel_from_the_worker_thread(step):
        if step.event == "accept":
            loop.call_soon_threadsafe(lambda: (task.cancel(), asked.set()))
            asked.wait(20)

    loop, asked = asyncio.get_running_loop(), threading.Event()
    intent, events = observed(ScriptedExecutor([STATEMENT]))
    intent.observe(cancel_from_the_worker_thread)
    task = asyncio.ensure_future(intent.parse("x", context={"document": "x" * 40_000}))
    await asyncio.wait([task])
    assert (task.cancelled(), events) == (True, ["prepare", "start", "accept"])


async def test_tokens_are_summed_over_the_rounds():
    usage = {"usage": {"inputTokens": 10, "outputTokens": 2}}
    replies = [ModelReply.model_validate({"text": text, **usage}) for text in ("{", REPLY.text)]
    result = await Intent(executor=ScriptedExecutor(replies)).parse("x", output={"diagnostics": True})
    assert (result.diagnostics.input_tokens, result.diagnostics.output_tokens) == (20, 4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_parses_although_its_parent_held_every_slot_at_the_fork():
    class Waiting:
        async def generate(self, task):
            if task.input["message"] == "held":
                asked.set()
                await anyio.to_thread.run_sync(released.wait)
            return REPLY

    asked, released = threading.Event(), threading.Event()
    intent = Intent(executor=Waiting(), limits={"maxConcurrentParses": 1})
    with ThreadPoolExecutor(1) as pool:
        pool.submit(intent.parse_sync, "held")
        asked.wait()
        if not (child := os.fork()):
            signal.alarm(20)
            os._exit(0 if intent.parse_sync("x" * 40_000).status == "complete" else 1)
        released.set()
    assert os.waitpid(child, 0)[1] == 0
