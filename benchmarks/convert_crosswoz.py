"""Writes dialogues of CrossWOZ as a set for `intent-runtime eval`. DATA is the folder that holds crosswoz/.

The data labels what each message informs of, not a state. So a value is required from the user's message that gives
it, and is only tolerated once the user has moved on: to another value, to a new search in its domain, or past a
search that found nothing. A place that the assistant names is tolerated, since users take one up without saying so.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any

from eval_sets import Json, converter, labels, spread
from gold_values import load

NAMED = "用户点名的{}，包括只作为“周边”参照的"
DESCRIPTIONS = {
    "景点名称": NAMED.format("景点"),
    "景点门票": "用户要求的门票价位",
    "景点游玩时间": "用户要求的游玩时长，写成“1小时”“3天”或“2小时 - 3小时”的形式",
    "景点评分": "用户要求的景点评分",
    "餐馆名称": NAMED.format("餐馆"),
    "餐馆推荐菜": "用户想吃的菜",
    "餐馆人均消费": "用户要求的人均消费",
    "餐馆评分": "用户要求的餐馆评分",
    "酒店名称": NAMED.format("酒店"),
    "酒店类型": "用户要求的酒店类型",
    "酒店价格": "用户要求的房价",
    "酒店评分": "用户要求的酒店评分",
    "酒店设施": "找酒店时要求具备的设施；只是打听某家酒店有没有的不算",
    "地铁出发地": "查地铁时的出发地点名称",
    "地铁目的地": "查地铁时的目的地点名称",
    "出租出发地": "叫出租车的出发地点名称",
    "出租目的地": "叫出租车的目的地点名称",
}
CATEGORIES = {"景点门票", "景点评分", "餐馆人均消费", "餐馆评分", "酒店类型", "酒店价格", "酒店评分", "酒店设施"}
LISTS = {"餐馆推荐菜", "酒店设施"}
DERIVED = {"景点游玩时间"}


def informed(message: Json) -> dict[str, list[str]]:
    """The values that a message gives, by field."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for act, domain, label, value in message["dialog_act"]:
        slot, _, facility = label.partition("-")
        field = domain + slot.removeprefix(domain)
        # One message has the dish 其他 ("other"), which nobody said.
        if act in ("Inform", "Recommend") and value not in ("", "其他") and field in DESCRIPTIONS:
            values[field].append(facility or value)
    return values


def schema_of(dialogues: list[Json]) -> Json:
    """A category's members are those that users ask for anywhere in the data, whichever slice is taken."""
    asked = [informed(message) for each in dialogues for message in each["messages"] if message["role"] == "usr"]
    properties: Json = {}
    for field, description in DESCRIPTIONS.items():
        shape: Json = {"type": "string"}
        if field in CATEGORIES:
            shape["enum"] = sorted({value for values in asked for value in values.get(field, ())})
        if field in DERIVED:
            shape["x-derived"] = True
        properties[field] = {
            **({"type": "array", "items": shape} if field in LISTS else shape),
            "description": description,
        }
    return {"type": "object", "properties": properties}


class Dialogue:
    def __init__(self) -> None:
        self.required: dict[str, list[Any]] = {}
        self.tolerated: defaultdict[str, list[Any]] = defaultdict(list)

    def turns(self, dialogue: Json) -> Iterator[Json]:
        for message in dialogue["messages"]:
            if message["role"] == "usr":
                self.hear_user(message)
                yield {"user": message["content"], "values": labels(self.required, self.tolerated)}
            else:
                self.hear_assistant(message)
                yield {"assistant": message["content"]}

    def hear_user(self, message: Json) -> None:
        for act, domain, slot, _ in message["dialog_act"]:
            if (act, slot) == ("Request", "名称"):
                self.move_on(domain)
        for field, values in informed(message).items():
            self.tolerated[field] += self.required.get(field, [])
            self.required[field] = [list(each) for each in permutations(values)] if field in LISTS else values

    def hear_assistant(self, message: Json) -> None:
        for act, domain, slot, value in message["dialog_act"]:
            if act == "NoOffer":
                self.move_on(domain)
            elif slot == "名称" and value:
                self.tolerated[f"{domain}名称"].append(value)

    def move_on(self, domain: str) -> None:
        for field in [field for field in self.required if field.startswith(domain)]:
            self.tolerated[field] += self.required.pop(field)


def domains_of(dialogue: Json) -> frozenset[str]:
    return frozenset(field[:2] for message in dialogue["messages"] for field in informed(message))


def convert(data: Path, chosen: slice) -> Json:
    dialogues = load(data / "crosswoz" / "dialogues.json")
    return {
        "description": "From CrossWOZ (Zhu et al., Tsinghua University), under the Apache License 2.0.",
        "language": "zh-CN",
        "schema": schema_of(dialogues),
        "conversations": [
            {"id": each["id"], "turns": list(Dialogue().turns(each))} for each in spread(dialogues, domains_of)[chosen]
        ],
    }


if __name__ == "__main__":
    converter(convert, __doc__)()
