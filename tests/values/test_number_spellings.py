"""Each text spells exactly the numbers listed: all of them, and no piece of one."""

import random
from fractions import Fraction

import cn2an
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from intent_runtime.engine.quotes.budget import Budget
from intent_runtime.engine.values.numerals.spelling import numerals_in
from intent_runtime.engine.values.support import spells

DIGITS = {
    "Refund 150 euros": "150",
    "$19.99.": "19.99",
    ".5": "0.5",
    "1.5": "1.5",
    "0.125": "0.125",
    "000123": "123",
    "1,200": "1200",
    "1,200,000.25": "1200000.25",
    "1,20,000": "120000",
    "1'200": "1200",
    "1.200,50": "1200.5",
    "1.200": "1.2 1200",
    "1.200.000": "1200000",
    "0,125": "0.125 0 125",
    "1,5": "1.5 1 5",
    "1,05": "1.05",
    "1,2,3": "1 2 3",
    "1.5,2.5": "1.5 2.5",
    "2026.03.01": "2026 3 1",
    "100，200": "100200 100 200",
    "10，000": "10000",
    "１，２００": "1200",
    "１２００": "1200",
    "٤٢": "42",
    "12 34": "12 34",
    "2 100-dollar cards": "2 100",
    "10 000": "10000",
    "1\u202f200,50": "1200.5",
    "15\u200b0": "150",
    "1e5": "100000",
    "1e-07": "0.0000001",
    "1.5k": "1500",
    "5kg": "5",
    "5m": "5 5000000",
    "2w": "2 20000",
    "1w5": "15000",
    "$2bn": "2000000000",
    "1.5 million": "1500000",
    "15%": "15 0.15",
    "15 percent": "15 0.15",
    "5‰": "5 0.005",
    "10-15%": "10 0.1 15 0.15",
    "3 to 5 million": "3 3000000 5000000",
    "10²": "",
    "2^10": "",
    "50m²": "50",
    "½": "0.5",
    "1½": "1.5",
    "1 1/2": "1.5",
    "3/4": "0.75 3 4",
    "3/4/2026": "3 4 2026",
    "②": "2",
    "11:30": "11 30",
    "the 3rd": "3",
    "9007199254740993": "9007199254740993",
    "9" * 5000: "",
}
SIGNS = {
    "to -5": "-5",
    "−5": "-5",
    "－５": "-5",
    "-$5": "-5",
    "$-5": "-5",
    "(-5)": "-5",
    '"-5"': "-5",
    "-1.5k": "-1500",
    "-15%": "-15 -0.15",
    "minus five": "-5",
    "negative 5": "-5",
    "five below zero": "-5 0",
    "10 minus 5": "10 5 -5",
    "负五": "-5",
    "零下5度": "-5",
    "余额改为-5": "-5",
    "3号改为-5": "3 -5",
    "3-5": "3 5",
    "3 - 5": "3 5",
    "$3-$5": "3 5",
    "3元-5元": "3 5",
    "3小时-4小时": "3 4",
    "-5~-3": "-5 -3",
    "item-5": "5",
    "2026-03-01": "2026 3 1",
}
ENGLISH = {
    "twenty-five": "25",
    "Twenty Five": "25",
    "a hundred": "100",
    "a hundred and five": "105",
    "fifteen hundred": "1500",
    "two hundred thousand": "200000",
    "between one hundred and five hundred": "100 500",
    "two, three": "2 3",
    "three point one four": "3.14",
    "two point five million": "2500000",
    "half": "0.5",
    "half an hour": "0.5",
    "half a million": "500000",
    "half a dozen": "6",
    "a dozen": "12",
    "two dozen": "24",
    "a quarter": "0.25",
    "three quarters of an hour": "0.75",
    "two thirds": "2/3",
    "one and a half": "1.5",
    "2 and a half": "2.5",
    "an hour and a half": "1.5",
    "two and a half million": "2500000",
    "a million and a half": "1500000",
    "two pizzas and a half salad": "2 0.5",
    "twenty one-way tickets": "20 1",
    "two half bottles": "2 0.5",
    "the twenty-first": "21",
    "the hundredth": "100",
    "thirty second delay": "30 32",
    "a table": "1",
    "another": "1",
    "a few": "",
    "a couple of": "2",
    "someone often attends": "",
    "five grand": "5000 5",
}
CHINESE = {
    "2万": "20000",
    "2 万": "20000",
    "1.5亿": "150000000",
    "1,200万": "12000000",
    "100多万": "1000000",
    "两张": "2",
    "俩": "2",
    "十五": "15",
    "廿五": "25",
    "三千五百": "3500",
    "叁仟伍佰": "3500",
    "兩萬": "20000",
    "一百零五": "105",
    "一百五": "150",
    "两千五": "2500",
    "一万二": "12000",
    "1万5": "15000",
    "1万5千": "15000",
    "1万5000": "15000",
    "三万亿": "3000000000000",
    "三点五": "3.5",
    "零点零五": "0.05",
    "三点五万": "35000",
    "三点五十分": "3 50",
    "三点十分": "3 10",
    "三点十五": "3 15",
    "七点四个人": "7.4 7 4",
    "百分之十五": "15 0.15",
    "百分之15": "15 0.15",
    "百分之百": "100 1",
    "四分之一": "0.25",
    "八五折": "0.85 8.5",
    "八折": "8 0.8",
    "85折": "85 8.5 0.85",
    "8.5折": "8.5 0.85",
    "三成": "3 0.3",
    "半": "0.5",
    "一半": "0.5",
    "两个半小时": "2.5",
    "2个半": "2.5",
    "一年半": "1.5",
    "三块五": "3.5",
    "3块5毛": "3.5",
    "一米七五": "1.75",
    "幺三八": "138",
    "二〇二六年": "2026",
    "两三百": "200 300",
    "十五六个": "15 16",
    "3-5万": "3 30000 50000",
    "三到五万": "3 30000 50000",
    "8000-1万": "8000 10000",
    "300一晚": "300 1",
    "两千一晚": "2000 2100",
    "5千克": "5 5000",
    "周五十点": "5 10 50",
    "第三": "3",
    "查一下": "",
    "千万别取消": "",
    "万达广场": "",
    "三千五千": "",
}


