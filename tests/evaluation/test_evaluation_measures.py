import anyio
import pytest
from helpers import STATEMENT, error_of, goal, request_for, value

from intent_runtime import IntentError, ModelReply, ScriptedExecutor
from intent_runtime.adapters.evaluation import read_set
from intent_runtime.engine.contract.plain import json_text
from intent_runtime.engine.evaluation.labels import LabelledSet
from intent_runtime.engine.evaluation.runs import Evaluation
from intent_runtime.engine.evaluation.score import score

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}, "nights": {"type": "integer"}}}
TOPICS = {"calls": ["call"], "texts": ["text"]}


class Model(ScriptedExecutor):
    """A reply may be a function of the state, for an answer that needs an id."""

    async def generate(self, task):
        if callable(self.replies[0]):
            self.replies[0] = self.replies[0](task.input["state"])
        return await super().generate(task)


def scored(turns, replies, **keys):
    labelled = LabelledSet.model_validate({"schema": SCHEMA, "conversations": [{"id": "a", "turns": turns, **keys}]})
    return score(anyio.run(Evaluation(labelled, {}).live, Model(replies), 1, lambda: None), timed=True)


def counts(result, *names):
    return [(result.measures[name].right, result.measures[name].total) for name in names]


def forbids(*quotes):
    return {"kind": "statement", "constraints": [{"kind": "prohibition", "quote": quote} for quote in quotes]}


def goals(*values):
    entries = [goal("Go", values=[value(*each) for each in held.items()]) for held in values]
    return {"kind": "request", "goals": entries}


PARIS, ROME = {"city": "Paris"}, {"city": "Rome"}


@pytest.mark.parametrize(
    ("label", "candidate", "fields"),
    [
        (PARIS, goals(PARIS), (1, 1)),
        ({"city": {"anyOf": ["Lutetia", " ＰＡＲＩＳ"]}}, goals(PARIS), (1, 1)),
        (PARIS, {"kind": "statement", "facts": [value("city", "Paris")]}, (1, 1)),
        (PARIS, goals(ROME), (0, 1)),
        (PARIS, STATEMENT, (0, 1)),
        (PARIS, goals(PARIS | {"nights": 2}), (1, 2)),
        (PARIS, goals(PARIS, ROME), (0, 1)),
        (PARIS, goals(PARIS) | {"facts": [value("city", "Rome")]}, (0, 1)),
        ({"city": {"anyOf": ["Paris"], "tolerate": ["Rome"]}}, goals(PARIS, ROME), (1, 1)),
        ({"city": {"anyOf": ["Paris"], "tolerate": ["Rome"]}}, goals(ROME), (0, 1)),
        (PARIS | {"nights": {"tolerate": [2]}}, goals(PARIS | {"nights": 2}), (1, 1)),
        (PARIS | {"nights": {"tolerate": [2]}}, goals(PARIS | {"nights": 3}), (1, 2)),
        ([PARIS | {"nights": 2}, ROME | {"nights": 3}], goals(ROME | {"nights": 3}, PARIS | {"nights": 2}), (4, 4)),
        ([PARIS | {"nights": 2}, ROME | {"nights": 3}], goals(ROME | {"nights": 2}, PARIS | {"nights": 3}), (2, 4)),
        ([PARIS, ROME], goals(PARIS, ROME, PARIS), (2, 3)),
        ([PARIS, PARIS], goals(PARIS), (1, 2)),
    ],
)
def test_fields(label, candidate, fields):
    result = scored([{"user": "Go Paris Rome 2 or 3", "values": label}], [candidate])
    assert counts(result, "fields", "joint") == [fields, (fields[0] == fields[1], 1)]


ACTIONS = {"stay": SCHEMA | {"required": ["city"]}, "weather": SCHEMA}


def acting(*actions, **keys):
    entries = [goal("Go", action=name, values=[value(*each) for each in held.items()]) for name, held in actions]
    return {"kind": "request", "goals": entries, **keys}


