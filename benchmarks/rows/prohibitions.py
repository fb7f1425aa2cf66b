"""How well the cues notice a prohibition and tell a permission from its look-alikes, and what reading them costs.

False alarms are counted on two public data sets, if BENCHMARK_DATA names a folder that holds sgd/ and crosswoz/.
The sentences in `sentences/` are model-written. Each goes through the whole engine, beside a careless candidate.
"""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from intent_runtime import Intent, IntentError
from intent_runtime.engine.rules.clauses import forbidding_clauses

from ..rig.run import Finding, Run, time_ratio

SENTENCES = Path(__file__).parents[1] / "sentences"
INTENT = Intent()
MADE_OF_CUES = {
    "clauses": "don't push, never call; you can go ahead 不要改 别动，可以了。",
    "one clause": "don't never no not leave keep you can rule 不别可以保持限制 ",
}


async def measure(run: Run) -> list[Finding]:
    prohibitions = [is_noticed(each["message"]) for each in _load(SENTENCES / "prohibitions.json")]
    findings = [*_false_alarms(), _share("prohibitions noticed", prohibitions, at_least=0.95)]
    for file in sorted(SENTENCES.glob("permissions*.json")):
        real, alike = ([lifts(each) for each in _load(file) if each["permits"] is kind] for kind in (True, False))
        findings += [
            _share(f"{file.stem}: real ones that lift", real, at_least=0.9),
            _share(f"{file.stem}: look-alikes that lift", alike, at_most=0.02),
        ]
    for name, words in MADE_OF_CUES.items():
        long, short = await run.medians(5, _turn_of(words, 64 * 1024), _turn_of(words, 16 * 1024))
        findings.append(time_ratio(f"64 KiB of cues to 16 KiB, {name}", long, short, at_most=5))
    return findings


def is_noticed(message: str) -> bool:
    try:
        INTENT.prepare(message).accept({"kind": "statement"})
    except IntentError as error:
        return [each.rule for each in error.violations] == ["PROHIBITION_UNREAD"]
    return False


def lifts(case: dict[str, Any]) -> bool:
    """Whether the rule is out of force once a model has withdrawn it on the case's quote."""
    rule, message = case["rule"], case["message"]
    first = INTENT.prepare(rule).accept({"kind": "request", "constraints": [{"kind": "prohibition", "quote": rule}]})
    withdrawal = {"op": "withdraw", "id": first.effective.constraints[0].id, "quote": case["quote"]}
    candidate = {"kind": "amendment", "decisions": [withdrawal], "notRules": [message]}
    result = INTENT.prepare(message, baseline=first.effective).accept(candidate)
    return all(each.suspended for each in result.effective.constraints)


def _turn_of(words: str, size: int) -> Any:
    async def timed() -> float:
        # The clock's reading makes each message a new one, which no cache holds.
        message = f"{time.time_ns()}. " + words * ((size - 32) // len(words.encode()))
        began = time.perf_counter()
        lifts({"rule": "Never push", "message": message, "quote": message})
        return time.perf_counter() - began

    return timed


def _false_alarms() -> list[Finding]:
    if not (folder := os.environ.get("BENCHMARK_DATA")):
        return [Finding("false alarms in real dialogues", "not measured: set BENCHMARK_DATA")]
    sgd = [each for name in ("dialogues", "several_services") for each in _load(Path(folder, "sgd", f"{name}.json"))]
    crosswoz = _load(Path(folder, "crosswoz", "dialogues.json"))
    turns = {
        "SGD": [turn["utterance"] for each in sgd for turn in each["turns"] if turn["speaker"] == "USER"],
        "CrossWOZ": [turn["content"] for each in crosswoz for turn in each["messages"] if turn["role"] == "usr"],
    }
    return [
        _share(
            f"{name} user turns with a forbidding clause",
            [bool(forbidding_clauses(each)) for each in texts],
            at_most=0.03,
        )
        for name, texts in turns.items()
    ]


def _share(what: str, outcomes: Sequence[bool], *, at_least: float = 0, at_most: float = 1) -> Finding:
    share = sum(outcomes) / len(outcomes)
    bound = f"at least {at_least:.0%}" if at_least else f"at most {at_most:.0%}"
    return Finding(what, f"{sum(outcomes)} of {len(outcomes)} ({share:.1%}); {bound}", at_least <= share <= at_most)


def _load(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
