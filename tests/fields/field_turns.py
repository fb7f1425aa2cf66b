"""Runs `check_fields` on one turn, written briefly."""

from dataclasses import replace

from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.ids import random_id
from intent_runtime.engine.contract.proposal import Proposal
from intent_runtime.engine.contract.sources import SourceRef
from intent_runtime.engine.fields.check import Stored, check_fields
from intent_runtime.engine.fields.check_budget import CheckBudget
from intent_runtime.engine.schema.business import BusinessSchema, compile_schema

QUOTE = SourceRef(root="input", pointer="", quote="the words")


def said(value=None, **changes):
    return replace(Proposal("", None, value, True, False, True, (QUOTE,), "the words", None), **changes)


def compiled(schema):
    return compile_schema(schema, key="schema", limits=Limits())


def turn(
    schema, given, stored=None, *, selected=None, container="inputs", chinese=False, max_checks=256, check_budget=None
):
    """`given` maps each field to a value, or to what `said` returns."""
    schema = schema if isinstance(schema, BusinessSchema) else compiled(schema)
    return check_fields(
        schema,
        container=container,
        goal_id=None if container == "facts" else "i-1",
        stored={
            field: Stored(value, SourceRef(root="baseline", pointer=f"/intents/0/inputs/{field}"))
            for field, value in (stored or {}).items()
        },
        proposals={
            field: replace(each if isinstance(each, Proposal) else said(each), field=field)
            for field, each in given.items()
        },
        selected=schema.fields if selected is None else selected,
        chinese=chinese,
        new_id=random_id,
        check_budget=check_budget or CheckBudget(max_checks),
    )


def outcomes(check):
    """Each reported field's status, followed by its issue's code if it has one."""
    codes = {issue.field: f" {issue.code}" for issue in check.issues}
    return {report.field: report.status + codes.get(report.field, "") for report in check.reports}


def when(**values):
    return {"properties": {field: {"const": value} for field, value in values.items()}, "required": list(values)}


def on(**rules):
    return {"properties": rules}
