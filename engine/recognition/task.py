"""What the model is shown. The state appears under the names that the model writes, so it never has to translate.

A task has a constant part, which depends on the instance alone: `instructions`, `outputSchema`, and the keys of
`input` that `CONSTANT_INPUT` lists. It is built once for an instance, and comes first, so that providers can cache it.
"""

import hashlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any
from weakref import WeakKeyDictionary

import jiter

from ..contract.candidate import candidate_schema
from ..contract.constraints import Constraint
from ..contract.drafts import Draft
from ..contract.errors import Violation
from ..contract.model import ModelTask
from ..contract.plain import json_text, without_surrogates
from ..contract.request import Request
from ..contract.result import labelled_questions
from ..contract.snapshot import Goal, Relation, Snapshot
from ..rules.clauses import forbidding_clauses
from ..rules.outlived import shown_constraints
from ..schema.keywords import Node, descendants, listed_values
from .compiled_config import CompiledConfig
from .instructions import ALL_FEATURES, CORRECTION, FIELD_NOTES, NOTES, TASK_NOTES, Feature, instructions

CONSTANT_INPUT = ("language", "semantics", "schema", "actions")
"""The keys of a task's `input` that never change for one instance."""

_MAX_CLAUSES = 20
_MAX_CLAUSE = 120
_MAX_UNREAD = 300
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_TIME_FORMATS = ("date", "date-time", "time", "duration")
_SHARED_DEFINITIONS = ("ConstraintEntry", "ValueEntry")


class _Constants:
    """The constant part of one instance's tasks."""

    def __init__(self, compiled: CompiledConfig) -> None:
        config = compiled.config
        self.features = frozenset(_features(compiled))
        self.instructions = instructions(self.features)
        self.output_schema = json_text(_output_schema(self.features)).encode()
        parts = {
            "language": config.language_set and config.language,
            "semantics": config.semantics,
            "schema": not compiled.actions and compiled.schema and compiled.schema.document,
            "actions": {name: _without(each.document, "$schema") for name, each in compiled.actions.items()},
        }
        self.input = json_text(_filled(parts)).encode()
        self.digest = hashlib.sha256(self.instructions.encode() + self.output_schema + self.input).hexdigest()[:16]


_CONSTANTS: WeakKeyDictionary[CompiledConfig, _Constants] = WeakKeyDictionary()


def _constants(compiled: CompiledConfig) -> _Constants:
    if compiled not in _CONSTANTS:
        _CONSTANTS[compiled] = _Constants(compiled)
    return _CONSTANTS[compiled]


def build_task(compiled: CompiledConfig, request: Request) -> ModelTask:
    constants, output = _constants(compiled), compiled.output_for(request)
    # With `actions`, a list of every field would only repeat them.
    all_of_actions = compiled.actions and compiled.selects_all(request) and not output.extensions
    clauses = forbidding_clauses(request.input)[:_MAX_CLAUSES]
    state = _state(request)
    parts = {
        "extensionSchema": output.extensions and compiled.labels and compiled.labels.document,
        "fields": not all_of_actions and [*compiled.fields_for(request), *compiled.labels_for(request)],
        "notes": [NOTES[name] for name in _notes(request, state, constants, bool(clauses), bool(output.suggestions))],
        "suggest": output.suggestions,
        "referenceTime": request.reference_time,
        "today": request.reference_time and _day_of(request.reference_time),
        "context": request.context,
        "state": state,
        "message": request.input,
        "forbidding": [each.text[:_MAX_CLAUSE] for each in clauses],
    }
    # Decoded from text, so that whoever is given the task shares nothing with the engine.
    return ModelTask(
        instructions=constants.instructions,
        input=jiter.from_json(constants.input) | jiter.from_json(json_text(_filled(parts)).encode()),
        output_schema=jiter.from_json(constants.output_schema),
    )


def with_correction(task: ModelTask, rejected: str, violations: list[Violation]) -> ModelTask:
    correction = {
        "candidate": without_surrogates(rejected),
        "violations": [violation.to_dict() for violation in violations],
        "instruction": CORRECTION,
    }
    return task.model_copy(update={"input": {**task.input, "correction": correction}})


