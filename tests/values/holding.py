"""Holds one value against one quote, as a candidate's entry would be."""

import json
from functools import cache

from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.errors import Violations
from intent_runtime.engine.contract.request import read_request
from intent_runtime.engine.quotes.material import Material
from intent_runtime.engine.schema.business import compile_schema
from intent_runtime.engine.values.support import hold_value

MONDAY = "2027-03-01T10:00:00+01:00"


@cache
def _schema(rule):
    return compile_schema({"properties": {"v": json.loads(rule)}}, key="schema", limits=Limits())


def held(text, value, rule=None, *, quote=None, language="en", now=MONDAY, role="value"):
    request = read_request({"input": text, "referenceTime": now}, Limits())
    material = Material(request, answering=False, language=language)
    schema = _schema(json.dumps(rule or {}))
    return hold_value(
        value, ("v",), quote or text, "/quote", role=role, schema=schema, material=material, violations=Violations()
    )


def supports(text, value, rule=None, **options):
    support = held(text, value, rule, **options)
    return support is not None and support.supported


def misread(text, right, wrong, rule=None, **options):
    """The right values that are lost, and the wrong ones that pass. A text may start with its language, as `de|`."""
    language, _, text = text.rpartition("|")
    options["language"] = language or "en"
    lost = [("lost", value) for value in right if not supports(text, value, rule, **options)]
    return lost + [("passed", value) for value in wrong if supports(text, value, rule, **options)]