def spelled(text):
    return {numeral.value for numeral in numerals_in(text, 0, len(text), Budget())}


@pytest.mark.parametrize(("text", "numbers"), (DIGITS | SIGNS | ENGLISH | CHINESE).items(), ids=lambda each: each[:24])
def test_a_text_spells_these_numbers_and_no_others(text, numbers):
    assert spelled(text) == set(map(Fraction, numbers.split()))


def samples():
    """Small numbers, and large ones with runs of zeros, where the spellings are hardest."""
    rng = random.Random(3)
    digits = ("".join(rng.choices("0000123456789", k=rng.randint(3, 12))) for _ in range(1500))
    return [*range(1100), *map(int, digits)]


@pytest.mark.parametrize("form", ["cardinal", "ordinal"])
def test_english_agrees_with_num2words(form):
    for number in samples():
        assert spelled(f"take {num2words(number, to=form)} now") - {number - 2} == {number}


@pytest.mark.parametrize("form", ["low", "up"])
def test_chinese_agrees_with_cn2an(form):
    for number in samples():
        assert spelled(f"共{cn2an.an2cn(number, form)}元") == {number}


def test_signed_decimals_agree_with_both():
    rng = random.Random(4)
    for _ in range(500):
        number = rng.randint(-99_999, 99_999) / 100
        if abs(number) >= 1:
            assert spelled(f"set {num2words(number)} now") == {Fraction(str(number))}
        assert spelled(f"共{cn2an.an2cn(str(number))}元") == {Fraction(str(number))}


def test_spoken_chinese_agrees_with_cn2an():
    for text in (f"{first}{unit}{last}" for first in "一两三九" for unit in "百千万" for last in "一二五九"):
        assert spelled(text) == {cn2an.cn2an(text, "smart")}


PIECES = [
    *"0159.,，-/ %e½²^一两五零十百万亿点半个块折负多k",
    "分之",
    "a ",
    "and ",
    "half ",
    "point ",
    "hundred ",
    "twenty-",
]


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_jumble_is_read_to_its_end(text):
    for numeral in numerals_in(text, 0, len(text), Budget()):
        assert 0 <= numeral.start < numeral.end <= len(text)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Look up order 000123", "000123", True),
        ("Look up order 000123", "123", False),
        ("查询订单０００１２３", "000123", True),
        ("Fly to PARIS", "Paris", True),
        ("Order twenty-five chairs", 25, True),
        ("Order twenty-five chairs", 5, False),
        ("A table for one", 1, True),
        ("Book a table", 1, False),
        ("Book another table first", 1, False),
        ("订一张桌子", 1, False),
        ("Book a table", "", False),
        ("true 1", True, False),
        ("paper", ["paper"], False),
    ],
)
def test_whether_a_goal_text_spells_a_value(text, value, expected):
    assert spells(text, value, Budget()) is expected
