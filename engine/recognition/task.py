"""What the model is shown. The state appears under the names that the model writes, so it never has to translate."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import jiter

from ..contract.candidate import candidate_schema
from ..contract.constraints import Constraint
from ..contract.errors import Violation
from ..contract.model import ModelTask
from ..contract.plain import json_text, without_surrogates
from ..contract.request import Request
from ..contract.snapshot import Goal, Relation, Snapshot
from .compiled_config import CompiledConfig
from .instructions import INSTRUCTIONS

_CORRECTION = "Your candidate was rejected and nothing changed. Mend these violations and send the whole candidate."


def question_label(index: int) -> str:
    return f"q{index + 1}"


def build_task(compiled: CompiledConfig, request: Request) -> ModelTask:
    state, output = request.starting_state(), compiled.output_for(request)
    # What varies least comes first, for providers that cache a prompt's beginning.
    parts = {
        "language": compiled.config.language,
        "semantics": compiled.config.semantics,
        "schema": compiled.schema and compiled.schema.document,
        "extensionSchema": output.extensions and compiled.labels and compiled.labels.document,
        "fields": [*compiled.fields_for(request), *compiled.labels_for(request)],
        "suggest": output.suggestions,
        "referenceTime": request.reference_time,
        "context": request.context,
        "state": state and _state(state),
        "message": request.input,
    }
    # Decoded from text, so that whoever is given the task shares nothing with the engine.
    return ModelTask(
        instructions=INSTRUCTIONS,
        input=jiter.from_json(json_text(_filled(parts)).encode()),
        output_schema=jiter.from_json(_output_schema()),
    )


def with_correction(task: ModelTask, rejected: str, violations: list[Violation]) -> ModelTask:
    correction = {
        "candidate": without_surrogates(rejected),
        "violations": [violation.to_dict() for violation in violations],
        "instruction": _CORRECTION,
    }
    return task.model_copy(update={"input": {**task.input, "correction": correction}})


@cache
def _output_schema() -> bytes:
    return json_text(candidate_schema()).encode()


def _filled(parts: Mapping[str, Any]) -> dict[str, Any]:
    return {key: part for key, part in parts.items() if part}


def _state(state: Snapshot) -> dict[str, Any]:
    parents = {child.id: goal.id for goal in state.walk() for child in goal.children}
    return _filled(
        {
            "goals": [_goal(goal, parents.get(goal.id)) for goal in state.walk()],
            "constraints": [_constraint(each) for each in state.constraints],
            "relations": [_relation(each) for each in state.relations],
            "questions": [{"id": question_label(n), "message": text} for n, text in enumerate(state.unresolved)],
        }
    )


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
        }
    )


def _constraint(constraint: Constraint) -> dict[str, Any]:
    phase = constraint.scope.type == "phase"
    return _filled({"id": constraint.id, "kind": constraint.kind, "text": constraint.text, "phase": phase})


def _relation(relation: Relation) -> dict[str, Any]:
    ends = {"from": relation.from_id, "to": relation.to_id}
    return _filled({"id": relation.id, "kind": relation.kind, **ends, "condition": relation.condition})
