from helpers import Clock, error_of

from intent_runtime.engine.lifecycle.sessions import SessionLimits, Sessions

TTL = 1800


def test_a_newcomer_takes_the_slot_of_the_idlest_session_that_is_not_in_use():
    clock = Clock()
    sessions = Sessions(SessionLimits(max_sessions=5), clock=clock)
    connected = sessions.open(connected=True)
    calling, listening, returned, idle = (sessions.open() for _ in range(4))
    with calling.call(), listening.stream():
        clock.now += 1
        with returned.call():
            pass
        with sessions.open().stream():
            assert [each.state for each in (returned, idle)] == ["open", "expired"]
            with sessions.open().call():
                assert error_of(sessions.open).details.limit == "maxSessions"
    assert [each.state for each in (connected, calling, listening, returned)] == ["open"] * 3 + ["expired"]


def test_idle_sessions_are_reclaimed():
    clock, ended = Clock(), []
    sessions = Sessions(clock=clock)
    idle, calling = sessions.open(on_end=ended.append), sessions.open()
    connected, streaming = sessions.open(connected=True), sessions.open()
    with calling.call(), streaming.stream():
        clock.now += TTL
        assert (idle.state, sessions.count) == ("open", 4)
        sessions.sweep()
    assert [each.state for each in (idle, calling, connected, streaming)] == ["expired", "open", "open", "expired"]
    assert (ended, error_of(idle.call().__enter__).code) == ([idle], "HOST_REQUEST_NOT_FOUND")
    clock.now += TTL - 1
    sessions.sweep()
    assert calling.state == "open"


def test_a_session_ends_once():
    ended = []
    session = Sessions().open(on_end=ended.append)
    session.close()
    session.close()
    assert (ended, [each.event for each in session.history]) == ([session], ["connect", "leave"])


def test_an_observer_may_use_the_sessions():
    counts = []
    sessions = Sessions(on_transition=lambda step: counts.append((step.event, sessions.count)))
    sessions.open().close()
    sessions.open()
    sessions.stop()
    assert counts == [("connect", 1), ("leave", 0), ("connect", 1), ("stop", 0)]
