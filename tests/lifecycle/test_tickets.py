from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import STATEMENT, Clock, error_of
from replicas import TTL, Replica

from intent_runtime import IntentError
from intent_runtime.engine.contract.store import Key, Write
from intent_runtime.engine.lifecycle.memory_store import MemoryStore
from intent_runtime.engine.lifecycle.sessions import SessionLimits

NOT_FOUND, CONFLICT = "HOST_REQUEST_NOT_FOUND", "HOST_SUBMISSION_CONFLICT"


def two_replicas(**options):
    clock = Clock()
    store = MemoryStore(clock=clock)
    return Replica(store, clock, **options), Replica(store, clock, **options)


def test_a_handoff_answers_to_its_owner_and_token_from_any_session():
    server = Replica()
    mine, later, other = server.client("s1", "mei"), server.client("s2", "mei"), server.client("s1", "eve")
    handoff = mine.prepare()
    assert error_of(other.accept, handoff).code == NOT_FOUND
    assert error_of(server.client("s3", "mei", instances=["other"]).accept, handoff).code == NOT_FOUND
    assert {error_of(server.tickets.find, mine.access, handoff.id, "错").code for _ in range(9)} == {CONFLICT}
    assert error_of(mine.prepare, handoff).code == NOT_FOUND
    result = later.accept(handoff)
    assert error_of(other.prepare, handoff).code == NOT_FOUND
    assert error_of(mine.prepare, handoff, instance="other").code == NOT_FOUND
    assert error_of(mine.prepare, handoff, baseline=result.effective).code == "INPUT_INVALID"
    assert later.prepare(handoff).state == "prepared"


def test_another_replica_takes_the_next_step():
    one, two = two_replicas()
    handoff = one.client().prepare()
    error_of(two.client().accept, handoff, "{")
    result = one.client().accept(handoff)
    assert two.client().accept(handoff) == result
    assert [each.event for each in one.client().find(handoff).history] == ["prepare", "reject", "accept", "replay"]


def test_an_old_answer_never_overwrites_a_newer_wish():
    client = Replica().client()
    first = client.finish()
    slow, second = client.prepare(first), client.finish(first)
    assert error_of(client.accept, slow).details.newer_request_id == second.id
    third = client.finish(second)
    error = error_of(client.prepare, first)
    assert (error.code, error.details.newer_request_id) == (CONFLICT, third.id)


def test_of_many_rivals_on_two_replicas_one_wins():
    replicas = two_replicas()
    first = replicas[0].client().finish()
    rivals = [(client := replicas[number % 2].client(), client.prepare(first)) for number in range(24)]

    def submit(rival):
        try:
            return rival[0].accept(rival[1]).status
        except IntentError as error:
            return error.code

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(submit, rivals)) == [CONFLICT] * 23 + ["complete"]


def test_previous_keeps_the_options_and_moves_the_time_on():
    server = Replica()
    client = server.client()
    first = client.finish(fields=["orderId"], output={"evidence": True}, referenceTime="2026-03-01T23:50:00+08:00")
    server.clock.now += 900
    second = client.prepare(first)
    assert (second.request.fields, second.request.output.evidence) == (["orderId"], True)
    assert second.request.reference_time == "2026-03-02T00:05:00+08:00"
    assert client.prepare(first, fields=["isVip"]).request.fields == ["isVip"]


def test_the_callers_context_wins_over_what_is_carried():
    client = Replica().client()
    first = client.finish()
    assert client.prepare(first, context={"shop": 1}).task.input["context"] == {
        "previousMessages": [{"role": "user", "text": "hello"}],
        "shop": 1,
    }
    own = client.finish(first, context={"previousMessages": "mine", "previousFacts": 5})
    assert own.task.input["context"]["previousMessages"] == "mine"
    assert client.prepare(own).task.input["context"] == {"previousMessages": [{"role": "user", "text": "hello"}]}


def test_each_handoff_idles_on_its_own():
    server = Replica()
    client = server.client()
    waiting, finished, unswept = client.prepare(), client.finish(), client.prepare()
    server.clock.now += TTL - 1
    later = client.prepare()
    server.clock.now += 1
    assert [error_of(client.accept, each).code for each in (unswept, finished)] == [NOT_FOUND] * 2
    server.tickets.sweep()
    assert server.events()[-2:] == ["reclaim", "reclaim"]
    assert (error_of(client.accept, waiting).code, client.accept(later).status) == (NOT_FOUND, "complete")
    server.clock.now += TTL
    server.tickets.sweep()
    assert (server.tickets.quota.total_bytes, server.tickets.store.entries("handoff")) == (0, [])