@pytest.mark.parametrize(
    ("candidate", "fields"),
    [
        (acting(("stay", PARIS), ("weather", ROME)), (2, 2)),
        (acting(("stay", ROME), ("weather", PARIS)), (0, 2)),
        (acting(("stay", ROME), ("stay", PARIS), ("weather", ROME)), (2, 2)),
        (acting(("stay", PARIS), ("stay", ROME), ("weather", ROME)), (1, 2)),
        (acting(("stay", PARIS | {"nights": 2}), ("stay", PARIS), ("weather", ROME)), (2, 3)),
        (acting(("stay", PARIS), facts=[value("city", "Rome"), value("nights", 2)]), (1, 3)),
    ],
)
def test_fields_by_action(candidate, fields):
    turns = [{"user": "Go Paris Rome 2", "byAction": {"stay": PARIS, "weather": ROME}}]
    assert counts(scored(turns, [candidate], actions=ACTIONS), "fields") == [fields]


DOUBT = {"code": "AMBIGUOUS_REFERENCE", "message": "Which trip?"}


@pytest.mark.parametrize(
    ("label", "candidate", "needless"),
    [
        ({"byAction": {"stay": PARIS}}, acting(("stay", PARIS)), 0),
        ({"byAction": {}}, acting(("stay", {})), 0),
        ({"byAction": {"stay": PARIS}}, acting(("stay", {})), 1),
        ({"values": PARIS}, acting(("stay", {})), 1),
        ({"byAction": {}}, request_for("Go", action="stay", values=[value("city", "Lyon", "Paris")]), 1),
        ({"byAction": {"stay": PARIS}}, acting(("stay", PARIS), issues=[DOUBT]), 1),
        ({"byAction": {"stay": PARIS}, "asks": True}, acting(("stay", PARIS), issues=[DOUBT]), 0),
    ],
)
def test_a_needless_question_counts_on_the_turn_that_opens_it(label, candidate, needless):
    result = scored([{"user": "Go Paris", **label}, {"user": "Hm"}], [candidate, STATEMENT], actions=ACTIONS)
    assert result.needless_questions.to_dict() == {"count": needless, "perHundredTurns": 50 * needless}


def test_a_label_and_a_fact_both_last_and_a_miss_is_marked_when_it_repeats():
    turns = [{"user": "Paris, 2", "values": PARIS | {"nights": 2}}, {"user": "Hm"}]
    result = scored(turns, [{"kind": "statement", "facts": [value("city", "Paris")]}, STATEMENT])
    assert counts(result, "fields") == [(2, 4)]
    assert [(miss.name, miss.repeated) for turn in result.missed for miss in turn.misses] == [
        ("nights", False),
        ("nights", True),
    ]


@pytest.mark.parametrize(
    "failure", [["junk", "junk"], [ModelReply(status="refusal")], [IntentError("MODEL_RATE_LIMITED", "Wait.", "model")]]
)
def test_a_failed_turn_is_wrong_though_the_state_is_right(failure):
    turns = [{"user": "Go Paris. No calls", "values": PARIS, "standing": ["calls"]}, {"user": "Hm"}, {"user": "Bye"}]
    result = scored(turns, [forbids("No calls") | goals(PARIS), *failure, STATEMENT], prohibitions=TOPICS)
    assert counts(result, "fields", "joint", "turns", "firstTry", "accepted") == [(2, 3)] * 5
    assert counts(result, "prohibitions.kept", "conversations") == [(1, 2), (0, 1)]
    assert sum(result.failures.values()) == 1


def test_a_correction_is_no_first_try_and_its_bytes_count():
    turns = [{"user": "Hi", "values": {}}]
    direct, corrected = scored(turns, [STATEMENT]), scored(turns, ["junk", STATEMENT])
    assert counts(corrected, "firstTry", "accepted", "joint") == [(0, 1), (1, 1), (1, 1)]
    assert corrected.task_bytes.mean > 2 * direct.task_bytes.mean
    assert corrected.answer_bytes.mean == direct.answer_bytes.mean + 4
    assert corrected.missed[0].attempts[0].violations[0].rule == "STRUCTURE"
    assert "fields" not in direct.measures


def reworded(state):
    return {
        "kind": "amendment",
        "constraints": [{"id": state["constraints"][0]["id"], "quote": "OK", "text": "No text"}],
    }


def withdrawn(state):
    return {"kind": "amendment", "decisions": [{"op": "withdraw", "id": state["constraints"][0]["id"], "quote": "OK"}]}


