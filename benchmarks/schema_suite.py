"""Runs the JSON Schema Test Suite with each of its schemas as the only field of a business schema.

    python benchmarks/schema_suite.py SUITE_FOLDER

The folder holds `draft7/` and `draft2020-12/`. The exit status is 1 if a verdict differs from the suite's, or if more
than 2% of the tests that have no reference are refused. One difference is meant, and counted apart: the 2020-12 tests
expect `format` to be a mere annotation, and here "30 February" must not pass as a date.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from intent_runtime.engine.contract.budgets import CheckBudget
from intent_runtime.engine.contract.candidate import Proposal
from intent_runtime.engine.contract.config import Limits
from intent_runtime.engine.contract.errors import IntentError
from intent_runtime.engine.fields.judge import Judgement
from intent_runtime.engine.schema.business import BusinessSchema, compile_schema
from intent_runtime.engine.schema.dialect import DRAFT_7, DRAFT_2020
from intent_runtime.engine.schema.keywords import Schema, descendants

DRAFTS = {"draft7": DRAFT_7, "draft2020-12": DRAFT_2020}
MOST_REFUSED = 0.02
OUTCOMES = ("agree", "stricter on format", "differ", "refused")


def groups(folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for name, draft in DRAFTS.items():
        for file in sorted((folder / name).glob("*.json")):
            for group in json.loads(file.read_text(encoding="utf-8")):
                yield f"{name}/{file.name}: {group['description']}", draft, group


def as_field(schema: Schema, draft: str) -> dict[str, Any]:
    """Moves a schema, and the pointers in it, under the field `v`."""
    root: dict[str, Any] = {"$schema": draft, "type": "object", "properties": {"v": schema}}
    if isinstance(schema, dict):
        root |= {keyword: schema.pop(keyword) for keyword in ("$schema", "$id") if keyword in schema}
    for node in descendants(schema):
        address, mark, fragment = node.get("$ref", "").partition("#")
        if (mark or address) and address in ("", root.get("$id")) and fragment[:1] in ("", "/"):
            node["$ref"] = f"#/properties/v{fragment}"
    return root


def is_held(schema: BusinessSchema, value: Any) -> bool:
    budget = CheckBudget(Limits().max_validation_checks)
    return not Judgement(schema, {}, {"v": Proposal("v", value=value)}, budget, may_be_complete=False).refused


def outcome(schema: BusinessSchema, test: dict[str, Any]) -> str:
    if is_held(schema, test["data"]) == test["valid"]:
        return "agree"
    breach = schema.own["v"].breach(test["data"])
    return "stricter on format" if breach and breach.keyword == "format" else "differ"


def run(folder: Path) -> tuple[Counter[tuple[bool, str]], list[str]]:
    """The number of tests by (has a reference, outcome), and a line on each difference and each plain refusal."""
    counts: Counter[tuple[bool, str]] = Counter()
    notes: list[str] = []
    for name, draft, group in groups(folder):
        refers = any("$ref" in node or "$dynamicRef" in node for node in descendants(group["schema"]))
        try:
            schema = compile_schema(as_field(group["schema"], draft), key="schema", limits=Limits())
        except IntentError as error:
            counts[refers, "refused"] += len(group["tests"])
            notes += [] if refers else [f"refused  {name}: {error.message}"]
            continue
        for test in group["tests"]:
            found = outcome(schema, test)
            counts[refers, found] += 1
            notes += [] if found == "agree" else [f"{found}  {name}: {test['description']}"]
    return counts, notes


def main() -> int:
    parser = argparse.ArgumentParser(description="Run the JSON Schema Test Suite, each schema as a single field.")
    parser.add_argument("folder", type=Path)
    counts, notes = run(parser.parse_args().folder)
    if not counts:
        parser.error("the folder has no tests under draft7/ or draft2020-12/")
    print(*notes, sep="\n")
    for refers, label in ((False, "without references"), (True, "with references")):
        print(f"{label}:", ", ".join(f"{counts[refers, each]} {each}" for each in OUTCOMES))
    refused = counts[False, "refused"] / sum(number for (refers, _), number in counts.items() if not refers)
    print(f"refused without references: {refused:.2%}")
    return int(refused > MOST_REFUSED or counts[False, "differ"] + counts[True, "differ"] > 0)


if __name__ == "__main__":
    sys.exit(main())