def test_a_connected_clients_handoffs_idle_only_once_it_has_left():
    server, other = two_replicas()
    client = server.client(connected=True)
    waiting, finished = client.prepare(), client.finish()
    server.clock.now += 40 * TTL
    server.tickets.sweep()
    assert other.client().prepare(finished).state == "prepared"
    server.tickets.stop()
    server.clock.now += TTL - 1
    assert other.client().find(waiting).state == "prepared"
    server.clock.now += 1
    assert error_of(other.client().accept, waiting).code == NOT_FOUND


def test_a_server_with_no_store_ends_its_handoffs_as_it_stops():
    server = Replica()
    server.client().prepare()
    server.tickets.stop()
    assert server.events() == ["prepare", "close"]


def test_at_the_cap_only_idle_handoffs_make_room():
    server = Replica()
    client = server.client(connected=True)
    first, second, *_ = (client.prepare() for _ in range(32))
    assert error_of(client.prepare).details.limit == "maxOpenHandoffs"
    server.clock.now += TTL
    error_of(client.accept, first, "{")
    client.prepare()
    assert (client.find(first).state, error_of(client.find, second).code) == ("prepared", NOT_FOUND)


def test_what_another_replica_finished_no_longer_counts_as_open():
    one, two = two_replicas(limits=SessionLimits(handoffs_per_session=2))
    latest = None
    for _ in range(9):
        latest = one.client().prepare(latest)
        two.client().accept(latest)
    assert one.client().prepare(latest).state == "prepared"


def test_the_latest_turn_outlasts_cancelled_handoffs_and_older_turns():
    client = Replica().client()
    quiet, first = client.finish(), client.finish()
    busy = first
    for _ in range(40):
        client.find(client.prepare()).cancel()
        busy = client.finish(busy)
    assert error_of(client.accept, first).code == NOT_FOUND
    assert [client.prepare(each).state for each in (quiet, busy)] == ["prepared"] * 2


def test_a_caller_keeps_the_latest_turns_of_32_conversations_and_any_that_is_being_continued():
    client = Replica().client()
    continued = client.prepare(client.finish())
    first, second, *_ = (client.finish() for _ in range(32))
    assert (error_of(client.accept, first).code, client.accept(second).status) == (NOT_FOUND, "complete")
    assert client.accept(continued).status == "complete"


def test_a_flood_of_abandoned_handoffs_refuses_nobody():
    server = Replica(limits=SessionLimits(handoffs_in_pool=8))
    flood, modest = server.client("10.0.0.1", pooled=True), server.client("10.0.0.2", pooled=True)
    waiting = modest.prepare()
    first, *_, last = (flood.prepare() for _ in range(20))
    assert (error_of(flood.accept, first).code, flood.accept(last).status) == (NOT_FOUND, "complete")
    assert modest.accept(waiting).status == "complete"


def test_whoever_holds_most_pays_for_a_shortage_of_memory():
    server = Replica(limits=SessionLimits(max_bytes=400_000))
    greedy, modest = server.client("greedy"), server.client("modest")
    kept, lost = modest.finish(), greedy.finish(text="x" * 60_000)
    for _ in range(6):
        greedy.prepare(text="x" * 60_000)
    assert error_of(greedy.accept, lost).code == NOT_FOUND
    assert error_of(greedy.prepare, text="x" * 60_000).details.limit == "maxHandoffBytes"
    assert modest.accept(modest.prepare(kept, text="y" * 30_000)).status == "complete"
    assert server.tickets.quota.total_bytes <= 400_000


def test_many_sessions_give_one_address_no_more_memory():
    server = Replica(limits=SessionLimits(max_bytes=200_000))
    modest = server.client("modest", source="10.0.0.2")
    waiting = modest.prepare(text="x" * 30_000)
    for number in range(40):
        server.client(f"s{number}", source="10.0.0.1").prepare(text="x" * 10_000)
    assert modest.accept(waiting).status == "complete"


@pytest.mark.parametrize("damage", [lambda data: data[:20], lambda data: data.replace(b'"version":1', b'"version":2')])
def test_a_record_that_cannot_be_read_is_left_as_it_is(damage):
    server, _ = two_replicas()
    store, handoff = server.tickets.store, server.client().prepare()
    key = Key("handoff", "", handoff.id)
    data, version = store.get(key)
    store.compare_and_set([Write(key, version, damage(data), 10 * TTL)])
    assert error_of(server.client().accept, handoff, STATEMENT).code == "STORE_INVALID"
    server.clock.now += TTL
    server.tickets.sweep()
    assert store.get(key).data == damage(data)


def test_a_store_that_refuses_a_write_costs_no_quota():
    server = Replica(MemoryStore(max_bytes=10))
    error = error_of(server.client().prepare)
    assert (error.code, error.retryable, server.tickets.quota.total_bytes) == ("STORE_UNAVAILABLE", True, 0)
