"""Plays the conversations in `cases/` (model-labelled) against any way in: the library, stdio or HTTP.

With `mayRefuse` the candidate is wrong: refusing it ends the case well, and otherwise `expect` must hold. A reading
is a case about one value, written briefly as `{message, quote, value, rule, kept, language?, referenceTime?}`.

A case is `{name, config, turns}`. A turn has a `request`, and then an `error` code, or `rejected` candidates and a
last `candidate` with what to `expect`. `carry` says what the turn takes from the one before. "@TEXT" stands for
the id of the goal or constraint with that text.
"""

import json
from collections import Counter
from pathlib import Path

import jsonschema_rs

from intent_runtime import INTENT_RESULT_SCHEMA, IntentResult
from intent_runtime.engine.contract.sources import pointer_steps


def _as_case(reading):
    if "turns" in reading:
        return reading
    message, entry = reading["message"], {"field": "v", "value": reading["value"], "quote": reading["quote"]}
    when = {key: reading[key] for key in reading.keys() & {"referenceTime"}}
    turn = {
        "request": {"input": message, "fields": "all", **when},
        "candidate": {"kind": "request", "goals": [{"quote": message, "goal": "g", "values": [entry]}]},
        "mayRefuse": not reading["kept"],
        "expect": {"held": [["v"] * reading["kept"]]},
    }
    config = {"language": reading.get("language", "en"), "schema": {"properties": {"v": reading["rule"]}}}
    return {"name": f"{reading['value']!r} from {message!r}", "config": config, "turns": [turn]}


CASES = [
    _as_case(case)
    for file in sorted(Path(__file__).with_name("cases").glob("*.json"))
    for case in json.loads(file.read_text(encoding="utf-8"))
]
INSTANCES = {f"case{index}": case.get("config", {}) for index, case in enumerate(CASES)}
"""An instance for each case, as a configuration file's `instances`."""

_RESULT = jsonschema_rs.validator_for(INTENT_RESULT_SCHEMA)


async def play_all(call):
    """`await call(tool, arguments)` returns the tool's JSON, which is `{"error": ...}` on failure."""
    for instance, case in zip(INSTANCES, CASES, strict=True):
        try:
            await play(case, instance, call)
        except AssertionError as failure:
            failure.add_note(f"in the case: {case['name']}")
            raise


async def play(case, instance, call):
    last, last_id, ids = None, None, {}
    for turn in case["turns"]:
        request = _filled(_inherited(turn.get("carry"), last, last_id) | turn["request"], ids)
        task = await call("intent_prepare", {"instance": instance, **request})
        assert task.get("error", {}).get("code") == turn.get("error"), task
        if "error" in task:
            continue
        assert task["input"]["message"] == request["input"]
        for wrong in turn.get("rejected", []):
            _check_rejection(await _submit(call, task, _filled(wrong["candidate"], ids)), wrong)
        if "candidate" not in turn:
            assert (await call("intent_cancel", {"requestId": task["requestId"]}))["status"] == "cancelled"
            continue
        last, last_id = await _submit(call, task, _filled(turn["candidate"], ids)), task["requestId"]
        if turn.get("mayRefuse") and last.get("error", {}).get("code") == "MODEL_OUTPUT_INVALID":
            await call("intent_cancel", {"requestId": task["requestId"]})
            return
        assert "error" not in last, last
        earlier_ids, ids = ids, _check_result(last, request, turn["expect"])
        assert all(earlier_ids.get(text, each) == each for text, each in ids.items())


def at(document, pointer):
    for step in pointer_steps(pointer):
        document = document[int(step) if isinstance(document, list) else step]
    return document


async def _submit(call, task, candidate):
    text = candidate if isinstance(candidate, str) else json.dumps(candidate, ensure_ascii=False)
    ticket = {"requestId": task["requestId"], "submissionToken": task["submissionToken"]}
    return await call("intent_accept", {**ticket, "candidateText": text})


