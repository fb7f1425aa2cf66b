import copy
import datetime
import decimal
import enum
import ipaddress
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Literal

import pytest
from helpers import error_of
from pydantic import BaseModel, Field, HttpUrl

from intent_runtime import Intent
from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.errors import IntentError
from intent_runtime.engine.schema.business import compile_schema
from intent_runtime.engine.schema.dialect import DRAFT_7, DRAFT_2020

PROJECT = Path(__file__).parents[2]
SUITE = PROJECT.parent / "shared" / "data" / "json-schema-suite"
INVALID, UNSUPPORTED = "SCHEMA_INVALID", "SCHEMA_UNSUPPORTED_FOR_EXTRACTION"


def compiled(source):
    return compile_schema(source, key="schema", limits=Limits())


def refusal(source):
    with pytest.raises(IntentError) as raised:
        compiled(source)
    return raised.value


def field(schema, **root):
    return {"type": "object", "properties": {"a": schema}, **root}


def nested(times, wrap, inner):
    return inner if times == 0 else wrap(nested(times - 1, wrap, inner))


@pytest.mark.parametrize(
    ("source", "code", "path"),
    [
        ("{}", INVALID, ""),
        ({"type": "object"}, INVALID, ""),
        ({"type": "array", "properties": {}}, INVALID, ""),
        (field({}, requird=["a"]), INVALID, "/requird"),
        (field({"items": {"maximun": 3}}), INVALID, "/properties/a/items/maximun"),
        (field({"maximum": "3"}), INVALID, "/properties/a/maximum"),
        (field({"maximum": float("nan")}), INVALID, "/properties/a/maximum"),
        (field({"pattern": "("}), INVALID, "/properties/a/pattern"),
        (field({"$ref": "#/$defs/gone"}), INVALID, "/properties/a/$ref"),
        (field({"prefixItems": [{}]}, **{"$schema": DRAFT_7}), INVALID, "/properties/a/prefixItems"),
        (field({"additionalItems": False}, **{"$defs": {}}), INVALID, "/properties/a/additionalItems"),
        (field({}, then={"required": ["a"]}), INVALID, "/then"),
        (field({"$ref": "other.json"}), UNSUPPORTED, "/properties/a/$ref"),
        (field({"allOf": [{"$ref": "#/properties/a"}]}), UNSUPPORTED, "/properties/a"),
        (field({"$dynamicRef": "#x"}), UNSUPPORTED, "/properties/a/$dynamicRef"),
        (field({"format": "emial"}), UNSUPPORTED, "/properties/a/format"),
        (field({}, **{"$schema": "http://json-schema.org/draft-04/schema#"}), UNSUPPORTED, "/$schema"),
        (field({"$ref": "#/definitions/n", "maximum": 3}, definitions={"n": {}}), UNSUPPORTED, "/properties/a"),
        (field({}, required=["b"]), UNSUPPORTED, ""),
        (field({}, oneOf=[{"properties": {"b": {}}}]), UNSUPPORTED, ""),
        ({"properties": {"a" * 40 + "!": {}}, "patternProperties": {r"^(a+)+\1$": False}}, UNSUPPORTED, ""),
        (field({}, const={"a": 1}), UNSUPPORTED, ""),
        (field({}, allOf=[{"unevaluatedProperties": False}]), UNSUPPORTED, ""),
    ],
)
def test_a_rule_that_would_be_skipped_is_refused(source, code, path):
    error = refusal(source)
    assert (error.code, error.stage, error.details.path) == (code, "config", "/schema" + path)


def test_one_error_lists_every_problem():
    fields = {"a": {"maximun": 3}, "b": {"type": "text"}, "c": {"pattern": "("}, "d": {"$ref": "#/gone"}, "e": 5}
    fields |= {"f": {"format": "emial"}, "g": {"exclusiveMinimum": True}}
    source = {"properties": fields, "required": ["a", "e", "typo"], "requird": []}
    places = ["/requird", "a/maximun", "b/type", "c/pattern", "d/$ref", "properties/e", "f/format", "g/excl", "'typo'"]
    lines = refusal(source).message.splitlines()
    assert [sum(place in line for line in lines) for place in places] == [1] * len(lines)
    both = error_of(Intent, actions={"one": {"requird": []}, "two": {"tpye": "object"}})
    assert [line.split()[0] for line in both.message.splitlines()] == ["actions/one/requird", "actions/two/tpye"]


def test_schemas_that_multiply_are_refused():
    doubling = {f"d{level}": {"allOf": [{"$ref": f"#/$defs/d{level + 1}"}] * 2} for level in range(25)}
    assert refusal(field({"$ref": "#/$defs/d0"}, **{"$defs": doubling | {"d25": {}}})).details.limit == "maxSchemaBytes"
    chain = {f"d{level}": {"$ref": f"#/$defs/d{level + 1}"} for level in range(2000)}
    assert refusal(field({"$ref": "#/$defs/d0"}, **{"$defs": chain | {"d2000": {}}})).details.limit == "maxDepth"
    has_a = {"required": ["a"]}
    conditions = nested(40, lambda inner: {"if": inner, "then": has_a, "else": has_a}, has_a)
    assert refusal(field({}, **conditions)).code == UNSUPPORTED
    revisits = nested(25, lambda inner: {"anyOf": [inner], "unevaluatedProperties": False}, {})
    assert refusal(field(revisits)).code == UNSUPPORTED


