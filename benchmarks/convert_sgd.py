"""Writes dialogues of Schema-Guided Dialogue as a set for `intent-runtime eval`. DATA is the folder that holds sgd/.

The labels are the data set's dialogue state. Any spelling of a value that has been said so far is accepted.
Tolerated are: what the user accepted but the state omits, what the state took from a goodbye, and the values of a
request that the assistant has already served, which an earlier goal may still hold.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eval_sets import Json, converter, labels, spread
from gold_values import load

# The data set keeps these as free text, where an application would ask for a number.
NUMBERS = {"number_of_days": "integer", "stay_length": "integer", "transfer_amount": "number"}
ACCEPTING = {"AFFIRM", "AFFIRM_INTENT", "SELECT"}
PROPOSING = {"OFFER", "CONFIRM"}


def schema_of(service: Json) -> Json:
    """The slots that a user can give. The others are only ever results."""
    given = {slot for each in service["intents"] for slot in (*each["required_slots"], *each["optional_slots"])}
    properties = {
        slot["name"]: {**type_of(slot), "description": slot["description"]}
        for slot in service["slots"]
        if slot["name"] in given
    }
    return {"type": "object", "description": service["description"], "properties": properties}


def type_of(slot: Json) -> Json:
    options = slot["possible_values"]
    if not slot["is_categorical"]:
        return {"type": NUMBERS.get(slot["name"], "string")}
    if set(options) == {"True", "False"}:
        return {"type": "boolean"}
    if all(map(str.isdecimal, options)):
        return {"type": "integer", "enum": [int(each) for each in options]}
    return {"type": "string", "enum": options}


class Dialogue:
    """Follows a dialogue's acts. Values are held in their canonical form, and spelled out only for a label."""

    def __init__(self, properties: Json) -> None:
        self.properties = properties
        self.transcript = ""
        self.canonical: dict[tuple[str, str], str] = {}
        self.state: dict[str, str] = {}
        self.proposed: dict[str, list[str]] = {}
        self.accepted: dict[str, list[str]] = {}
        self.served: defaultdict[str, list[str]] = defaultdict(list)
        self.from_goodbye: set[tuple[str, str]] = set()

    def turns(self, dialogue: Json) -> Iterator[Json]:
        for turn in dialogue["turns"]:
            (frame,) = turn["frames"]
            self.transcript += f"{turn['utterance']}\n"
            acts = {each["act"] for each in frame["actions"]}
            actions = [each for each in frame["actions"] if each["slot"] in self.properties and each["values"]]
            for each in actions:
                spelled = zip(each["values"], each["canonical_values"], strict=True)
                self.canonical |= {(each["slot"], said): value for said, value in spelled}
            if turn["speaker"] == "USER":
                self.hear_user(acts, actions, frame["state"]["slot_values"])
                yield {"user": turn["utterance"], "values": self.label()}
            else:
                self.hear_assistant(acts, actions)
                yield {"assistant": turn["utterance"]}

    def hear_assistant(self, acts: set[str], actions: list[Json]) -> None:
        if acts & PROPOSING:
            self.proposed = {each["slot"]: each["canonical_values"] for each in actions if each["act"] in PROPOSING}
        if "NOTIFY_SUCCESS" in acts or ("OFFER" in acts and "NOTIFY_FAILURE" not in acts):
            for slot, value in self.state.items():
                self.served[slot].append(value)

    def hear_user(self, acts: set[str], actions: list[Json], slot_values: dict[str, list[str]]) -> None:
        before = self.state
        self.state = {slot: self.canonical[slot, spellings[0]] for slot, spellings in slot_values.items()}
        informed = {each["slot"] for each in actions if each["act"] == "INFORM"}
        if acts & ACCEPTING:
            self.accepted |= self.proposed
        for slot in informed:
            self.accepted.pop(slot, None)
        if "GOODBYE" in acts:
            self.from_goodbye.update(item for item in self.state.items() - before.items() if item[0] not in informed)

    def label(self) -> Json:
        required = {slot: self.spellings(slot, [value]) for slot, value in self.state.items()}
        tolerated = {
            slot: self.spellings(slot, [*self.served[slot], *self.accepted.get(slot, ())]) for slot in self.properties
        }
        for slot, _ in self.from_goodbye:
            tolerated[slot] += required.pop(slot)
        return labels(required, tolerated)

    def spellings(self, slot: str, values: list[str]) -> list[Any]:
        values = [value for value in values if value != "dontcare"]
        kind = self.properties[slot]["type"]
        if kind == "boolean":
            return [value == "True" for value in values]
        if kind != "string":
            return [int(value) for value in values]
        if "enum" in self.properties[slot]:
            return values
        said = [said for (name, said), value in self.canonical.items() if name == slot and value in values]
        # The labelled spans take a leading "the" in some places and leave it in others.
        forms = (article + each.removeprefix("the ") for each in said for article in ("", "the "))
        return [*said, *(form for form in forms if form in self.transcript)]


def convert(data: Path, chosen: slice) -> Json:
    schemas = {service["service_name"]: schema_of(service) for service in load(data / "sgd" / "schema.json")}
    conversations = []
    for dialogue in spread(load(data / "sgd" / "dialogues.json"), lambda each: each["services"][0])[chosen]:
        (service,) = dialogue["services"]
        turns = list(Dialogue(schemas[service]["properties"]).turns(dialogue))
        conversations.append({"id": f"{service}/{dialogue['dialogue_id']}", "schema": schemas[service], "turns": turns})
    credit = "From the Schema-Guided Dialogue data set (Rastogi et al., Google Research), under CC BY-SA 4.0."
    return {"description": credit, "conversations": conversations}


if __name__ == "__main__":
    converter(convert, __doc__)()
