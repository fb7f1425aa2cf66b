"""Random events against the real sessions: no illegal transition, no second result and no leaked handoff."""

from collections import Counter, defaultdict

from helpers import Clock, request_for
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, multiple, precondition, rule

from intent_runtime import Intent, IntentError
from intent_runtime.engine.lifecycle.sessions import SessionLimits, Sessions

LIMITS = SessionLimits(max_sessions=3, ttl_seconds=100, handoffs_per_session=3, handoffs_in_pool=4, max_bytes=40_000)
# Written out here, so that a wrong row in the tables is caught too.
LEGAL = {
    "handoff": {
        None: {"prepared"},
        "prepared": {"prepared", "accepted", "failed", "cancelled", "expired"},
        "accepted": {"accepted"},
    },
    "session": {None: {"open"}, "open": {"open", "closed", "expired"}},
}


def attempt(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except IntentError as error:
        assert error.fault != "runtime"
        return None


class Server(RuleBasedStateMachine):
    clients = Bundle("clients")
    tickets = Bundle("tickets")

    def __init__(self):
        super().__init__()
        self.clock, self.steps = Clock(), []
        self.sessions = Sessions(LIMITS, clock=self.clock, on_transition=self.steps.append)
        self.intents = [
            Intent(clock=self.clock, on_transition=self.steps.append, timeout_ms=timeout, limits={"maxSubmissions": 2})
            for timeout in (0, 150_000)
        ]
        self.handoffs, self.results = [], defaultdict(set)

    @initialize(target=clients)
    def start(self):
        return multiple(self.sessions.pool, self.sessions.open(connected=True))

    @rule(target=clients)
    def connect(self):
        return attempt(self.sessions.open) or multiple()

    @rule(target=tickets, session=clients, instance=st.sampled_from([0, 1]))
    def prepare(self, session, instance):
        return self.keep(session, instance, attempt(session.prepare, self.intents[instance], {"input": "Go"}))

    @rule(target=tickets, ticket=tickets)
    def finish_and_fork(self, ticket):
        session, instance, older = ticket
        self.accept(ticket, request_for("Go"))
        forks = [attempt(session.prepare, self.intents[instance], {"input": "Go"}, older.id) for _ in range(2)]
        return multiple(*(self.keep(session, instance, fork) for fork in forks if fork))

    def keep(self, session, instance, handoff):
        if handoff is None:
            return multiple()
        self.handoffs.append((session, handoff))
        return session, instance, handoff

    @rule(ticket=tickets, candidate=st.sampled_from([request_for("Go"), {"kind": "statement"}, "{"]))
    def accept(self, ticket, candidate):
        session, _, handoff = ticket
        if result := attempt(session.accept, handoff.id, handoff.record.token, candidate):
            self.results[handoff.id].add(result.to_json())

    @rule(ticket=tickets, stranger=clients)
    def intrude(self, ticket, stranger):
        session, _, handoff = ticket
        token = "wrong" if stranger is session else handoff.record.token
        submissions = handoff.record.submissions
        assert attempt(stranger.accept, handoff.id, token, request_for("Go")) is None
        assert handoff.record.submissions == submissions

    @rule(ticket=tickets)
    def cancel(self, ticket):
        if attempt(ticket[0].cancel, ticket[2].id):
            assert ticket[2].state != "prepared"

    @rule(seconds=st.sampled_from([1, 60, 100]), sweep=st.booleans())
    def wait(self, seconds, sweep):
        self.clock.now += seconds
        if sweep:
            self.sessions.sweep()

    @precondition(lambda self: len(self.handoffs) > 3)
    @rule(session=clients)
    def close(self, session):
        session.close()

    @precondition(lambda self: len(self.handoffs) > 5)
    @rule()
    def dispose(self):
        self.intents[1].close()

    @invariant()
    def every_step_is_legal_and_follows_the_one_before(self):
        states = {}
        for step in self.steps:
            assert states.get(step.subject) == step.source
            assert step.target in LEGAL[step.machine][step.source]
            states[step.subject] = step.target

    @invariant()
    def there_is_no_second_result(self):
        assert all(len(results) == 1 for results in self.results.values())
        built_on = Counter(each.record.previous for _, each in self.handoffs if each.record.state == "accepted")
        assert all(count == 1 for previous, count in built_on.items() if previous)

    @invariant()
    def nothing_leaks(self):
        held = [(session, each) for session, each in self.handoffs if session.shelf.peek(each.id)]
        assert all(session.state == "open" for session, _ in held)
        assert all(pair in held for pair in self.handoffs if pair[1].record.state == "prepared")
        assert sum(each.size for _, each in held) == self.sessions.memory.total <= LIMITS.max_bytes

    def teardown(self):
        self.sessions.stop()
        assert (self.sessions.count, self.sessions.memory.total) == (0, 0)
        assert all(each.state != "prepared" for _, each in self.handoffs)


TestServer = Server.TestCase
TestServer.settings = settings(max_examples=60, stateful_step_count=50)