def task_digest(compiled: CompiledConfig) -> str:
    """Names the constant part of an instance's tasks. It is the same in every process that has the same settings."""
    return _constants(compiled).digest


def rules_text(compiled: CompiledConfig | None = None) -> str:
    """How to write a candidate, for a model that is given no task. Without an instance, the rules of every one."""
    features = _constants(compiled).features if compiled else ALL_FEATURES
    notes = [note for name, note in NOTES.items() if name not in TASK_NOTES and _can_need(features, name)]
    schema = _output_schema(features)
    shapes = {"candidate": schema, **schema.get("$defs", {})}
    paragraphs = [
        instructions(features, for_task=False),
        "\n- ".join(["NOTES", *notes]),
        "\n".join(["KEYS", *(f"{name}: {_outline(shape)}" for name, shape in shapes.items())]),
    ]
    if compiled and (given := _constants(compiled).input) != b"{}":
        paragraphs.append(f"THIS INSTANCE\n{given.decode()}")
    return "\n\n".join(paragraphs)


def _features(compiled: CompiledConfig) -> Iterator[Feature]:
    if compiled.actions:
        yield "actions"
    if compiled.config.semantics and compiled.config.semantics.actions:
        yield "named actions"
    if compiled.labels:
        yield "labels"
    for schema in (*(compiled.actions.values() or [compiled.schema]), compiled.labels):
        for field in schema.fields if schema else ():
            yield "fields"
            nodes = schema.subschemas([field]) if schema else []
            if not any("type" in node or listed_values(node) for node in nodes):
                yield from ("numbers", "lists", "parts")
            for node in (inner for each in nodes for inner in descendants(each)):
                yield from _features_of(node)
        if schema and schema.document.get("x-derived"):
            yield "readings"


def _features_of(node: Node) -> Iterator[Feature]:
    types = str(node.get("type"))
    if "number" in types or "integer" in types or any(type(each) in (int, float) for each in listed_values(node)):
        yield "numbers"
    if "array" in types:
        yield from ("lists", "parts")
    if "object" in types:
        yield "parts"
    # A container that does not say what it holds may hold anything.
    if ("array" in types and "items" not in node) or ("object" in types and "properties" not in node):
        yield from ("numbers", "lists")
    if "boolean" in types or listed_values(node) or node.get("format") in _TIME_FORMATS or node.get("x-derived"):
        yield "readings"
    if node.get("x-offset") == "none":
        yield "local times"
    if "x-unit" in node:
        yield "units"


def _output_schema(features: frozenset[Feature]) -> Node:
    """The candidate's schema, without the keys that the instance has no use for, and with few references."""
    whole = candidate_schema()
    usable = {
        ("GoalEntry", "values"): "fields" in features,
        ("Candidate", "facts"): "fields" in features,
        ("ValueEntry", "at"): "parts" in features,
        ("ValueEntry", "add"): "numbers" in features or "lists" in features,
        ("ValueEntry", "times"): "numbers" in features,
    }
    shared: dict[str, Node] = {}

    def written(node: Node, name: str = "") -> Node:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            definition = written(whole["$defs"][name], name)
            if name not in _SHARED_DEFINITIONS:
                return definition
            shared[name] = definition
            return node
        own = _without(node, "$defs") if "properties" in node else _without(node, "additionalProperties")
        if "properties" in own:
            own["properties"] = {
                key: written(each) for key, each in own["properties"].items() if usable.get((name, key), True)
            }
        return own | ({"items": written(own["items"])} if "items" in own else {})

    root = written(whole, "Candidate")
    return root | {"$defs": shared}


def _outline(shape: Node) -> str:
    """A schema in a few words. A key that takes any text stands alone."""
    if "$ref" in shape:
        return shape["$ref"].rpartition("/")[2]
    if "enum" in shape:
        return "|".join(shape["enum"])
    if "items" in shape:
        return f"[{_outline(shape['items']) or 'text'}]"
    if "properties" in shape:
        keys = ((key, _outline(each)) for key, each in shape["properties"].items())
        return "{" + ", ".join(f"{key}: {kind}" if kind else key for key, kind in keys) + "}"
    return "" if shape.get("type") == "string" else shape.get("type", "any")


