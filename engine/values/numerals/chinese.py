"""Numbers in Chinese, formal and spoken, alone or mixed with digits. A run of numerals is read whole or not at all."""

import re
from fractions import Fraction

from .numeral import HALF, Numeral

VARIANTS = dict(
    zip("〇壹贰貳叁參肆伍陆陸柒捌玖拾佰仟萬億兩點個塊負", "零一二二三三四五六六七八九十百千万亿两点个块负", strict=True)
)
"""Bankers' and traditional forms, which the text is rid of before it is read."""

UNITS = {"亿": 10**8, "万": 10**4, "千": 1000, "百": 100, "十": 10}
_DIGITS = str.maketrans("零一二三四五六七八九两幺", "012345678921")
_WORDS = {"半": HALF, "俩": Fraction(2), "仨": Fraction(3), "双": Fraction(2)}
_DIGIT = "[零一二三四五六七八九两幺]"
_DECIMAL = "[零一二三四五六七八九幺]"
FIRST_CHARACTER = "[零一二三四五六七八九两幺十百千万亿廿卅半俩仨双]"

# Digits carry a run on only after a unit: `1万5` is one number, and `300一晚` is two.
_LINK = (
    rf"(?:[十百千万亿廿卅]|(?<!\d){_DIGIT}|(?<=[百千万亿零])\d++(?:\.\d+)?|(?<=[十百千\d])[多余来](?=[万亿])"
    rf"|(?<!\d)点{_DECIMAL}++(?![十百千]))"
)
_RUN = re.compile(f"(?:{_DIGIT}|{_LINK}){_LINK}*+")
_AFTER_DIGITS = re.compile(rf" ?(?=[十百千万亿]|[多余来][万亿])(?!百分){_LINK}++")
_IDIOM = re.compile(
    r"一[下起样定直共般些切旦]|万一|千万(?=[别不要记])|(?<!点)十分(?![钟之])|零[下食件售钱]|[百千万亿](?![十百千万亿元块人个分])"
)
_OUT_OF = re.compile(rf"分之 ?(负?)(\d{{1,9}}(?:\.\d{{1,9}})?(?!\d)|{_LINK}++)")
_AND_HALF = re.compile(r"(?:个|小时|[年月天周岁斤米倍块点杯瓶碗])半")
_SMALL_CHANGE = re.compile(
    rf"[块元米](\d\d?|{_DECIMAL}{{1,2}})(?:[毛角](?:(\d|{_DECIMAL})分?)?|(?![\d.十百千万亿]|{_DECIMAL}))"
)
_ROUGH_PAIR = re.compile("一[二两]|[二两]三|三[四五]|四五|五六|六七|七八|八九")
_PLAIN = re.compile(r"\d{1,40}(?:\.\d{1,40})?")


def read_chinese(text: str, at: int) -> list[Numeral]:
    """The readings of the numerals that start at `at` with a `FIRST_CHARACTER`."""
    if text.startswith("一半", at):
        return [Numeral(at, at + 2, HALF)]
    if idiom := _IDIOM.match(text, at):
        return [Numeral(at, idiom.end(), None)]
    if (found := _RUN.match(text, at)) is None:
        return [Numeral(at, at + 1, _WORDS[text[at]], loose=text[at] in "双半")]
    numerals = _continued(text, at, found.end(), found[0])
    if len(found[0]) > 1 and text.endswith(("周", "星期", "礼拜"), 0, at):
        # 周五十点 is Friday at ten, but 每周五十元 is fifty a week.
        numerals += [Numeral(at, at + 1, _value(text[at])), *_continued(text, at + 1, found.end(), found[0][1:])]
    return numerals


def continue_in_chinese(text: str, head: Numeral, digits: str) -> list[Numeral]:
    """The readings of digits with the Chinese that follows them; none if it does not carry the number on."""
    if found := _AFTER_DIGITS.match(text, head.end):
        return _continued(text, head.start, found.end(), digits + found[0].lstrip())
    return _compound(text, head)


