"""Random turns, failures, saves and loads, held against a simple model of what a conversation keeps.

The model knows nothing of the engine. It has, for each goal, the values that are settled and the fields in doubt.
"""

import asyncio
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest
from helpers import STATEMENT, Clock, error_of, value

from intent_runtime import Conversation, Intent, IntentError, MemoryStore, ScriptedExecutor

NUMBER = {"type": "integer", "maximum": 900}
SCHEMA = {"type": "object", "properties": {"seats": NUMBER, "bags": NUMBER}, "required": ["seats"]}
FIELDS = list(SCHEMA["properties"])


@dataclass
class ModelGoal:
    values: dict = field(default_factory=dict)
    doubts: dict = field(default_factory=dict)
    """For each field in doubt, the value before and the value offered. Either may be None."""
    prohibitions: set = field(default_factory=set)
    conditions: set = field(default_factory=set)
    questions: set = field(default_factory=set)

    def doubt(self, name, offered):
        before = self.doubts[name][0] if name in self.doubts else self.values.pop(name, None)
        self.doubts[name] = before, offered

    def settle(self, name, number):
        self.doubts.pop(name, None)
        self.values.pop(name, None)
        if number is not None:
            self.values[name] = number


def contents(state):
    """Everything in a state, by a key that `changes` or `retired` would name it by."""
    things = {("question", text) for text in state.unresolved} if state else set()
    for goal in state.walk() if state else ():
        things |= {goal.id, *((goal.id, name) for name in (*goal.inputs, *(each.field for each in goal.drafts)))}
    return things | {each.id for each in (state.all_constraints() if state else ())}


