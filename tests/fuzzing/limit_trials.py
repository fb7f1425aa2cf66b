"""Each limit at and past its default, and the costliest shapes within the limits, under a cap on memory.

Run as a program, it prints each trial's outcome and CPU seconds as a line of JSON. Arguments pick trials by name.
"""

import json
import resource
import sys
import time

from intent_runtime import Intent, IntentError

MEMORY_CAP = 768 << 20
KIB, MIB = 1 << 10, 1 << 20
STATEMENT = {"kind": "statement"}
ANSWERED, REJECTED = "answered", "MODEL_OUTPUT_INVALID"

TRIALS = {}
"""By name: the outcome that is due (an error's limit, or else its code), and a function that builds the arguments."""


def trial(name, outcome, build):
    TRIALS[name] = outcome, build


def at_and_past(limit, value, build):
    trial(f"{limit} at its value", ANSWERED, lambda: build(value))
    trial(f"{limit} past its value", limit, lambda: build(value + 1))


def attempt(schema=None, candidate=STATEMENT, message="go on", **options):
    handoff = Intent(schema=schema).prepare(message, **options)
    return handoff.task and handoff.accept(candidate)


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def padded(build, size):
    """`build(text)`, with a text that makes its JSON exactly `size` bytes."""
    return build("x" * (size - len(compact(build("")))))


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def goal(name, **keys):
    empty = {"constraints": [], "inputs": {}, "references": [], "children": [], "extensions": {}}
    unset = dict.fromkeys(("domain", "action", "target"))
    return {"id": name, "goal": "g", "understanding": "clear", **unset, **empty, **keys}


def state(intents=(), **keys):
    head = {"schemaVersion": "2.0-draft.6", "coverage": "complete", "scope": "provided_materials"}
    return {**head, "intents": list(intents), "constraints": [], "relations": [], "unresolved": [], **keys}


def goals(count):
    return [goal(f"g{n}") for n in range(count)]


def fields(count, rule=True, **keys):
    return {"properties": {f"f{n}": rule for n in range(count)}, **keys}


def edits(key, build, count=512):
    return {"kind": "mixed", key: [build(n) for n in range(count)]}


def touching(count, **keys):
    return edits("goals", lambda n: {"id": f"g{n}", **keys}, count)


def giving(value, quote="go", count=1, key="value"):
    return touching(count, quote="go", values=[{"field": "f0", key: value, "quote": quote}])


def rule(_):
    return {"kind": "prohibition", "quote": "go"}


# Each limit.

at_and_past("maxInputBytes", 64 * KIB, lambda size: {"message": "好" * 1000 + "x" * (size - 3000)})
at_and_past("maxContextBytes", MIB, lambda size: {"context": padded(lambda text: {"a": text}, size)})
at_and_past(
    "maxBaselineBytes", MIB, lambda size: {"baseline": padded(lambda text: state([goal("g", goal=text)]), size)}
)
at_and_past("maxSchemaBytes", 256 * KIB, lambda size: {"schema": padded(lambda text: fields(1, title=text), size)})
at_and_past("maxOutputBytes", MIB, lambda size: {"candidate": compact(STATEMENT).ljust(size)})
at_and_past("maxEdits", 512, lambda count: {"candidate": edits("constraints", rule, count)})
at_and_past("maxDepth", 64, lambda depth: {"context": nested(depth)})


def whole_request(size):
    request = {"input": "go on", "fields": ["f0"] * 500_000}
    context = padded(lambda text: {**request, "context": {"a": text}}, size)["context"]
    return {"schema": fields(1), "fields": request["fields"], "context": context}


at_and_past("maxRequestBytes", 3 * MIB, whole_request)
trial("an integer of 4,000 digits", ANSWERED, lambda: {"context": {"n": 10**4000 - 1}})
trial("an integer of 4,001 digits", "INPUT_INVALID", lambda: {"context": {"n": 10**4000}})
trial("a candidate of brackets", "maxDepth", lambda: {"candidate": "[" * MIB})
trial(
    "a state that outgrows its limit",
    "maxBaselineBytes",
    lambda: {
        "baseline": padded(lambda text: state([goal("g", goal=text)]), MIB),
        "candidate": edits("constraints", rule, 1),
    },
)

# A full baseline, and as many edits as may be.