def _continued(text: str, start: int, end: int, run: str) -> list[Numeral]:
    whole = Numeral(start, end, _value(run), loose=run == "一")
    if compound := _compound(text, whole):
        return compound
    if (pair := _ROUGH_PAIR.search(run)) and (len(run) == 2 or not UNITS.keys().isdisjoint(run)):
        # 两三百 is 200 or 300.
        either = [_value(run[: pair.start()] + digit + run[pair.end() :]) for digit in pair[0]]
        if "点" not in run and not text.startswith("折", end):
            return [Numeral(start, end, value) for value in either] + ([] if "两" in run else [whole])
    return [whole, *_cut_short(text, start, end, run)]


def _cut_short(text: str, start: int, end: int, run: str) -> list[Numeral]:
    """The readings in which the end of the run belongs to the next word."""
    following = text[end : end + 1]
    if not following.isalpha():
        return []
    per_piece = run.endswith(("百一", "千一", "万一")) and following in "个月天晚年人位件张次台斤份间套"
    if per_piece or (run.endswith("千") and following in "克米瓦卡"):
        return [Numeral(start, end - 1, _value(run[:-1]))]
    hour, point, rest = run.partition("点")
    if point and following in "分刻个位人":
        return [Numeral(start, end - len(rest) - 1, _value(hour)), Numeral(end - len(rest), end, _value(rest))]
    return []


def _compound(text: str, head: Numeral) -> list[Numeral]:
    """A number that goes on after a measure word, or is the lower half of a fraction."""
    start, end, value, _ = head
    if value is None:
        return []
    if found := _OUT_OF.match(text, end):
        count = _value(found[2])
        if count is None or value == 0:
            return [Numeral(start, found.end(), None)]
        count = -count if found[1] else count
        # 百分之十五 is 15 or 0.15, as 15% is.
        counts = [Numeral(found.start(2), found.end(), count)] if value in (100, 1000, 10_000) else []
        return [Numeral(start, found.end(), count / value), *counts]
    if found := _AND_HALF.match(text, end):
        return [Numeral(start, found.end(), value + HALF), *([head] if found[0] == "点半" else [])]
    if found := _SMALL_CHANGE.match(text, end):
        cents = (found[1] + (found[2] or "")).translate(_DIGITS)
        joined = Numeral(start, found.end(), value + Fraction(f"0.{cents}"))
        # 五块一斤 is five a pound.
        two_numbers = found.end() == found.end(1) and re.match(r"[^\W的钱吧啊左]", text[found.end() : found.end() + 1])
        return [joined, head, Numeral(*found.span(1), Fraction(cents), loose=True)] if two_numbers else [joined]
    return []


def _value(run: str) -> Fraction | None:
    plain = re.sub("[多余来]", "", run).replace("廿", "二十").replace("卅", "三十")
    return _sum(plain.translate(_DIGITS).replace("点", "."))


def _sum(run: str) -> Fraction | None:
    """Splits at the largest unit: what is before it multiplies it, and what is after it is added."""
    name = next((name for name in UNITS if name in run), None)
    if name is None:
        return Fraction(run) if _PLAIN.fullmatch(run) else None
    before, _, after = run.partition(name)
    if name in after:
        return None
    unit = UNITS[name]
    times, rest = _sum(before or "1"), _rest(after, unit)
    # Two digits before a small unit are two numbers, as in 五三十.
    if times is None or rest is None or rest >= unit or (unit < 1000 and times >= 10):
        return None
    return times * unit + rest


def _rest(after: str, unit: int) -> Fraction | None:
    if len(after) == 1 and after.isdecimal():
        # In speech the last unit goes unsaid: 两千五 is 2,500, and 2,005 is 两千零五.
        return Fraction(int(after) * unit // 10)
    after = after.lstrip("0")
    return _sum(f"0{after}" if not after or after[0] == "." else after)
