"""Writes one half of a public data set as a labelled set for `intent-runtime eval`. DATA holds sgd/ and crosswoz/.

Each service or domain is an action. The labels are the data set's own state after each message, and tolerate nothing.
Study the misses of the `tune` half, and report on the `held-out` half.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, permutations, zip_longest
from pathlib import Path
from typing import Any

import click

Json = dict[str, Any]
HALVES = ("tune", "held-out")


def load(path: Path) -> Any:
    return json.loads(path.read_bytes())


def spread(dialogues: list[Json], kind_of: Callable[[Json], object]) -> list[Json]:
    """The first dialogue of each kind, then the second of each, and so on, so that any slice has many kinds."""
    kinds: defaultdict[object, list[Json]] = defaultdict(list)
    for dialogue in dialogues:
        kinds[kind_of(dialogue)].append(dialogue)
    return list(filter(None, chain.from_iterable(zip_longest(*kinds.values()))))


# Schema-Guided Dialogue. Its dialogues take place on this day.
SGD_TODAY = "2019-03-01T09:00:00-08:00"
# The data set keeps these as free text beside a canonical form, where an application would ask for a number.
SGD_NUMBERS = {"number_of_days": "integer", "stay_length": "integer", "transfer_amount": "number"}


def sgd_action(service: Json) -> Json:
    """The fields are the slots that a user can give, since the others are only ever results."""
    intents = service["intents"]
    given = {slot for each in intents for slot in (*each["required_slots"], *each["optional_slots"])}
    slots = [slot for slot in service["slots"] if slot["name"] in given]
    return {
        "description": f"{service['description']}: {'; '.join(each['description'] for each in intents)}",
        "type": "object",
        "properties": {slot["name"]: {**sgd_type(slot), "description": slot["description"]} for slot in slots},
        "required": [slot["name"] for slot in slots if all(slot["name"] in each["required_slots"] for each in intents)],
    }


def sgd_type(slot: Json) -> Json:
    name, options = slot["name"], slot["possible_values"]
    if name.endswith("date"):
        return {"type": "string", "format": "date"}
    if name.endswith("time"):
        return {"type": "string", "format": "time", "x-offset": "none", "pattern": "^[0-9]{2}:[0-9]{2}$"}
    if not slot["is_categorical"]:
        return {"type": SGD_NUMBERS.get(name, "string")}
    if set(options) == {"True", "False"}:
        return {"type": "boolean"}
    if all(map(str.isdecimal, options)):
        return {"type": "integer", "enum": [int(each) for each in options]}
    return {"type": "string", "enum": options}


def sgd_label(field: Json, spellings: list[str], canonical: dict[str, str]) -> Any:
    """A text is met by any spelling that the state lists. A date, time or number is met by its canonical form."""
    if field["type"] == "boolean":
        return spellings[0] == "True"
    if field["type"] == "string" and "format" not in field:
        return {"anyOf": spellings}
    value = next((canonical[each] for each in spellings if each in canonical), spellings[0])
    return value if field["type"] == "string" else json.loads(value)


def sgd_turns(dialogue: Json, actions: Json) -> Iterator[Json]:
    canonical: dict[str, str] = {}
    state: Json = {}
    for turn in dialogue["turns"]:
        for act in (act for frame in turn["frames"] for act in frame["actions"]):
            canonical |= zip(act["values"], act["canonical_values"], strict=True)
        if turn["speaker"] != "USER":
            yield {"assistant": turn["utterance"]}
            continue
        for frame in turn["frames"]:
            fields = actions[frame["service"]]["properties"]
            state[frame["service"]] = {
                slot: sgd_label(fields[slot], spellings, canonical)
                for slot, spellings in frame["state"]["slot_values"].items()
                if spellings != ["dontcare"]
            }
        yield {"user": turn["utterance"], "byAction": dict(state)}


def sgd(file: str, data: Path, half: int) -> Json:
    services = {each["service_name"]: sgd_action(each) for each in load(data / "sgd" / "schema.json")}
    dialogues = sorted(load(data / "sgd" / file), key=lambda each: each["services"])[half::2]
    conversations = []
    for dialogue in spread(dialogues, lambda each: tuple(each["services"])):
        actions = {name: services[name] for name in sorted(dialogue["services"])}
        turns = list(sgd_turns(dialogue, actions))
        conversations.append({"id": dialogue["dialogue_id"], "actions": actions, "turns": turns})
    return {
        "description": "From Schema-Guided Dialogue (Rastogi et al., Google Research), under CC BY-SA 4.0.",
        "referenceTime": SGD_TODAY,
        "conversations": conversations,
    }


# CrossWOZ. It describes neither its domains nor its slots, so these descriptions are model-written.
NAMED = "用户亲口说出名字的{}，包括只作为“周边”参照的；只说“这家”“它”，或只作为出行起止点的不算"
DOMAINS = {
    "景点": (
        "找景点，或打听某个景点",
        {
            "名称": NAMED.format("景点"),
            "门票": "用户要求的门票价位",
            "游玩时间": "用户要求的游玩时长，写成“1小时”“0.5小时”“3天”或“2小时 - 3小时”的形式",
            "评分": "用户要求的评分",
        },
    ),
    "餐馆": (
        "找餐馆，或打听某家餐馆",
        {
            "名称": NAMED.format("餐馆"),
            "推荐菜": "用户想吃的菜",
            "人均消费": "用户要求的人均消费",
            "评分": "用户要求的评分",
        },
    ),
    "酒店": (
        "找酒店，或打听某家酒店",
        {
            "名称": NAMED.format("酒店"),
            "酒店类型": "用户要求的酒店类型",
            "价格": "用户要求的房价",
            "评分": "用户要求的评分",
            "酒店设施": "找酒店时要求具备的设施；只是打听某家酒店有没有的不算",
        },
    ),
    "地铁": ("查两地附近的地铁站", {"出发地": "出发地点的名称", "目的地": "目的地点的名称"}),
    "出租": ("叫出租车", {"出发地": "出发地点的名称", "目的地": "目的地点的名称"}),
}
CATEGORIES = {"门票", "评分", "人均消费", "酒店类型", "价格", "酒店设施"}
LISTS = {"推荐菜", "酒店设施"}


def informed(message: Json) -> dict[tuple[str, str], list[str]]:
    """The values that a message gives, by domain and slot."""
    values: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for act, domain, label, value in message["dialog_act"]:
        slot, _, facility = label.partition("-")
        # One message has the dish 其他 ("other"), which nobody said.
        if act == "Inform" and value not in ("", "其他") and domain in DOMAINS and slot in DOMAINS[domain][1]:
            values[domain, slot].append(facility or value)
    return values


def crosswoz_actions(dialogues: list[Json]) -> Json:
    """A category's members are those that users ask for anywhere in the data, whichever half is taken."""
    asked = [informed(message) for each in dialogues for message in each["messages"] if message["role"] == "usr"]

    def field(domain: str, slot: str) -> Json:
        shape: Json = {"type": "string"}
        if slot in CATEGORIES:
            shape["enum"] = sorted({value for values in asked for value in values.get((domain, slot), ())})
        if slot == "游玩时间":
            shape["x-derived"] = True
        return {"type": "array", "items": shape} if slot in LISTS else shape

    return {
        domain: {
            "description": meaning,
            "type": "object",
            "properties": {slot: {**field(domain, slot), "description": text} for slot, text in slots.items()},
        }
        for domain, (meaning, slots) in DOMAINS.items()
    }


