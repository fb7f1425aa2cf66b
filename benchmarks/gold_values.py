"""Replays the labelled values of two dialogue data sets as candidates, true and then spoilt.

    python benchmarks/gold_values.py DATA    # DATA holds sgd/ and crosswoz/

A true value should be kept, and a clipped or altered one should not. Exits with 1 if a figure misses its bound.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
from num2words import num2words

from intent_runtime import Intent, IntentError
from intent_runtime.engine.rules.clauses import forbidding_clauses

Value = str | int


class Gold(NamedTuple):
    """A labelled value, with the dialogue up to the user's turn that gives it."""

    messages: list[dict[str, str]]
    field: str
    value: Value
    quote: str


def load(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def sgd(folder: Path) -> Iterator[Gold]:
    """Each value as it enters the dialogue state. Categories are left out, since a quote never has to spell them."""
    options = {
        (service["service_name"], slot["name"]): slot["possible_values"] if slot["is_categorical"] else []
        for service in load(folder / "schema.json")
        for slot in service["slots"]
    }
    for dialogue in load(folder / "dialogues.json"):
        messages: list[dict[str, str]] = []
        state: dict[str, list[str]] = {}
        said_in: dict[tuple[str, str], str] = {}
        for turn in dialogue["turns"]:
            (frame,) = turn["frames"]
            role = "user" if turn["speaker"] == "USER" else "assistant"
            messages = [*messages, {"role": role, "text": turn["utterance"]}]
            said_in |= {(act["slot"], each): turn["utterance"] for act in frame["actions"] for each in act["values"]}
            earlier, state = state, frame["state"]["slot_values"] if role == "user" else state
            for slot, spellings in state.items():
                listed = options[frame["service"], slot]
                for value in sorted(set(spellings) - {"dontcare", *earlier.get(slot, ())}):
                    if not listed:
                        yield Gold(messages, "text", value, value)
                    elif all(map(str.isdecimal, listed)):
                        # A count has no labelled span, so the whole utterance that gives it is quoted.
                        yield Gold(messages, "count", int(value), said_in.get((slot, value), turn["utterance"]))


def crosswoz(folder: Path) -> Iterator[Gold]:
    """Each value that the user informs of. Hotel facilities are yes or no, and are left out as categories."""
    for dialogue in load(folder / "dialogues.json"):
        messages: list[dict[str, str]] = []
        for turn in dialogue["messages"]:
            messages = [*messages, {"role": "user" if turn["role"] == "usr" else "assistant", "text": turn["content"]}]
            for act, _, slot, value in turn["dialog_act"]:
                if turn["role"] == "usr" and act == "Inform" and value and not slot.startswith("酒店设施"):
                    yield Gold(messages, "text", value, value)


def spoilt(gold: Gold) -> Iterator[tuple[str, Gold]]:
    """Wrong values beside the true quote, and clipped ones beside a quote that is clipped alike."""
    value = gold.value
    if isinstance(value, int):
        wrong = [("altered", value + 1), ("altered", value * 10)]
        wrong += [("clipped", int(piece)) for piece in (str(value)[1:], str(value)[:-1]) if piece]
        yield from ((kind, gold._replace(value=each)) for kind, each in wrong if not mentions(gold.quote, each))
        return
    for at in {0, len(value) // 2, len(value) - 1}:
        if value[at].isalnum():
            other = str((int(value[at]) + 1) % 10) if value[at].isdecimal() else "q" if value[at] in "xX" else "x"
            yield "altered", gold._replace(value=value[:at] + other + value[at + 1 :])
    for piece, cut in ((value[1:], value[:2]), (value[:-1], value[-2:])):
        if len(cut) == 2 and cut.isalnum():
            kind = "clipped" if cut.isascii() else "clipped at a Chinese character"
            yield kind, gold._replace(value=piece)
            # A piece that the dialogue also says on its own is a true quote of something else.
            if not any(stands_alone(re.escape(piece), message["text"]) for message in gold.messages):
                yield kind, gold._replace(value=piece, quote=piece)


def mentions(utterance: str, count: int) -> bool:
    """Whether the quoted utterance may give this count too, for another slot."""
    forms = [str(count), num2words(count), num2words(count, to="ordinal"), *(("an?", "another") if count == 1 else ())]
    return any(stands_alone(form, utterance) for form in forms)


def stands_alone(pattern: str, text: str) -> bool:
    """Whether the text has the pattern as no part of a longer word or number."""
    before, after = (r"\d" if edge.isdecimal() else r"[^\W\d]" for edge in (pattern[0], pattern[-1]))
    return re.search(f"(?<!{before}){pattern}(?!{after})", text, re.IGNORECASE) is not None


def is_stored(intent: Intent, gold: Gold) -> bool:
    *earlier, last = gold.messages
    entry = {"field": gold.field, "value": gold.value, "quote": gold.quote}
    candidate = {"kind": "request", "goals": [{"quote": last["text"], "goal": "Replay", "values": [entry]}]}
    # Only the value is on trial, so whatever the message forbids is passed over.
    candidate["notRules"] = [clause.text for clause in forbidding_clauses(last["text"])]
    handoff = intent.prepare(last["text"], fields="all", context={"previousMessages": earlier})
    try:
        return gold.field in handoff.accept(json.dumps(candidate)).effective.intents[0].inputs
    except IntentError as error:
        if {violation.rule for violation in error.violations} != {"SOURCE_INVALID"}:
            raise
        handoff.cancel()
        return False


def replay(name: str, golds: Iterator[Gold], *, show: bool) -> dict[str, float]:
    """Prints and returns the share of each kind of value that was stored."""
    intent = Intent(schema={"type": "object", "properties": {"text": {"type": "string"}, "count": {"type": "integer"}}})
    tried, stored = Counter[str](), Counter[str]()
    for gold in golds:
        for kind, each in (("true", gold), *spoilt(gold)):
            outcome = is_stored(intent, each)
            tried[kind] += 1
            stored[kind] += outcome
            if show and outcome != (kind == "true"):
                click.echo(f"  {kind}: {each.value!r} quoting {each.quote!r} in {gold.messages[-1]['text']!r}")
    for kind, count in tried.items():
        click.echo(f"{name:9} {kind:31} {stored[kind]:5} of {count:5} stored {stored[kind] / count:8.2%}")
    return {kind: stored[kind] / count for kind, count in tried.items()}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--show", is_flag=True, help="List each true value that was lost and each spoilt one that was stored.")
def main(data: Path, show: bool) -> None:
    english = replay("SGD", sgd(data / "sgd"), show=show)
    chinese = replay("CrossWOZ", crosswoz(data / "crosswoz"), show=show)
    keeps_true = english.pop("true") >= 0.997 and chinese.pop("true") >= 0.96
    refuses_spoilt = chinese.pop("clipped at a Chinese character") <= 0.25 and not any(
        [*english.values(), *chinese.values()]
    )
    sys.exit(not (keeps_true and refuses_spoilt))


if __name__ == "__main__":
    main()