def _notes(
    request: Request, state: Mapping[str, Any], constants: _Constants, forbids: bool, suggest: bool
) -> list[str]:
    """The names of the notes that this turn can need."""
    context, goals = request.context or {}, state.get("goals", ())
    messages = context.get("previousMessages")
    roles = [each.get("role") for each in messages if isinstance(each, dict)] if isinstance(messages, list) else []
    # What a caller gives under keys of its own may be a document, or a transcript in any form.
    has_documents = any(not key.startswith("previous") for key in context)
    needed = {
        "forbidding": forbids,
        "constraints": any("constraints" in each for each in (state, *goals)),
        "goals": bool(goals),
        "values": bool(goals or context),
        "offers": has_documents or "assistant" in roles,
        "context": has_documents,
        "drafts": any("drafts" in goal for goal in goals),
        "questions": "questions" in state or "previousIssues" in context or "previousInferences" in context,
        "unread": bool(request.unread),
        "suggest": suggest,
    }
    return [name for name in NOTES if needed[name] and _can_need(constants.features, name)]


def _can_need(features: frozenset[Feature], note: str) -> bool:
    return "fields" in features or note not in FIELD_NOTES


def _day_of(time: str) -> str:
    """Models often misjudge which weekday a date is."""
    day = datetime.fromisoformat(time).date()
    return f"{_WEEKDAYS[day.weekday()]} {day}"


def _filled(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {key: part for key, part in parts.items() if part}


def _without(parts: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: part for key, part in parts.items() if key not in keys}


def _state(request: Request) -> dict[str, Any]:
    start = request.start()
    unread = [
        {"id": each.id, "message": "Unread; the user was asked to repeat it", "text": each.text[:_MAX_UNREAD]}
        for each in start.unread
    ]
    if (state := start.state) is None:
        return _filled({"questions": unread})
    parents = {child.id: goal.id for goal in state.walk() for child in goal.children}
    constraints, more = shown_constraints(state, request.input)
    return _filled(
        {
            "goals": [_goal(goal, parents.get(goal.id)) for goal in state.walk()],
            "constraints": [_constraint(each) for each in constraints],
            "moreRules": more,
            "relations": [_relation(each) for each in state.relations],
            "questions": [*_questions(state, request.baseline), *unread],
        }
    )


def _questions(state: Snapshot, baseline: Snapshot | None) -> Iterator[dict[str, Any]]:
    options = {each.message: each.options for each in state.questions}
    for label, message in labelled_questions(state, baseline).items():
        yield _filled({"id": label, "message": message, "options": options.get(message)})


def _goal(goal: Goal, parent: str | None) -> dict[str, Any]:
    return _filled(
        {
            "id": goal.id,
            "goal": goal.goal,
            "action": goal.action,
            "target": goal.target,
            "domain": goal.domain,
            "parent": parent,
            "optional": goal.optional,
            "outputs": goal.expected_output,
            "understanding": goal.understanding != "clear" and goal.understanding,
            "constraints": [_constraint(each) for each in goal.constraints],
            "values": [{"field": field, "value": value} for field, value in (goal.inputs | goal.extensions).items()],
            "drafts": [_draft(each) for each in goal.drafts],
        }
    )


def _draft(draft: Draft) -> dict[str, Any]:
    written = draft.to_dict()
    return {key: written[key] for key in ("field", "before", "proposed", "question") if key in written}


def _constraint(constraint: Constraint) -> dict[str, Any]:
    origin = constraint.origin
    return _filled(
        {
            "id": constraint.id,
            "kind": constraint.kind,
            "text": constraint.text,
            "phase": constraint.not_yet,
            "forbids": constraint.forbids,
            "origin": origin and _filled({"goal": origin.goal, "values": origin.values}),
        }
    )


def _relation(relation: Relation) -> dict[str, Any]:
    ends = {"from": relation.from_id, "to": relation.to_id}
    return _filled({"id": relation.id, "kind": relation.kind, **ends, "condition": relation.condition})