trial(
    "small goals, rewritten",
    ANSWERED,
    lambda: {"baseline": state(goals(6000)), "candidate": touching(512, quote="go", goal="h", parent="g600")},
)
trial(
    "small goals, withdrawn",
    ANSWERED,
    lambda: {
        "baseline": state(goals(6000)),
        "candidate": edits("decisions", lambda n: {"op": "withdraw", "id": f"g{n}", "quote": "go"}),
        "done": ["g5999"] * 100_000,
        "output": {"evidence": True},
    },
)
trial(
    "small relations, looped",
    ANSWERED,
    lambda: {
        "baseline": state(
            goals(2000),
            relations=[
                {"id": f"r{n}", "fromId": f"g{n % 1999}", "toId": f"g{n % 1999 + 1}", "kind": "before"}
                for n in range(10_000)
            ],
        ),
        "candidate": edits("relations", lambda n: {"kind": "before", "from": "g1999", "to": f"g{n}", "quote": "go"}),
    },
)


def questioned(key, build):
    return lambda: {"baseline": state(unresolved=[f"{n:06}" for n in range(110_000)]), "candidate": edits(key, build)}


trial(
    "small questions, resolved",
    ANSWERED,
    questioned("decisions", lambda n: {"op": "resolve", "id": f"q{n + 1}", "quote": "go"}),
)
trial(
    "small questions, added to",
    ANSWERED,
    questioned("issues", lambda n: {"code": "CONTEXT_CONFLICT", "message": f"x{n:05}", "guess": "g"}),
)
trial(
    "a selection that repeats",
    ANSWERED,
    lambda: {
        "schema": fields(1),
        "fields": ["f0"] * 500_000,
        "baseline": state(goals(512)),
        "candidate": touching(512),
    },
)

# Data that is wrong all through.

trial("unknown keys", REJECTED, lambda: {"candidate": compact(STATEMENT | {f"{n}": 1 for n in range(100_000)})})
trial("outputs of the wrong type", REJECTED, lambda: {"candidate": compact(touching(1, outputs=[1] * 500_000))})
trial("keys to clear that do not exist", REJECTED, lambda: {"candidate": compact(touching(1, clear=[1] * 500_000))})
trial("empty entries", "maxEdits", lambda: {"candidate": compact(edits("goals", lambda _: {}, 340_000))})
trial("empty goals in a baseline", "INPUT_INVALID", lambda: {"baseline": state([{}] * 340_000)})
trial("empty children", "INPUT_INVALID", lambda: {"baseline": state([goal("g", children=[{}] * 340_000)])})
trial("a selection of numbers", "INPUT_INVALID", lambda: {"fields": [1] * 1_500_000})
trial("numbers that are done", "INPUT_INVALID", lambda: {"done": [1] * 1_500_000})

# A short candidate that asks for a huge result.

trial(
    "a long key, quoted often",
    "maxResultBytes",
    lambda: {
        "context": {"k" * 1_000_000: "far"},
        "candidate": edits("issues", lambda _: {"code": "CONTEXT_CONFLICT", "message": "m", "quote": "far"}),
    },
)
trial(
    "a long id, in many constraints",
    "maxResultBytes",
    lambda: {
        "baseline": state([goal("g" * 900_000)]),
        "candidate": touching(1, id="g" * 900_000, constraints=[rule(n) | {"text": f"{n}"} for n in range(511)]),
    },
)
trial(
    "a long id, in many reports",
    "maxResultBytes",
    lambda: {
        "schema": fields(2000),
        "fields": "all",
        "baseline": state([goal("g" * 900_000)]),
        "candidate": touching(1, id="g" * 900_000),
    },
)
trial(
    "a long title, in many questions",
    "maxResultBytes",
    lambda: {
        "schema": fields(1, {"title": "word " * 48_000}, required=["f0"]),
        "fields": "all",
        "baseline": state(goals(512)),
        "candidate": touching(512),
    },
)
trial(
    "many required fields of many goals",
    "maxResultBytes",
    lambda: {
        "schema": fields(5000, required=[f"f{n}" for n in range(5000)]),
        "fields": "all",
        "baseline": state(goals(512)),
        "candidate": touching(512),
    },
)

# Quotes and values.


def searching(context, value="far", quote="far", schema=None, count=1):
    candidate = giving(value, quote, count)
    return {"schema": schema or fields(1), "context": context, "baseline": state(goals(count)), "candidate": candidate}


trial("a quote that is everywhere", "maxQuoteChecks", lambda: searching({"a": "1 " * 500_000}, 2, "1"))
trial("a context of small scalars", ANSWERED, lambda: searching({"a": [*[0] * 500_000, "far"]}))
trial("a context that folds long", ANSWERED, lambda: searching({"a": "ﷺ" * 340_000 + " far"}))
trial("a context of accents", ANSWERED, lambda: searching({"a": "e" + "\u0301\u0323" * 250_000 + " far"}))
trial("a numeral with no end", ANSWERED, lambda: searching({"a": "九千" * 20_000}, 2, "九千" * 20_000))
trial(
    "many cases under a look-ahead",
    "maxValidationChecks",
    lambda: searching(
        {"a": "a" * 11},
        ["A" * 11] * 32,
        "a" * 11,
        fields(1, {"items": {"pattern": "^(?!((?=a)a+)+b)A"}}),
        count=200,
    ),
)


