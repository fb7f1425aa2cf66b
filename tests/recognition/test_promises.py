"""For random states and edits: nothing vanishes unasked, order does not matter, and every state is a baseline."""

import jsonschema_rs
from helpers import DISCOUNT
from hypothesis import given, settings
from hypothesis import strategies as st

from intent_runtime import INTENT_RESULT_SCHEMA, Intent, IntentError

MESSAGE = "alpha beta gamma 3 7, go ahead"
INTENT = Intent(schema=DISCOUNT)
RESULT = jsonschema_rs.validator_for(INTENT_RESULT_SCHEMA)
WORDS = ["alpha", "beta", "gamma"]


def constraints_of(state):
    return {each.id: each for owner in (state, *state.walk()) for each in owner.constraints} if state else {}


def random_candidate(random, state):
    """A candidate that is usually valid."""

    def some(ids):
        return [each for each in ids if random.random() < 0.25]

    def rules(owner):
        old = [{"id": each.id, "text": random.choice(WORDS)} for each in some(owner.constraints if owner else [])]
        new = [{"kind": kind} for kind in some(["prohibition", "requirement"])]
        return [{"quote": "go ahead", **each} for each in old] + [
            {"quote": random.choice(WORDS), **each} for each in new
        ]

    old_goals = [goal.id for goal in state.walk()] if state else []
    new_goals = [f"new{n}" for n in range(random.randrange(3))]
    every_goal = old_goals + new_goals
    goals = [
        {
            "id": each,
            "quote": "alpha",
            "goal": random.choice(WORDS),
            "parent": random.choice([None, None, *(other for other in every_goal if other != each)]),
            "constraints": rules(state.find(each) if state else None),
            "values": [{"field": "discount", "value": n, "quote": str(n)} for n in some([random.choice([3, 7])])],
        }
        for each in some(old_goals) + new_goals
    ]
    pairs = [random.sample(every_goal, 2) for _ in some(range(3)) if len(every_goal) > 1]
    objects = [*old_goals, *constraints_of(state), *(each.id for each in state.relations)] if state else []
    return {
        "kind": "mixed",
        "goals": goals,
        "constraints": rules(state),
        "relations": [{"kind": "before", "from": start, "to": end, "quote": "beta"} for start, end in pairs],
        "decisions": [{"op": "withdraw", "id": each, "quote": "go ahead"} for each in some(some(objects))],
    }


def objects_of(state):
    """Each object's own content, by id."""
    if state is None:
        return {}
    parents = {child.id: goal.id for goal in state.walk() for child in goal.children}
    shallow = {"children", "constraints", "understanding"}
    goals = {goal.id: (goal.model_dump(exclude=shallow), parents.get(goal.id)) for goal in state.walk()}
    return goals | constraints_of(state) | {each.id: each for each in state.relations}


def outcome(state, candidate):
    try:
        return INTENT.prepare(MESSAGE, baseline=state, fields="all").accept(candidate)
    except IntentError as error:
        assert error.code == "MODEL_OUTPUT_INVALID"
        return None


def may_go(state, candidate):
    """What the decisions reach, worked out from the old state and the candidate's moves alone."""
    parents = {child.id: goal.id for goal in state.walk() for child in goal.children}
    parents |= {each["id"]: each["parent"] for each in candidate["goals"] if each["parent"]}
    gone = {each["id"] for each in candidate["decisions"]}
    for _ in parents:
        gone |= {child for child, parent in parents.items() if parent in gone}
    gone |= {rule.id for goal in state.walk() if goal.id in gone for rule in goal.constraints}
    return gone | {each.id for each in state.relations if {each.from_id, each.to_id} & gone}


def prohibitions_for(state, goal_id):
    return {each.text for each in state.constraints_for(goal_id) if each.kind == "prohibition"}


def check_that_no_goal_escapes_a_prohibition(state, candidate, after, edited):
    lifted = edited | {each["id"] for each in candidate["decisions"]}
    for goal in (each for each in state.walk() if after.find(each.id)):
        held = [each for each in state.constraints_for(goal.id) if each.kind == "prohibition"]
        assert {each.text for each in held if each.id not in lifted} <= prohibitions_for(after, goal.id)


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_whatever_no_edit_touches_comes_out_identical(random):
    state = None
    for _ in range(6):
        candidate = random_candidate(random, state)
        result = outcome(state, candidate)
        backwards = outcome(state, {key: part if key == "kind" else part[::-1] for key, part in candidate.items()})
        assert (result is None) == (backwards is None)
        if result is None:
            continue
        RESULT.validate(result.to_dict())
        before, after, reordered = objects_of(state), objects_of(result.effective), objects_of(backwards.effective)
        assert (len(after), after.keys() & before.keys()) == (len(reordered), reordered.keys() & before.keys())

        entries = [*candidate["goals"], *candidate["constraints"]]
        entries += [rule for each in candidate["goals"] for rule in each["constraints"]]
        edited = {each.get("id") for each in entries}
        going = may_go(state, candidate) if state else set()
        # A prohibition whose goal goes stays with a child that was moved out from under it.
        handed_down = going & after.keys()
        assert all(
            after[each].kind == "prohibition" and after[each].scope != before[each].scope for each in handed_down
        )
        untouched = (before.keys() & after.keys()) - edited - handed_down
        assert all(before[each] == after[each] for each in untouched)
        assert before.keys() - after.keys() == going - handed_down
        if state:
            check_that_no_goal_escapes_a_prohibition(state, candidate, result.effective, edited)

        differing = {each for each in before.keys() | after.keys() if before.get(each) != after.get(each)}
        assert sorted(change.target.id for change in result.turn.changes) == sorted(differing)
        state = result.effective
        assert (
            INTENT.prepare("x", baseline=state.to_dict()).accept({"kind": "statement"}).effective.intents
            == state.intents
        )
