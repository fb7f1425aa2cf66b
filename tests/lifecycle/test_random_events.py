"""Random events against two replicas on one store: no illegal transition, no second result and no leaked handoff."""

from collections import Counter, defaultdict

from helpers import Clock, request_for
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, invariant, multiple, rule
from replicas import Replica

from intent_runtime import IntentError
from intent_runtime.engine.lifecycle.memory_store import MemoryStore
from intent_runtime.engine.lifecycle.sessions import SessionLimits

LIMITS = SessionLimits(ttl_seconds=100, handoffs_per_session=3, handoffs_in_pool=4, max_bytes=30_000)
REPLICAS = st.sampled_from([0, 1])
PARTIES = st.sampled_from([{"party": "s1"}, {"party": "s2", "connected": True}, {"party": "peer", "pooled": True}])
# Written out here, so that a wrong row in the tables is caught too.
LEGAL = {
    None: {"prepared"},
    "prepared": {"prepared", "accepted", "failed", "cancelled", "expired"},
    "accepted": {"accepted"},
}


def attempt(function, *arguments, **options):
    try:
        return function(*arguments, **options)
    except IntentError as error:
        assert error.fault != "runtime"
        return None


class Server(RuleBasedStateMachine):
    tickets = Bundle("tickets")

    def __init__(self):
        super().__init__()
        self.clock, self.steps = Clock(), []
        self.store = MemoryStore(clock=self.clock)
        self.replicas = [Replica(self.store, self.clock, LIMITS, timeout_ms=150_000) for _ in range(2)]
        for replica in self.replicas:
            replica.instances["main"].observe(self.steps.append)
        self.results = defaultdict(set)

    def client(self, replica, owner="mei", **party):
        return self.replicas[replica].client(owner=owner, **party)

    @rule(target=tickets, replica=REPLICAS, party=PARTIES)
    def prepare(self, replica, party):
        return attempt(self.client(replica, **party).prepare, text="Go") or multiple()

    @rule(target=tickets, replica=REPLICAS, party=PARTIES)
    def prepare_by_name(self, replica, party):
        return attempt(self.client(replica, **party).named().prepare, {"input": "Go"}) or multiple()

    @rule(target=tickets, ticket=tickets, party=PARTIES)
    def finish_and_fork(self, ticket, party):
        self.accept(ticket, 0, request_for("Go"))
        forks = [attempt(self.client(replica, **party).prepare, ticket, "Go") for replica in (0, 1)]
        return multiple(*filter(None, forks))

    @rule(ticket=tickets, replica=REPLICAS, candidate=st.sampled_from([request_for("Go"), {"kind": "statement"}, "{"]))
    def accept(self, ticket, replica, candidate):
        if result := attempt(self.client(replica).accept, ticket, candidate):
            self.results[ticket.id].add(result.to_json())

    @rule(ticket=tickets, replica=REPLICAS)
    def intrude(self, ticket, replica):
        steps = len(self.steps)
        assert attempt(self.client(replica, "eve").accept, ticket) is None
        assert len(self.steps) == steps

    @rule(ticket=tickets, replica=REPLICAS)
    def cancel(self, ticket, replica):
        if handoff := attempt(self.client(replica).find, ticket):
            handoff.cancel()
            assert handoff.state != "prepared"

    @rule(seconds=st.sampled_from([1, 60, 100]), replica=REPLICAS)
    def wait(self, seconds, replica):
        self.clock.now += seconds
        self.replicas[replica].tickets.sweep()

    @invariant()
    def every_step_is_legal_and_follows_the_one_before(self):
        states = {}
        for step in self.steps:
            if step.machine == "handoff":
                assert states.get(step.subject.id) == step.source
                assert step.target in LEGAL[step.source]
                states[step.subject.id] = step.target

    @invariant()
    def there_is_no_second_result(self):
        assert all(len(results) == 1 for results in self.results.values())
        accepted = [step.subject.record for step in self.steps if step.event == "accept"]
        bases = Counter(each.conversation.revision if each.conversation else each.previous for each in accepted)
        assert all(count == 1 for base, count in bases.items() if base is not None)

    @invariant()
    def the_quota_adds_up(self):
        for quota in (replica.tickets.quota for replica in self.replicas):
            assert sum(each.size for each in quota.charges()) == quota.total_bytes

    def teardown(self):
        for replica in self.replicas:
            replica.tickets.stop()
        self.clock.now += 3 * LIMITS.ttl_seconds
        for replica in self.replicas:
            replica.tickets.sweep()
        assert [replica.tickets.quota.total_bytes for replica in self.replicas] == [0, 0]
        assert self.store.entries("handoff") == []


TestServer = Server.TestCase
TestServer.settings = settings(max_examples=60, stateful_step_count=50)