class Play:
    def __init__(self, seed):
        self.random, self.model, self.clock = random.Random(seed), ScriptedExecutor(), Clock()
        self.intent = Intent(schema=SCHEMA, executor=self.model, corrections=0, clock=self.clock)
        self.store = MemoryStore() if seed % 2 else None
        self.chat = Conversation.open(self.intent, self.store, "c") if self.store else Conversation(self.intent)
        self.goals, self.outlived, self.unread = {}, set(), []
        self.serial, self.held_ids, self.seen = 0, set(), Counter()

    def fresh(self):
        self.serial += 1
        return self.serial

    async def turn(self, message, candidate):
        """One accepted turn, in either mode. Whatever has left since the last result must be listed in this one."""
        before = self.chat.last and self.chat.last.effective
        if self.random.random() < 0.5:
            self.model.replies.append(candidate)
            result = await self.chat.send(message)
        else:
            result = self.chat.prepare(message).accept(candidate)
        retired, changes = result.turn.retired, result.turn.changes
        listed = {each.id for each in retired} | {("question", each.text) for each in retired}
        listed |= {each.target.id for each in changes if each.operation == "withdraw"}
        listed |= {(c.target.id, d.path.split("/")[2]) for c in changes for d in c.deltas or ()}
        listed |= {(g.id, d.field) for g in (before.walk() if before else ()) for d in g.drafts if d.id in listed}
        for thing in contents(before) - contents(result.effective):
            assert thing in listed or thing[0] in listed, thing
        still_held = {each.id for each in result.unread}
        assert self.held_ids - still_held <= listed
        self.held_ids = still_held
        assert result.agenda == self.chat.agenda
        return result

    async def edit(self, goal_id, message, entry, kind="amendment"):
        await self.turn(message, {"kind": kind, "goals": [{"id": goal_id, "values": [entry]}]})

    async def add_goal(self):
        number, goal = self.fresh(), ModelGoal()
        goal.prohibitions = {f"never call desk {number}"} if self.random.random() < 0.5 else set()
        goal.conditions = {f"only if room {number} is free"} if self.random.random() < 0.3 else set()
        rules = [{"kind": "prohibition", "quote": each} for each in goal.prohibitions]
        rules += [{"kind": "precondition", "quote": each} for each in goal.conditions]
        message = ". ".join(["Book a trip", *goal.prohibitions, *goal.conditions])
        entry = {"quote": "Book a trip", "goal": "Book a trip", "constraints": rules}
        result = await self.turn(message, {"kind": "request", "goals": [entry]})
        self.goals[result.turn.intent_ids[0]] = goal

    async def give(self, goal_id, goal, name):
        goal.settle(name, number := self.fresh())
        await self.edit(goal_id, f"make it {number}", value(name, number))

    async def invent(self, goal_id, goal, name):
        goal.doubt(name, number := self.fresh())
        await self.edit(goal_id, "the usual", value(name, number, "the usual"))

    async def break_the_schema(self, goal_id, goal, name):
        goal.doubt(name, None)
        await self.edit(goal_id, "make it 999", value(name, 999))

    async def restate(self, goal_id, goal, name):
        if name in goal.values:
            await self.edit(goal_id, "carry on", value(name, goal.values[name], "carry on"))

    async def agree(self, goal_id, goal, name):
        if offered := goal.doubts.get(name, (None, None))[1]:
            goal.settle(name, offered)
            self.seen["adopted"] += 1
            await self.edit(goal_id, "Yes", value(name, offered, "Yes"), "confirmation")

    async def refuse(self, goal_id, goal, name):
        if name in goal.doubts:
            goal.settle(name, goal.doubts[name][0])
        await self.edit(goal_id, "Wrong", {"field": name, "state": "unchanged", "quote": "Wrong"}, "rejection")

    async def remove(self, goal_id, goal, name):
        goal.settle(name, None)
        await self.edit(goal_id, "Skip that", {"field": name, "state": "removed", "quote": "Skip that"})

    async def ask(self, goal_id, goal, _):
        goal.questions.add(message := f"Which hotel, {self.fresh()}?")
        issue = {"code": "AMBIGUOUS_REFERENCE", "goal": goal_id, "message": message}
        await self.turn("that hotel", {"kind": "amendment", "issues": [issue]})

    async def close_question(self, _, goal, __):
        if goal.questions:
            goal.questions.remove(message := min(goal.questions))
            label = f"q{self.chat.effective.unresolved.index(message) + 1}"
            if self.random.random() < 0.5:
                self.chat.dismiss(label)
            else:
                await self.turn(
                    "Ritz", {"kind": "answer", "decisions": [{"op": "resolve", "id": label, "quote": "Ritz"}]}
                )

    async def dismiss(self, goal_id, goal, name):
        held = self.chat.effective.find(goal_id)
        ids = [each.id for each in held.constraints if each.kind == "precondition"]
        self.chat.dismiss(*ids, *(each.id for each in held.drafts if each.field == name))
        goal.conditions.clear()
        goal.doubts.pop(name, None)

    async def complete(self, goal_id, goal, _):
        self.chat.complete(goal_id)
        self.outlived |= self.goals.pop(goal_id).prohibitions

    async def withdraw(self, goal_id, goal, _):
        del self.goals[goal_id]
        decision = {"op": "withdraw", "id": goal_id, "quote": "Drop that trip"}
        await self.turn("Drop that trip", {"kind": "withdrawal", "decisions": [decision]})

    async def aside(self):
        await self.turn("Thanks", STATEMENT)

    async def fail(self):
        self.unread.append(message := f"Wait a moment, {self.fresh()}")
        if self.random.random() < 0.5:
            self.model.replies.append("no JSON")
            with pytest.raises(IntentError):
                await self.chat.send(message)
        else:
            handoff = self.chat.prepare(message)
            for attempt in range(self.intent.config.limits.max_submissions):
                error_of(handoff.accept, f"no JSON {attempt}")

    async def cancel(self):
        self.chat.prepare(f"A slip, {self.fresh()}").cancel()

    async def clear_unread(self):
        if not self.unread:
            return
        message = self.unread.pop(self.random.randrange(len(self.unread)))
        [held] = [each.id for each in self.chat.unread if each.text == message]
        match self.random.choice(["resend", "answer", "dismiss"]):
            case "resend":
                self.held_ids.discard(held)
                await self.turn(message, STATEMENT)
            case "answer":
                await self.turn(
                    "Nothing", {"kind": "answer", "decisions": [{"op": "resolve", "id": held, "quote": "Nothing"}]}
                )
            case _:
                self.chat.dismiss(held)

    async def restart(self):
        self.clock.now += 60
        if self.store:
            self.chat = Conversation.open(self.intent, self.store, "c")
        else:
            self.chat = Conversation.load(self.intent, self.chat.save())

    async def step(self):
        on_goal = [self.give, self.give, self.give, self.invent, self.invent, self.break_the_schema, self.restate]
        on_goal += [
            self.agree,
            self.agree,
            self.refuse,
            self.remove,
            self.ask,
            self.close_question,
            self.close_question,
        ]
        on_goal += [self.dismiss, self.dismiss, self.complete, self.withdraw]
        others = [
            self.add_goal,
            self.add_goal,
            self.aside,
            self.fail,
            self.cancel,
            self.restart,
            *[self.clear_unread] * 3,
        ]
        action = self.random.choice(others + on_goal * bool(self.goals))
        if action in others:
            await action()
        else:
            await action(*self.random.choice(list(self.goals.items())), self.random.choice(FIELDS))

    def check(self):
        state = self.chat.effective
        goals = list(state.walk()) if state else []
        assert {each.id: each.inputs for each in goals} == {key: each.values for key, each in self.goals.items()}
        for goal, entry in zip(goals, self.chat.agenda, strict=True):
            model = self.goals[goal.id]
            assert {d.field: d.before for d in goal.drafts} == {name: was for name, (was, _) in model.doubts.items()}
            is_asking = model.doubts or model.questions or "seats" not in model.values
            assert entry.state == ("asking" if is_asking else "waiting" if model.conditions or self.unread else "ready")
            self.seen[entry.state] += 1
        for goal in self.chat.ready():
            assert (goal.drafts, self.chat.unread) == ([], [])
        prohibitions = {each.text for each in (state.all_constraints() if state else ()) if each.kind == "prohibition"}
        assert prohibitions == self.outlived.union(*(each.prohibitions for each in self.goals.values()))
        assert set(state.unresolved if state else ()) == set().union(*(each.questions for each in self.goals.values()))
        assert [each.text for each in self.chat.unread] == self.unread
        is_asked = self.unread or any(entry.state == "asking" for entry in self.chat.agenda)
        assert bool(self.chat.next_question) == bool(is_asked)


async def played(seed, steps):
    play = Play(seed)
    for _ in range(steps):
        await play.step()
        play.check()
    return play.seen


@pytest.mark.parametrize("seeds", [range(0, 6, 2), range(1, 6, 2)], ids=["saved", "named"])
def test_nothing_leaves_unlisted_and_nothing_in_doubt_is_ready(seeds):
    seen = sum((asyncio.run(played(seed, 100)) for seed in seeds), Counter())
    assert min(seen[each] for each in ("asking", "waiting", "ready", "adopted")) > 0