def _inherited(carry, last, last_id):
    if last is None:
        return {}
    if carry == "previous":
        return {"previous": last_id}
    contexts = {"facts": {"previousFacts": last["turn"]["facts"]}, "issues": {"previousIssues": last["issues"]}}
    return {"baseline": last["effective"]} | ({"context": contexts[carry]} if carry else {})


def _filled(value, ids):
    match value:
        case dict():
            return {key: _filled(part, ids) for key, part in value.items()}
        case list():
            return [_filled(part, ids) for part in value]
        case str() if value[:1] == "@" and value[1:] in ids:
            return ids[value[1:]]
    return value


def _check_rejection(reply, wrong):
    assert reply.get("error", {}).get("code") == "MODEL_OUTPUT_INVALID", reply
    found = reply["error"]["details"]["violations"]
    assert any(all(wrong.get(key, each[key]) == each[key] for key in ("rule", "path")) for each in found), found


def _check_result(body, request, expect):
    """Check a result, and return the ids of its goals and constraints by their texts."""
    _RESULT.validate(body)
    result = IntentResult.model_validate(body)
    assert result.input == request["input"]
    assert {ref.root for change in result.turn.changes for ref in change.source_refs} <= {"input"}
    for each in (*result.turn.changes, *result.field_results, *result.issues):
        for ref in each.source_refs or ():
            if ref.quote and ref.root in request and "previous" not in request:
                assert ref.quote in at(request[ref.root], ref.pointer)

    named = [(goal.goal, goal.id) for goal in result.walk()]
    named += [(each.text, each.id) for owner in (result.effective, *result.walk()) for each in owner.constraints]
    uses = Counter(text for text, _ in named)
    ids = {text: each for text, each in named if uses[text] == 1}

    outline = _outline(result)
    for key, wanted in expect.items():
        if key == "never":
            assert not [each for each in wanted for goal in result.walk() if each in goal.inputs.values()]
            continue
        got = {pointer: at(body, pointer) for pointer in wanted} if key == "at" else outline[key]
        assert got == _filled(wanted, ids), f"{key}: {got} is not {wanted}"
    return ids


def _outline(result):
    state = result.effective
    text = {None: "facts"} | {goal.id: goal.goal for goal in state.walk()}
    parents = {child.id: goal.goal for goal in state.walk() for child in goal.children}
    return {
        "status": result.status,
        "coverage": state.coverage,
        "scope": state.scope,
        "open": len(state.unresolved),
        "goals": {goal.goal: _goal_outline(goal, parents.get(goal.id)) for goal in state.walk()},
        "touched": [text[each] for each in result.turn.intent_ids],
        "global": _rules(state),
        "relations": [f"{text[each.from_id]} {each.kind} {text[each.to_id]}" for each in state.relations],
        "facts": result.turn.facts,
        "fields": {f"{text[each.intent_id]}/{each.field}": each.status for each in result.field_results},
        "issues": sorted(issue.code for issue in result.issues),
        "changes": sorted(f"{each.operation} {each.target.kind} {each.effect}" for each in result.turn.changes),
        "inputs": [goal.inputs for goal in state.walk()],
        "held": [sorted(goal.inputs) for goal in state.walk()],
        "prohibitions": sorted(each.text for each in state.all_constraints() if each.kind == "prohibition"),
        "agenda": [each.state for each in result.agenda],
        "asks": [sorted(each.field for each in entry.questions if each.field) for entry in result.agenda],
        "retired": sorted(each.text for each in result.turn.retired),
    }


def _goal_outline(goal, parent):
    doubt = None if goal.understanding == "clear" else goal.understanding
    keys = ("parent", "constraints", "inputs", "extensions", "outputs", "understanding")
    parts = (parent, _rules(goal), goal.inputs, goal.extensions, goal.expected_output, doubt)
    return {key: part for key, part in zip(keys, parts, strict=True) if part}


def _rules(owner):
    return [f"{each.kind}: {each.text}" for each in owner.constraints]