@pytest.mark.parametrize(
    ("source", "legal", "illegal"),
    [
        (field({"items": [{"type": "string"}], "additionalItems": False}), ["x"], ["x", "y"]),
        (field({"prefixItems": [{"type": "string"}]}), ["x", 1], [1]),
        (field({"dependencies": {"x": ["y"]}}, **{"$defs": {}}), {"y": 1}, {"x": 1}),
        (field({"$ref": "#/$defs/n", "maximum": 3}, **{"$defs": {"n": {"minimum": 1}}}), 3, 4),
        (field({"$ref": "#n"}, **{"$defs": {"n": {"$anchor": "n", "minimum": 1}}}), 1, 0),
        ({"$ref": "#/definitions/a~1b%20c", "definitions": {"a/b c": field({"minimum": 1})}}, 1, 0),
        (field({"format": "duration"}), "PT2H", "2 hours"),
        (field({"format": "date"}, **{"$schema": DRAFT_2020}), "2026-02-28", "2026-02-30"),
        (field({"pattern": "^[0-9]+$"}), "123", "123\n"),
        (field({"multipleOf": 0.01}), 19.99, 19.999),
        (field({"type": "integer", "default": 1, "x-anything": {"requird": 1}}), 1, "1"),
        (field({"type": "string", "nullable": True, "example": "x", "xml": {"name": "a"}}), None, 1),
        (field({"type": "string", "enum": ["x"], "nullable": True}, nullable=True), None, "y"),
        (field({"$ref": "#/definitions/n", "nullable": True}, definitions={"n": {"type": "integer"}}), None, "1"),
        (field({"type": "string", "nullable": False}), "x", None),
        (field({"minimum": 0, "exclusiveMinimum": True}), 0.5, 0),
        (field({"maximum": 9, "exclusiveMaximum": False}), 9, 10),
        (field({"type": "integer", "format": "int32"}), 2**31 - 1, 2**31),
        (field({"type": "integer", "format": "int64"}), 2**63 - 1, 2**63),
        (field({"type": "number", "format": "double"}), 0.1, "0.1"),
        (field({"format": "time", "x-offset": "none"}), "19:30", "25:30"),
        (field({"$ref": "#"}), {"a": {"a": {}}}, {"a": {"a": 1}}),
        (field({"const": {"$ref": "not a reference"}}), {"$ref": "not a reference"}, {}),
    ],
)
def test_rules_are_enforced(source, legal, illegal):
    before = copy.deepcopy(source)
    schema = compiled(source)
    assert (schema.allows("a", legal), schema.allows("a", illegal)) == (True, False)
    assert schema.document == source == before
    assert schema.document is not source


def test_subschemas_follow_what_may_apply_and_not_what_is_tested():
    def marked(mark):
        return {"properties": {"a": {"items": {"additionalProperties": {"title": mark}}}}}

    line = {"patternProperties": {"^q": {"title": "pattern"}}, "properties": {"qty": {"title": "own"}}}
    source = field(
        {"anyOf": [{"prefixItems": [{"title": "first"}], "items": {"$ref": "#/$defs/line"}}, {"type": "null"}]},
        **{"$defs": {"line": line}, "if": marked("if"), "then": marked("then"), "not": marked("not")},
    )
    assert {each["title"] for each in compiled(source).subschemas(["a", 1, "qty"])} == {"own", "pattern", "then"}


class Carrier(enum.StrEnum):
    SF = "sf"


class Card(BaseModel):
    kind: Literal["card"]


class Cash(BaseModel):
    kind: Literal["cash"]


class Order(BaseModel):
    order_id: str = Field(alias="orderId", pattern="^[0-9]+$")
    carrier: Carrier | None = None
    size: tuple[int, int] = (1, 1)
    price: decimal.Decimal = Field(default=decimal.Decimal(1), gt=0, max_digits=4, decimal_places=2)
    payment: Card | Cash = Field(discriminator="kind")
    site: HttpUrl
    day: datetime.date
    token: uuid.UUID
    host: ipaddress.IPv4Address


def test_a_pydantic_model_keeps_its_rules_in_its_document():
    assert [compiled(Order).allows("price", each) for each in (19.99, "19.99", "-5", 1.999, 100)] == [True] * 2 + [
        False
    ] * 3
    for schema in (compiled(Order), compiled(compiled(Order).document)):
        assert schema.fields[:3] == ("orderId", "carrier", "size")
        assert [schema.allows("size", each) for each in ([1, 2], [1, "2"])] == [True, False]
        assert [schema.allows("price", each) for each in (19.99, 0, "much")] == [True, False, False]
        assert [schema.allows("payment", {"kind": each}) for each in ("cash", "gold")] == [True, False]
        assert not schema.allows("site", "no url")


def test_the_validator_is_not_imported_until_a_schema_is_compiled():
    code = "import sys, intent_runtime; intent_runtime.Intent(); sys.exit('jsonschema_rs' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.skipif(not SUITE.is_dir(), reason="the JSON Schema Test Suite is not beside the project")
def test_the_json_schema_suite():
    command = [sys.executable, PROJECT / "benchmarks" / "schema_suite.py", SUITE]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stdout + finished.stderr
