"""The strict form obeys OpenAI's rules, and loses nothing on the way there and back."""

import json
from contextlib import suppress

import jsonschema_rs
import pytest
from asking import TASK
from helpers import error_of
from hypothesis import given
from hypothesis import strategies as st
from scenarios import CASES, play

from intent_runtime import Intent, IntentError
from intent_runtime.adapters.api.prompts import STRICT_NOTE, plain_text, strict_schema
from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.recognition.reading import read_candidate
from intent_runtime.transports import IntentTools

STRICT = strict_schema(TASK.output_schema)
# The many cases about reading one value would add nothing here.
CONVERSATIONS = [case for case in CASES if "v" not in case.get("config", {}).get("schema", {}).get("properties", ())]
KEYWORDS = {"type", "enum", "anyOf", "items", "properties", "required", "additionalProperties", "$ref", "$defs"}
ANYTHING = {"type": "object", "properties": {"x": {}}}


def resolved(schema, root):
    return root["$defs"][schema["$ref"].removeprefix("#/$defs/")] if "$ref" in schema else schema


def parts(schema, root, depth=1):
    """Every schema within, and how many objects and arrays enclose it."""
    schema = resolved(schema, root)
    yield schema, depth
    for branch in schema.get("anyOf", ()):
        yield from parts(branch, root, depth)
    for inner in (*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else ())):
        yield from parts(inner, root, depth + 1)


def to_strict(plain, schema, root):
    """What a model that is held to the strict schema would write for this part of a candidate."""
    schema = resolved(schema, root)
    branches = [resolved(branch, root) for branch in schema.get("anyOf", [schema])]
    if any("jsonText" in branch.get("properties", ()) for branch in branches):
        return wrapped(plain)
    if isinstance(plain, list):
        return [to_strict(item, branches[0]["items"], root) for item in plain]
    if not isinstance(plain, dict):
        return plain
    fitting = (each for each in branches if "required" in each and plain.get(each["required"][0]) is not None)
    return {
        key: to_strict(plain.get(key), part, root) for key, part in next(fitting, branches[0])["properties"].items()
    }


def value_entries(candidate):
    return [
        *candidate.get("facts", ()),
        *(each for goal in candidate.get("goals", ()) for each in goal.get("values", ())),
    ]


def has_one_edit(entry):
    return len(entry.keys() & {"value", "add", "times", "from", "state"}) == 1


def wrapped(value):
    nested = isinstance(value, list) and any(isinstance(item, list | dict) for item in value)
    return {"jsonText": json.dumps(value)} if nested or isinstance(value, dict) else value


def there_and_back(candidate, schema=STRICT):
    strict = to_strict(candidate, schema, schema)
    jsonschema_rs.validate(schema, strict)
    return plain_text(json.dumps(strict, ensure_ascii=False))


def fact(value_text):
    return f'{{"kind": "statement", "facts": [{{"field": "x", "quote": "a", "value": {value_text}}}]}}'


def obeys_openais_rules(strict):
    found = list(parts(strict, strict))
    assert strict["type"] == "object"
    assert max(depth for _, depth in found) <= 10
    assert sum(len(schema.get("enum", ())) for schema, _ in found) <= 1000
    for schema, _ in found:
        assert schema.keys() <= KEYWORDS
        assert ("type" in schema) != ("anyOf" in schema)
        if schema.get("type") == "object":
            assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
        first_keys = [branch["required"][0] for branch in schema.get("anyOf", ()) if "required" in branch]
        assert len(first_keys) == len(set(first_keys))


@pytest.mark.anyio
@pytest.mark.parametrize("case", CONVERSATIONS, ids=[case["name"] for case in CONVERSATIONS])
async def test_a_case_ends_the_same_when_its_candidates_come_in_the_strict_form(case):
    intent = Intent(**case.get("config", {}))
    strict = strict_schema(plain := intent.prepare("a").task.output_schema)
    obeys_openais_rules(strict)

    async def call(tool, arguments):
        # What is wrong in its very structure has no strict form.
        with suppress(IntentError):
            candidate = read_candidate(arguments.get("candidateText", ""), Limits()).model_dump(exclude_unset=True)
            if jsonschema_rs.is_valid(plain, candidate) and all(map(has_one_edit, value_entries(candidate))):
                arguments = arguments | {"candidateText": there_and_back(candidate, strict)}
        return json.loads((await connection.call_tool(tool, arguments)).content[0].text)

    with IntentTools({"main": intent}).connect() as connection:
        await play(case, "main", call)


words = st.text(max_size=6) | st.sampled_from(["jsonText", "value", '"value":{"jsonText":"1"}', "\\", "```"])
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(words, inner), max_leaves=8), words)
def test_any_value_survives(value, quote):
    text = there_and_back({"kind": "statement", "facts": [{"field": "x", "quote": quote, "value": value}]})
    [entry] = read_candidate(text, Limits()).facts
    assert (entry.gives_value, entry.quote, json.dumps(entry.value)) == (True, quote, json.dumps(value))


def test_the_values_that_a_prohibition_forbids_survive():
    rule = {"kind": "prohibition", "quote": "a", "forbids": {"action": "cancel", "values": {"orderId": "A1"}}}
    [entry] = read_candidate(there_and_back({"kind": "request", "constraints": [rule]}), Limits()).constraints
    assert entry.forbids.values == {"orderId": "A1"}


def test_the_form_follows_the_schema_that_it_is_given():
    properties = {
        "few": {"enum": ["a", "b"], "description": "Prose."},
        "many": {"enum": [str(number) for number in range(1001)]},
        "either": {"oneOf": [{"const": "a"}, {"type": "integer", "minimum": 1}]},
    }
    assert strict_schema({"type": "object", "properties": properties, "required": ["few", "many"]})["properties"] == {
        "few": {"type": "string", "enum": ["a", "b"]},
        "many": {"type": "string"},
        "either": {"anyOf": [{"type": "string", "enum": ["a"]}, {"type": "integer"}, {"type": "null"}]},
    }


def test_the_notes_example_is_in_the_strict_form():
    example = STRICT_NOTE.partition("Example: ")[2].partition(". Write")[0]
    assert json.loads(plain_text(fact(example)))["facts"][0]["value"] == [{"sku": "A1", "count": 2}]


def test_a_plain_reply_passes_untouched():
    """A gateway may take the schema and not enforce it."""
    reply = "<think>hm</think>```json\n" + fact('{"price": 0.1000000000000000000001}') + "\n```"
    assert plain_text(reply) == reply


@pytest.mark.parametrize(
    ("json_text", "rule"),
    [
        ('{"a": 1', "UNKNOWN_KEY"),
        ("", "UNKNOWN_KEY"),
        ('1, "note": "not part of the value"', "UNKNOWN_KEY"),
        ('"\\ud83d"', "UNKNOWN_KEY"),
        ('{"a": 1, "a": 2}', "STRUCTURE"),
        ("[NaN]", "STRUCTURE"),
        ("[1e999]", "STRUCTURE"),
    ],
)
def test_bad_json_text_reaches_the_engine_as_a_violation(json_text, rule):
    handoff = Intent(schema=ANYTHING).prepare("a", fields="all")
    [violation] = error_of(handoff.accept, plain_text(fact(json.dumps({"jsonText": json_text})))).violations
    assert violation.rule == rule


def test_a_repeated_key_is_not_hidden():
    with pytest.raises(IntentError, match="STRUCTURE"):
        read_candidate(plain_text(fact('{"jsonText": "[1]"}, "value": {"jsonText": "[2]"}')), Limits())