def crosswoz_turns(dialogue: Json) -> Iterator[Json]:
    """The data labels what each message informs of. The state is the latest value that the user gave each slot."""
    state: Json = {}
    for message in dialogue["messages"]:
        if message["role"] != "usr":
            yield {"assistant": message["content"]}
            continue
        for (domain, slot), values in informed(message).items():
            any_of = list(permutations(values)) if slot in LISTS else values
            state[domain] = state.get(domain, {}) | {slot: {"anyOf": any_of}}
        yield {"user": message["content"], "byAction": dict(state)}


def crosswoz(data: Path, half: int) -> Json:
    dialogues = load(data / "crosswoz" / "dialogues.json")
    mixed = spread(dialogues, lambda each: frozenset(domain for one in each["messages"] for domain, _ in informed(one)))
    return {
        "description": "From CrossWOZ (Zhu et al., Tsinghua University), under the Apache License 2.0.",
        "language": "zh-CN",
        "actions": crosswoz_actions(dialogues),
        "conversations": [{"id": each["id"], "turns": list(crosswoz_turns(each))} for each in mixed[half::2]],
    }


SETS: dict[str, Callable[[Path, int], Json]] = {
    "sgd-several": partial(sgd, "several_services.json"),
    "sgd-single": partial(sgd, "dialogues.json"),
    "crosswoz": crosswoz,
}


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(list(SETS)))
@click.argument("half", type=click.Choice(HALVES))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--offset", type=click.IntRange(0), default=0, show_default=True, help="Dialogues to pass over.")
@click.option("--count", type=click.IntRange(1), help="Dialogues to take. Default: all the rest.")
def main(name: str, half: str, data: Path, output: Path, offset: int, count: int | None) -> None:
    try:
        labelled = SETS[name](data, HALVES.index(half))
    except FileNotFoundError as error:
        raise click.BadParameter(f"{error.filename} does not exist.", param_hint="DATA") from None
    conversations = labelled["conversations"] = labelled["conversations"][offset:][:count]
    if not conversations:
        raise click.BadParameter("it is past the last dialogue.", param_hint="--offset")
    output.write_text(json.dumps({"version": 1, **labelled}, ensure_ascii=False, indent=1), encoding="utf-8")
    turns = sum("user" in turn for each in conversations for turn in each["turns"])
    click.echo(f"{output}: {len(conversations)} conversations, {turns} turns")


if __name__ == "__main__":
    main()