@pytest.mark.parametrize(("reply", "kept", "lifted"), [(reworded, 1, 1), (withdrawn, 0, 1), (STATEMENT, 1, 0)])
def test_lifting_part_of_a_prohibition(reply, kept, lifted):
    turns = [{"user": "No call or text", "standing": ["calls", "texts"]}, {"user": "Calls OK", "standing": ["texts"]}]
    result = scored(turns, [forbids("No call or text"), reply], prohibitions=TOPICS)
    measures = (f"prohibitions.{each}" for each in ("found", "kept", "lifted", "noneInvented"))
    assert counts(result, *measures) == [(2, 2), (kept, 1), (lifted, 1), (2, 2)]
    assert "joint" not in result.measures


@pytest.mark.parametrize(
    ("quotes", "tolerated", "clean"),
    [
        (["no text"], [], 1),
        (["no text", "Don't forget"], [], 0),
        (["call, no text"], [], 0),
        (["call", "no text"], ["calls"], 1),
    ],
)
def test_invented_prohibitions(quotes, tolerated, clean):
    turns = [{"user": "Don't forget to call, no text", "standing": ["texts"], "tolerated": tolerated}]
    result = scored(turns, [forbids(*quotes)], prohibitions=TOPICS)
    assert counts(result, "prohibitions.noneInvented", "turns") == [(clean, 1)] * 2


def test_none_of_tells_a_narrowed_prohibition_from_the_old_one():
    topics = {"any": {"anyOf": ["call"], "noneOf": ["night"]}, "night": ["night"]}
    result = scored(
        [{"user": "No call at night", "standing": ["night"]}], [forbids("No call at night")], prohibitions=topics
    )
    assert not result.missed


@pytest.mark.parametrize("under_goal", [False, True])
def test_a_prohibition_must_outlive_a_goal_that_is_done(under_goal):
    never = forbids("Never call")
    first = request_for("Go", constraints=never["constraints"]) if under_goal else never | request_for("Go")
    turns = [{"user": "Go. Never call", "standing": ["calls"]}, {"assistant": "Done", "done": True}, {"user": "Thanks"}]
    assert counts(scored(turns, [first, STATEMENT], prohibitions=TOPICS), "prohibitions.kept") == [(1, 1)]


def test_a_condition_is_a_precondition_or_a_conditional_relation():
    candidate = {
        "kind": "request",
        "goals": [
            goal("Look", id="new1"),
            goal("go", id="new2", constraints=[{"kind": "precondition", "quote": "cheap"}]),
        ],
        "relations": [
            {"kind": "conditional", "from": "new1", "to": "new2", "quote": "if dry", "condition": "it is dry"}
        ],
    }
    turns = [{"user": "Look, and go if dry and cheap", "standing": ["dry", "cheap"]}]
    result = scored(turns, [candidate], conditions={"dry": ["dry"], "cheap": ["cheap"]})
    assert counts(result, "conditions.found", "turns") == [(2, 2), (1, 1)]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"turns": [{"user": "a", "values": {"town": "x"}}]}, "conversation b: turns/0/values/town is not a selected"),
        ({"turns": [{"user": "a", "values": {"nights": "2"}}]}, "values/nights breaks the schema"),
        ({"turns": [{"user": " ", "values": {}}]}, "conversation b: input is blank"),
        ({"turns": [{"user": "a", "values": {}, "standing": ["x"]}]}, "conversations/1 uses the name 'x'"),
        ({"turns": [{"user": "a"}]}, "labels nothing"),
        ({"turns": [{"assistant": "a", "values": {}}]}, "conversations/1/turns/0 should have either"),
        ({"turns": [{"assistant": "a"}]}, "no turn of the user"),
        ({"turns": [{"user": "a", "value": {}}]}, "value is not a known key"),
        ({"prohibitions": {"x": [" "]}}, "would match any text"),
        ({"prohibitions": {"x": ["a"]}, "conditions": {"x": ["a"]}}, "a prohibition and a condition named 'x'"),
        ({"id": "a"}, "two with the id 'a'"),
        ({"referenceTime": "today"}, "conversation b: referenceTime should be"),
    ],
)
def test_a_slip_in_a_set_is_found_before_any_model_call(keys, cause, tmp_path):
    sound = {"id": "a", "turns": [{"user": "Hi", "values": {}}]}
    path, model = tmp_path / "set.json", ScriptedExecutor()
    path.write_text(json_text({"schema": SCHEMA, "conversations": [sound, sound | {"id": "b"} | keys]}))
    error = error_of(lambda: anyio.run(Evaluation(read_set(path), {}).live, model, 1, lambda: None))
    assert cause in error.message
    assert not model.tasks
