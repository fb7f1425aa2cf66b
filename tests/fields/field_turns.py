"""Runs `check_fields` on one turn, written briefly."""

from dataclasses import replace

from intent_runtime.engine.contract.budgets import CheckBudget
from intent_runtime.engine.contract.candidate import Proposal
from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.ids import random_id
from intent_runtime.engine.contract.sources import SourceRef
from intent_runtime.engine.fields.asking import Asking
from intent_runtime.engine.fields.check import check_fields
from intent_runtime.engine.fields.reports import Holder, Reports
from intent_runtime.engine.fields.wording import Wording
from intent_runtime.engine.schema.business import BusinessSchema, compile_schema

QUOTE = SourceRef(root="input", pointer="", quote="the words")


def said(value=None, supported=True, **changes):
    return Proposal(
        "", value=value, unconfirmed=() if supported else ("",), sources=(QUOTE,), raw_text="the words", **changes
    )


def compiled(schema):
    return compile_schema(schema, key="schema", limits=Limits())


def turn(
    schema, given, stored=None, *, selected=None, container="inputs", chinese=False, max_checks=256, check_budget=None
):
    """`given` maps each field to a value, or to what `said` returns."""
    schema = schema if isinstance(schema, BusinessSchema) else compiled(schema)
    holder = Holder(container, None if container == "facts" else "i-1", stored or {}, {}, "/intents/0")
    return check_fields(
        schema,
        holder,
        {
            field: replace(each if isinstance(each, Proposal) else said(each), field=field)
            for field, each in given.items()
        },
        schema.fields if selected is None else selected,
        Reports(holder, Wording(schema, chinese), Asking(schema, chinese), random_id),
        check_budget or CheckBudget(max_checks),
    )


def outcomes(check):
    """Each reported field's status, followed by its issue's code if it has one."""
    codes = {issue.field: f" {issue.code}" for issue in check.issues}
    return {report.field: report.status + codes.get(report.field, "") for report in check.reports}


def when(**values):
    return {"properties": {field: {"const": value} for field, value in values.items()}, "required": list(values)}


def on(**rules):
    return {"properties": rules}
