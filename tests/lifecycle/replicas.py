"""A server's engine side with no transport, and a clock that the test moves."""

from helpers import DISCOUNT, STATEMENT, Clock

from intent_runtime import Intent
from intent_runtime.engine.lifecycle.conversation_store import RETENTION_SECONDS
from intent_runtime.engine.lifecycle.named import NamedConversation
from intent_runtime.engine.lifecycle.quota import Party
from intent_runtime.engine.lifecycle.sessions import SessionLimits
from intent_runtime.engine.lifecycle.tickets import Access, Tickets

TTL = 1800


class Replica:
    def __init__(self, store=None, clock=None, limits=None, **settings):
        self.clock, self.steps = clock or Clock(), []
        watched = {"clock": self.clock, "on_transition": self.steps.append}
        self.instances = {"main": Intent(schema=DISCOUNT, **watched, **settings), "other": Intent(**watched)}
        self.tickets = Tickets(self.instances, store, limits or SessionLimits(), self.clock, RETENTION_SECONDS)

    def client(self, party="s1", owner="", source="", instances=("main", "other"), **kind):
        allowed = {name: self.instances[name] for name in instances}
        return Client(self.tickets, Access(owner, Party(party, source, **kind), allowed, personal=bool(owner)))

    def events(self, machine="handoff"):
        return [step.event for step in self.steps if step.machine == machine]


class Client:
    def __init__(self, tickets, access):
        self.tickets, self.access = tickets, access

    def prepare(self, previous=None, text="hello", instance="main", **arguments):
        return self.tickets.prepare(self.access, instance, {"input": text, **arguments}, previous and previous.id)

    def find(self, handoff):
        return self.tickets.find(self.access, handoff.id, handoff.token)

    def accept(self, handoff, candidate=STATEMENT):
        return self.find(handoff).accept(candidate)

    def finish(self, previous=None, text="hello", **arguments):
        handoff = self.prepare(previous, text, **arguments)
        self.accept(handoff)
        return handoff

    def named(self, name="chat", instance="main", create=True):
        return NamedConversation(self.tickets, self.access, name, instance, create=create)
