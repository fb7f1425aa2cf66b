import pytest
from helpers import STATEMENT, Clock, error_of

from intent_runtime import Intent
from intent_runtime.engine.lifecycle.sessions import SessionLimits, Sessions

INTENT = Intent()
TTL = 1800


@pytest.fixture
def clock():
    return Clock()


def prepare(session, previous=None, text="hello", **arguments):
    return session.prepare(INTENT, {"input": text, **arguments}, previous)


def accept(session, handoff):
    return session.accept(handoff.id, handoff.record.token, STATEMENT)


def finish(session, previous=None, text="hello"):
    handoff = prepare(session, previous, text)
    accept(session, handoff)
    return handoff


def test_a_live_session_is_never_evicted_for_a_newcomer():
    sessions = Sessions()
    admitted = [sessions.open() for _ in range(128)]
    assert error_of(sessions.open).details.limit == "maxSessions"
    assert {session.state for session in admitted} == {"open"}
    admitted[5].close()
    assert sessions.open().state == "open"


def test_only_a_client_that_has_evidently_left_gives_up_its_slot(clock):
    sessions = Sessions(SessionLimits(max_sessions=4), clock=clock)
    working, returned, listening, gone = everyone = [sessions.open() for _ in range(4)]
    for session in everyone:
        with session.stream():
            pass
    prepare(working)
    with returned.call(), listening.stream():
        clock.now += 59
        assert error_of(sessions.open).code == "RESOURCE_LIMIT"
    clock.now += 1
    sessions.open()
    assert error_of(sessions.open).code == "RESOURCE_LIMIT"
    assert [session for session in everyone if session.state == "closed"] == [gone]


def test_idle_sessions_are_reclaimed_with_their_handoffs(clock):
    sessions, ended = Sessions(clock=clock), []
    idle, calling = sessions.open(on_end=ended.append), sessions.open()
    connected, streaming = sessions.open(connected=True), sessions.open()
    handoff, kept = prepare(idle), prepare(connected)
    with calling.call(), streaming.stream():
        clock.now += TTL
        sessions.sweep()
    assert [each.state for each in (idle, calling, connected, streaming)] == ["expired", "open", "open", "expired"]
    assert (ended, handoff.state, sessions.memory.total) == ([idle], "expired", kept.size)
    assert error_of(accept, idle, handoff).code == "HOST_REQUEST_NOT_FOUND"
    clock.now += TTL - 1
    assert (accept(connected, kept).status, calling.state) == ("complete", "open")


def test_a_handoff_answers_only_to_its_session_and_token():
    sessions = Sessions()
    mine, other = sessions.open(), sessions.open()
    handoff = prepare(mine)
    assert error_of(accept, other, handoff).code == "HOST_REQUEST_NOT_FOUND"
    assert error_of(other.cancel, handoff.id).code == "HOST_REQUEST_NOT_FOUND"
    assert {error_of(mine.accept, handoff.id, "错", STATEMENT).code for _ in range(9)} == {"HOST_SUBMISSION_CONFLICT"}
    assert error_of(prepare, mine, handoff.id).code == "HOST_REQUEST_NOT_FOUND"
    result = accept(mine, handoff)
    assert error_of(prepare, other, handoff.id).code == "HOST_REQUEST_NOT_FOUND"
    assert error_of(mine.prepare, Intent(), {"input": "x"}, handoff.id).code == "HOST_REQUEST_NOT_FOUND"
    assert error_of(prepare, mine, handoff.id, baseline=result.effective).code == "INPUT_INVALID"


def test_an_old_answer_never_overwrites_a_newer_wish():
    session = Sessions().open()
    first = finish(session)
    slow, second = prepare(session, first.id), finish(session, first.id)
    assert (slow.state, error_of(accept, session, slow).details.newer_request_id) == ("failed", second.id)
    third = finish(session, second.id)
    error = error_of(prepare, session, first.id)
    assert (error.code, error.details.newer_request_id) == ("HOST_SUBMISSION_CONFLICT", third.id)


def test_the_callers_context_wins_over_what_is_carried():
    session = Sessions().open()
    first = finish(session)
    assert prepare(session, first.id, context={"shop": 1}).task.input["context"] == {
        "previousMessages": [{"role": "user", "text": "hello"}],
        "shop": 1,
    }
    own = prepare(session, first.id, context={"previousMessages": "mine", "previousFacts": 5})
    assert own.task.input["context"]["previousMessages"] == "mine"
    accept(session, own)
    assert prepare(session, own.id).task.input["context"] == {"previousMessages": [{"role": "user", "text": "hello"}]}


def test_at_the_cap_only_idle_handoffs_make_room(clock):
    session = Sessions(clock=clock).open(connected=True)
    first, second, *_ = (prepare(session) for _ in range(32))
    assert error_of(prepare, session).details.limit == "maxOpenHandoffs"
    clock.now += TTL
    error_of(session.accept, first.id, first.record.token, "{")
    prepare(session)
    assert (first.state, second.state) == ("prepared", "expired")


def test_a_session_keeps_its_32_latest_finished_handoffs():
    session = Sessions().open()
    first, second, *_ = (finish(session) for _ in range(33))
    assert error_of(accept, session, first).code == "HOST_REQUEST_NOT_FOUND"
    assert accept(session, second) == second.result


def test_each_handoff_in_the_pool_idles_on_its_own(clock):
    sessions = Sessions(clock=clock)
    waiting, finished = prepare(sessions.pool), finish(sessions.pool)
    clock.now += TTL - 1
    later = prepare(sessions.pool)
    clock.now += 1
    sessions.sweep()
    assert (waiting.state, later.state, sessions.count, sessions.memory.total) == ("expired", "prepared", 0, later.size)
    assert error_of(accept, sessions.pool, finished).code == "HOST_REQUEST_NOT_FOUND"


def test_the_session_that_holds_most_pays_for_a_shortage_of_memory():
    sessions = Sessions(SessionLimits(max_bytes=400_000))
    greedy, modest = sessions.open(), sessions.open()
    kept, lost = finish(modest), finish(greedy, text="x" * 60_000)
    for _ in range(5):
        prepare(greedy, text="x" * 60_000)
    assert error_of(accept, greedy, lost).code == "HOST_REQUEST_NOT_FOUND"
    assert error_of(prepare, greedy, text="x" * 60_000).details.limit == "maxHandoffBytes"
    assert finish(modest, kept.id).state == "accepted"
    assert sessions.memory.total <= 400_000