def appending(schema, stored, item="go"):
    baseline = state([goal("g0", inputs={"f0": stored})])
    return {"schema": schema, "fields": "all", "baseline": baseline, "candidate": giving(item, key="add")}


def branches(count):
    return {"items": {"anyOf": [*({"const": -n} for n in range(1, count)), {}]}}


trial(
    "many cases after a long list",
    ANSWERED,
    lambda: appending(fields(1, {"items": {"items": {"pattern": "^[A-Z]"}}}), [0] * 500_000, ["GO"] * 32),
)
trial(
    "a long list under many branches",
    "maxValidationChecks",
    lambda: appending(fields(1, branches(10_000)), [0] * 500_000),
)
trial(
    "new items under many branches",
    "maxQuoteChecks",
    lambda: searching({}, [1] * 30_000, "go", fields(1, branches(10_000))),
)
trial(
    "a long list under many rules",
    "maxValidationChecks",
    lambda: appending(
        fields(
            2, allOf=[{"if": {"required": ["f1"]}, "then": fields(1, {"items": {"minimum": -n}})} for n in range(2000)]
        ),
        [0] * 500_000,
    ),
)

trial(
    "a long list that is wrong all through",
    ANSWERED,
    lambda: appending(fields(1, {"anyOf": [{"items": {"type": "string"}}, {"type": "null"}]}), [0] * 500_000),
)
trial(
    "a list that fits none of many branches",
    ANSWERED,
    lambda: appending(fields(1, {"anyOf": [{"items": {"const": n}} for n in range(1, 100)]}), [0] * 20_000),
)
trial(
    "a long list under a long enum",
    ANSWERED,
    lambda: appending(fields(1, {"items": {"enum": [*range(1, 40_000), 0]}}), [0] * 4000, 0),
)
trial(
    "many branches, asked for in many goals",
    ANSWERED,
    lambda: {
        "schema": fields(1, {"oneOf": [{"const": n} for n in range(15_000)]}, required=["f0"]),
        "fields": "all",
        "baseline": state(goals(512)),
        "candidate": touching(512),
    },
)

# Full schemas.

trial("many fields", ANSWERED, lambda: {"schema": fields(18_000), "fields": "all"})
trial(
    "many patterns",
    ANSWERED,
    lambda: {"schema": {"properties": {f"f{n}": {"pattern": f"^a{n}$"} for n in range(8000)}}},
)
trial("a long enum", ANSWERED, lambda: {"schema": fields(1, {"enum": list(range(44_000))})})
trial("many parts", ANSWERED, lambda: {"schema": {"allOf": [{"properties": {f"f{n}": True}} for n in range(8000)]}})
trial(
    "many parts that close many fields",
    "SCHEMA_UNSUPPORTED_FOR_EXTRACTION",
    lambda: {"schema": fields(8000, allOf=[{"additionalProperties": {}}] * 4000)},
)
trial(
    "many patterns for many names",
    "SCHEMA_UNSUPPORTED_FOR_EXTRACTION",
    lambda: {"schema": fields(8000, patternProperties={f"^a{n}$": True for n in range(8000)})},
)
trial(
    "many rules",
    ANSWERED,
    lambda: {
        "schema": fields(3000, dependentRequired={f"f{n}": [f"f{n + 1}"] for n in range(2999)}),
        "fields": "all",
        "baseline": state(goals(1)),
        "candidate": giving(True),
    },
)
trial(
    "references that double",
    "maxSchemaBytes",
    lambda: {
        "schema": fields(1, {"$ref": "#/$defs/25"})
        | {"$defs": {"0": {}} | {f"{n + 1}": {"allOf": [{"$ref": f"#/$defs/{n}"}] * 2} for n in range(25)}}
    },
)


def run(name):
    arguments, began = TRIALS[name][1](), time.process_time()
    try:
        outcome = attempt(**arguments) and ANSWERED
    except IntentError as error:
        outcome = (error.details and error.details.limit) or error.code
    print(json.dumps({"name": name, "outcome": outcome, "seconds": round(time.process_time() - began, 2)}), flush=True)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    for each in sys.argv[1:] or TRIALS:
        run(each)
