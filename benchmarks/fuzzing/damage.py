"""Awkward texts and values, and ways to damage JSON with them. Most damage keeps the shape, to get past the reader."""

import json
from collections.abc import Iterator
from copy import deepcopy
from random import Random
from typing import Any

_NUMERALS = "0 1 2 5 9 00 000 15 1,200 1e5 e999 ½ ² ① Ⅻ １ ٣ ४ 𝟗 / ^ % ‰ . , ， ' - − $ ¥ ~ k w m bn"
_ENGLISH = "a an one two twenty second third half quarter quarters thirds hundred thousandth million dozen and of point"
_CHINESE = "零 一 二 两 三 五 九 幺 十 百 千 万 亿 廿 半 俩 点 分之 百分之 折 成 块 毛 个 多 负 周 到 叁 萬"
_LETTERS = 'ß İ ı ς ǅ ﬁ ﷺ ㍿ é ｶ ﾞ 한 ᅡ 🇨 🇳 👍 🏽 “ 「 \\ " { } x Ab minus oh'
_TIMES = "March may Friday next last in ago at to past pm am noon 12:30 3/4 2027 -01 T Z UTC+ th 下周 年 月 日 后 差"
_OTHERS = (
    "dollars cents lakh Mio. und halb vingt et mil y con ٫ 만 兆 の dot @ ( ) + hour ft no, wait, 不对 double times"
)
_UNSEEN = [" ", " ", " ", "\n", "\0", "\x1c", "\x85", "\xa0", "\xad", "\u0301", "\u0345", "\u200b", "\u200d", "\ufeff"]
_PIECES = [each.split() for each in (_NUMERALS, _ENGLISH, _CHINESE, _LETTERS, _TIMES, _OTHERS)]
_NUMBERS = [0, 1, -1, 2, 15, 0.1, -0.0, 1.0, 5e-324, 1e308, 2**53 + 1, 2**64, -(10**400), 10**3999]
_ODD = [None, True, False, "", " ", "\ud800", "new1", "q1", "/0", "/-", "/~", "#", [], {}, [[]], [None], float("nan")]


def text(random: Random) -> str:
    pieces = [piece for group in random.sample(_PIECES, random.randint(1, 3)) for piece in group]
    spacing = random.random()
    return "".join(
        random.choice(pieces) * random.choice([1] * 40 + [3, 50]) + random.choice(_UNSEEN) * (random.random() < spacing)
        for _ in range(random.randint(1, 10))
    )


def excerpt(random: Random, source: str) -> str:
    start = random.randrange(len(source) or 1)
    return source[start : random.randint(start + 1, len(source) + 1)]


def spliced(random: Random, sources: list[str]) -> str:
    """Pieces of real texts and awkward ones, run together."""
    pieces = (random.choice([each, each, excerpt(random, each), text(random)]) for each in random.sample(sources, 3))
    return random.choice([" ", " ", "", "\n", ", "]).join(pieces)


def number(random: Random) -> float:
    return random.choice(_NUMBERS)


def members(value: Any) -> Iterator[tuple[Any, str | int]]:
    """Every place inside a value, as its container and its key or index."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from members(value[key])


def damaged(random: Random, value: Any, donors: list[Any]) -> Any:
    """A copy of `value` with a few changes, some of them parts of the `donors`."""
    value = deepcopy(value)
    spare = [(key, owner[key]) for owner, key in members([value, *donors])]
    for _ in range(random.choice([1, 1, 1, 2, 2, 4])):
        if places := list(members(value)):
            _change(random, *random.choice(places), spare)
    return value


def _change(random: Random, owner: Any, key: str | int, spare: list[tuple[str | int, Any]]) -> None:
    old = owner[key]
    match random.randrange(10):
        case 0:
            del owner[key]
        case 1:
            owner[key] = deepcopy(random.choice([*_ODD, number(random), text(random), [old], {"a": old}]))
        case 2 if isinstance(old, str):
            owner[key] = random.choice([excerpt(random, old), old.swapcase(), old + text(random)])
        case 3 | 4 if isinstance(owner, list):
            owner.insert(random.randrange(len(owner) + 1), deepcopy(old))
        case 3 | 4 | 5 if isinstance(owner, dict):
            kin = [part for _, part in spare if isinstance(part, dict) and not owner.keys().isdisjoint(part)]
            owner.update(deepcopy(random.choice(kin or [{}])) | owner)
        case 6:
            owner[key] = deepcopy(random.choice([part for _, part in spare if type(part) is type(old)] or [None]))
        case _:
            owner[key] = deepcopy(random.choice([part for name, part in spare if name == key] or [None]))


def garbled(random: Random, value: Any) -> str:
    """The JSON text of a value, wrapped, cut or spliced."""
    written = json.dumps(value, ensure_ascii=random.random() < 0.3)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(written) + 1)
        splice = random.choice([excerpt(random, written), text(random), "\\ud800", "1e999", "9" * 5000, "[" * 300])
        wrapped = [f"```json\n{written}\n```", f"<think>{splice}</think>{written}"]
        written = random.choice([*wrapped, written[:at] + splice + written[at:], written[:at] + written[at + 1 :]])
    return written
