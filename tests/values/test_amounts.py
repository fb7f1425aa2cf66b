"""Each text spells exactly the numbers listed: all of them, and no piece of one. `de|` sets a text's language."""

import random
import re
from decimal import Decimal
from fractions import Fraction

import cn2an
import pytest
from babel import Locale
from babel.numbers import format_compact_decimal, format_decimal
from holding import held, misread, supports
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from intent_runtime.engine.contract.budgets import Budget
from intent_runtime.engine.values.cut import Cuts
from intent_runtime.engine.values.languages import language_for
from intent_runtime.engine.values.support import spells

DIGITS = {
    "Refund 150 euros": "150",
    "$19.99.": "19.99",
    ".5": "0.5",
    "1.5": "1.5",
    "0.125": "0.125",
    "000123": "",
    "1,200": "1200",
    "1,200,000.25": "1200000.25",
    "1,20,000": "120000",
    "1'200": "1200",
    "1’200’000.50": "1200000.5",
    "1.200,50": "1200.5",
    "1.200": "1.2",
    "1.200.000": "1200000",
    "0,125": "0.125",
    "1,5": "1.5",
    "1,05": "1.05",
    "1,2,3": "1 2 3",
    "1.5,2.5": "1.5 2.5",
    "2026.03.01": "",
    "100，200": "100200 100 200",
    "10，000": "10000",
    "１，２００": "1200",
    "１２００": "1200",
    "٤٢": "42",
    "12 34": "12 34",
    "2 100-dollar cards": "2 100",
    "10 000": "10000",
    "5,000-10,000": "5000 10000",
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
    "3 to 5 million": "3000000 5000000",
    "10²": "",
    "2^10": "",
    "50m²": "50",
    "½": "0.5",
    "1½": "1.5",
    "1 1/2": "1.5",
    "3/4": "0.75",
    "3/4/2026": "",
    "②": "2",
    "11:30": "",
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
    "five below zero": "-5",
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
    "item-5": "",
    "2026-03-01": "",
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
    "five grand": "5000",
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
    "3-5万": "30000 50000",
    "三到五万": "30000 50000",
    "8000-1万": "8000 10000",
    "300一晚": "300 1",
    "两千一晚": "2000 2100",
    "5千克": "5 5000",
    "周五十点": "5 10",
    "第三": "3",
    "查一下": "",
    "千万别取消": "",
    "万达广场": "",
    "三千五千": "",
}


def table(text):
    return dict(tuple(part.strip() for part in row.split("=>")) for row in text.strip().replace("\n", ";").split(";"))


SCALES = table("""
10+ million => 10000000; **2.5** million => 2500000; 2.5 **million** => 2500000; $5M-$10M => 5000000 10000000
预算15w => 150000; 60w灯泡 => 60 600000; 10+万 => 100000; de|zwischen 2 und 3 Millionen => 2000000 3000000
5 lakh => 500000; 2.5 Cr => 25000000; ₹5L => 500000; 1 crore 20 lakh => 12000000; 6-8 lakh => 600000 800000
$5MM => 5000000; 5 MM => 5000000; 5mm => 5; €3 M => 3000000; 3M€ => 3000000; 4m dollars => 4000000
$1.2T => 1200000000000
2 Mrd. Euro => 2000000000; 3 Tsd. => 3000; 5 millones => 5000000; 2 млн => 2000000; 5 тысяч => 5000; 5 ribu => 5000
5 लाख => 500000; ५ लाख => 500000; 3 مليون => 3000000; 5 triệu => 5000000; 5ล้าน => 5000000; 5 bin bags => 5
tr|5 bin lira => 5000; pt|2 mi => 2000000; pt|3 mil reais => 3000; pl|5 tys. zł => 5000
2兆円 => 2000000000000; ja|1億2000万円 => 120000000; ja|1万2,000円 => 12000; 5만 원 => 50000; ko|3만 5천원 => 35000
ko|1억 2천만 원 => 120000000; ko|오만 원 => 50000; 两个亿 => 200000000; 1.5个亿 => 150000000; 5千万 => 50000000
2 million 500 thousand => 2500000; es|2 mil 500 => 2500; a few hundred => ; hundreds of them =>
£3 mil => 3000000; 3 mil pesos => 3000 3000000; 2M rupiah => 2000000; 2M THB => 2000000; 2m try it => 2 2000000
ru|80к => 80000; ru|5 к 10 => 5 10; ru|от 2 до 4 тыс => 2000 4000; tr|3 milyondan => 3000000; vi|3 triệu 2 => 3200000
ru|3 с половиной миллиона => 3500000; hi|साढ़े 2 लाख => 250000; fa|۳ میلیون و ۲۰۰ هزار => 3200000
fr|2 milliards => 2000000000
""")
MINOR_UNITS = table("""
3 ringgit 20 sen => 3.2; sv|5 kronor och 50 öre => 5.5; ko|3달러 10센트 => 3.1; 3 apples 50 cents => 3 0.5
3-3/4 => 3.75; 38度2 => 38.2; ja|180度5分 => 180 5; 26度3小时 => 26 3
八毛一个 => 0.8 1; 三块八毛一斤 => 3.8 1; 八毛五一个 => 0.85 1; 两千五一个月 => 2500 1
14€90 => 14.9; es|32 euros con 75 => 32.75; pt|10 reais e 50 centavos => 10.5; fr|3 euros cinquante => 3.5
$7 and 5 cents => 7.05; 3 pounds 50 => 3.5; 5 Euro 05 => 5.05; a dollar fifty => 1.5; 20 dollars and 3 tickets => 20 3
50 dollars 10 times => 50 10; between 10 dollars and 20 => 10 20; 八毛 => 0.8; 八毛五 => 0.85
三块二毛五 => 3.25; 5角 => 0.5
三块零五分 => 3.05; 五块一斤 => 5 1; 三块五一斤 => 3.5 1; 1 hour 30 minutes => 1.5; 1h30 => 1.5; 5 ft 6 in => 5.5
1小时30分钟 => 1.5; es|dos kilos y medio => 2.5; fr|une heure et demie => 1.5; 3 days 2 nights => 3 2; 99c => 0.99
""")
OTHER_LANGUAGES = table("""
de|1.250 => 1250; de|1,250 kg => 1.25; de|1.250 € => 1250; 12,50 € => 12.5; de|minus 5 => -5; es|menos 3 => -3
es|5 grados bajo cero => -5; fr|au moins 18 => 18; fr|moins de 18 => 18; es|por lo menos 3 => 3; ru|минус 5 => -5
ko|영하 5도 => -5; ١٬٢٠٠ => 1200; ۱۲٫۵ => 12.5; de|drei Komma fünf => 3.5; fr|deux virgule cinq => 2.5
es|19 coma 5 => 19.5
de|anderthalb => 1.5; de|zweieinhalb Millionen => 2500000; de|eine halbe Million => 500000; de|ein Fünftel => 0.2
de|zwei Drittel => 2/3; fr|trois quarts => 0.75; fr|un cinquième => 0.2; es|medio millón => 500000; es|un tercio => 1/3
pt|meia dúzia => 6; de|fuenf => 5; de|ein paar Tage => ; de|keine Kinder => 0; es|no quiero => ; de|einen Tisch => 1
ja|二千五 => 2005; ja|千円 => 1000; ja|ふたつ => 2; ja|千葉 => ; ja|一緒に => ; ja|六本木 => ; ja|九州 =>
pt|2 quartos => 2; es|tres cuartos de hora => 0.75; de|Lade ihn ein => ; ja|二ツ井 => ; ja|三ヶ月 => 3
de|5 Grad minus => -5; ru|3 градуса ниже нуля => -3; a forty second clip => 1 40
ja|三分の一 => 1/3
ねじを二千五個 => 2005; de|ten tickets => 10; pl|ten bilet => ; fr|quatre-vingt-dix-sept => 97
es|mil millones => 1000000000
""")
NO_NUMBERS = table("""
the blue one => ; that one => ; a table for one => 1; no kids => 0; no thanks => ; no, two => 2; one fifth => 0.2
two fifths => 0.4; point five => 0.5; twenty twenty-five => 2025 20.25; nineteen oh five => 1905 19.05
from '14 => 1914 2014
three ten-minute breaks => 3 10; seat 12A => ; A12 => ; ORD-2024 => ; v3.11 => ; 10.0.0.1 => ; /users/42 => ; 12.jpg =>
555-0132 => ; +1 415 555 0132 => ; 415 555 0132 => 4155550132; six oh two nine => 6029; a 5-star hotel => 1 5; #42 => 42
$50/night => 50; 1920x1080 => 1920 1080; USD50 => 50; x3 => 3; 16GB => 16; 三四个 => 3 4; 七八天 => 7 8
三里屯 => ; 五道口 =>
四川 => ; 张三 => ; 十分感谢 => ; 统一 => ; 三明治 => ; 參加 => ; 队伍三个人 => 3; 三人间 => 3
三天两夜 => 3 2; 数量改成五 => 5
""")


def spelled(text):
    language, _, text = text.rpartition("|")
    excerpts = Cuts(language_for(language or "en"), Budget()).excerpts(text, 0, len(text))
    return {amount.value for excerpt in excerpts for amount in excerpt.amounts() if amount.kind != "cents"}


TEXTS = DIGITS | SIGNS | ENGLISH | CHINESE | SCALES | MINOR_UNITS | OTHER_LANGUAGES | NO_NUMBERS


@pytest.mark.parametrize(("text", "numbers"), TEXTS.items(), ids=lambda each: each[:24])
def test_a_text_spells_these_numbers_and_no_others(text, numbers):
    assert spelled(text) == set(map(Fraction, numbers.split()))


def samples(count=250):
    """Small numbers, and large ones with runs of zeros, where the spellings are hardest."""
    rng = random.Random(3)
    digits = ("".join(rng.choices("0000123456789", k=rng.randint(3, 12))) for _ in range(count))
    return [*range(130), *rng.sample(range(130, 2200), count // 2), *map(int, digits)]


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "pt", "pt-BR", "it", "nl", "ja"])
def test_cardinals_agree_with_num2words(language):
    texts = {f"{language}|({num2words(number, lang=language.replace('-', '_'))})": number for number in samples()}
    assert not {text: spelled(text) for text, number in texts.items() if spelled(text) != {number}}


@pytest.mark.parametrize(("language", "limit"), [("en", 10**12), ("de", 1000), ("fr", 80), ("es", 11), ("pt", 100)])
def test_ordinals_agree_with_num2words(language, limit):
    texts = {f"{language}|{num2words(n, to='ordinal', lang=language)}": n for n in samples() if 0 < n < limit}
    # "One hundredth" and "thirty second" have a second sense.
    assert all(n in spelled(text) and spelled(text) <= {n, n - 2, Fraction(1, n)} for text, n in texts.items())


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "pt", "it", "nl", "ja"])
def test_signed_decimals_agree_with_num2words(language):
    rng = random.Random(4)
    numbers = [rng.choice([1, -1]) * rng.randint(101, 99_999) / 100 for _ in range(100)]
    texts = {f"{language}|{num2words(number, lang=language)}": Fraction(str(number)) for number in numbers}
    assert not {text: spelled(text) for text, number in texts.items() if spelled(text) != {number}}


@pytest.mark.parametrize("form", ["low", "up"])
def test_chinese_agrees_with_cn2an(form):
    for number in [*samples(), -0.05, 3.14, -250.5]:
        assert spelled(f"共{cn2an.an2cn(str(number), form)}元") == {Fraction(str(number))}


def test_spoken_chinese_agrees_with_cn2an():
    for text in (f"{first}{unit}{last}" for first in "一两三九" for unit in "百千万" for last in "一二五九"):
        assert spelled(text) == {cn2an.cn2an(text, "smart")}


LOCALES = [
    "en",
    "en-IN",
    "zh",
    "zh-TW",
    "ja",
    "ko",
    "de",
    "fr",
    "es",
    "es-MX",
    "pt",
    "it",
    "nl",
    "ru",
    "uk",
    "pl",
    "tr",
    "ar",
    "ar-EG",
    "fa",
    "he",
    "hi",
    "bn",
    "id",
    "vi",
    "th",
    "sv",
]


@pytest.mark.parametrize("language", LOCALES)
def test_digits_agree_with_babel(language):
    rng, locale = random.Random(5), Locale.parse(language, sep="-")
    for _ in range(60):
        number = Decimal(rng.randint(-(10 ** rng.randint(1, 11)), 10**9)).scaleb(-rng.choice([0, 0, 1, 2, 3]))
        text = format_decimal(number, locale=locale, numbering_system="default")
        assert spelled(f"{language}|{text}") == {number}, text


@pytest.mark.parametrize("language", LOCALES)
def test_scale_words_agree_with_babel_and_never_leave_the_bare_number(language):
    for number in (digits * 10**power for digits in (2, 35, 7) for power in range(3, 13)):
        text = format_compact_decimal(
            number, format_type="long", locale=Locale.parse(language, sep="-"), fraction_digits=2
        )
        assert spelled(f"{language}|{text}") == {number}, text
        # In another language's instance the size may be unknown or differ, but the digits alone are never it.
        bare = re.match(r"\W*(\d+) (?!bin\b)", text)
        assert not bare or int(bare[1]) not in spelled(text), text


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "pt", "ja"])
def test_no_proper_part_of_an_amount_is_supported(language):
    rng = random.Random(6)
    for number in rng.sample(range(-(10**7), 10**7), 12):
        words = num2words(number, lang=language)
        for text in (words, format_decimal(number, locale=language)):
            assert supports(text, number, language=language)
            for start, end in (sorted(rng.sample(range(len(text) + 1), 2)) for _ in range(12)):
                if (piece := text[start:end].strip()) not in ("", text):
                    for value in {piece, *map(int, spelled(f"{language}|{piece}"))} - {number}:
                        assert not supports(text, value, quote=piece, language=language), (text, piece, value)


PIECES = [
    *"0159.,，-/ %e½²^一两五零十百万亿点半个块折负多k$€'毛만",
    "分之",
    "a ",
    "and ",
    "half ",
    "point ",
    "hundred ",
    "twenty-",
]


@settings(derandomize=True, max_examples=600, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_jumble_is_read_to_its_end(text):
    for excerpt in Cuts(language_for("en"), Budget()).excerpts(text, 0, len(text)):
        assert all(0 <= amount.start < amount.end <= len(text) for amount in excerpt.cut.amounts)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("a table for 4", [4], [1]),
        ("a table", [1], []),
        ("2 adults, no kids", [2, 0], []),
        ("50 cents", [0.5], [50]),
        ("3 seats, no wait, 4", [4], [3]),
        ("3 lamps to Paris, no wait, 4", [4, "Paris"], [3]),
        ("to Paris, scratch that, to Lyon", ["Lyon"], ["Paris"]),
        ("to Paris, no, Lyon", ["Lyon"], ["Paris"]),
        ("Book three. I mean four.", [4], [3]),
        ("Book 3\nno, wait, 4", [4], [3]),
        ("Send $5... no, $6", [6], [5]),
        ("Book 3 seats. Sorry, 4.", [4], [3]),
        ("Book 3 seats for the late show. Actually, make it 4 and pay by card.", [4], [3]),
        ("Room 12 for 3 nights. No, make that 4.", [12, 4], [3]),
        ("要三个。不，四个", [4], [3]),
        ("Fly to Paris. No, to Lyon.", ["Lyon"], ["Paris"]),
        ("Fly to Paris. No, thanks.", ["Paris"], []),
        ("Order 12. Actually, 3 of the items are missing.", [12, 3], []),
        ("I need 2 tickets. Sorry, one more thing.", [2], []),
        ("Table for 4, sorry, one more thing", [4], []),
        ("要3张票，等等，一会儿再说", [3], []),
        ("2 tickets, sorry, one ticket", [1], [2]),
        ("4 adults. Sorry, 2 kids too.", [4, 2], []),
        ("Table for 4. Sorry, 5 people.", [5], [4]),
        ("Wait 30 minutes, actually, one hour", [1], [30]),
        ("A 10% discount. Sorry, 15%.", [15], [10]),
        ("Order A123. Sorry, A124.", ["A124"], ["A123"]),
        ("Book 3 seats. Sorry, 4 tickets.", [4], [3]),
        ("Use main, sorry, typo: master", ["master"], ["main"]),
        ("3 days. Sorry, 2 weeks.", [2], [3]),
        ("fr|À Lyon. Non, merci.", ["Lyon"], []),
        ("fr|À Lyon. Non, à Paris.", ["Paris"], ["Lyon"]),
        ("Deploy to staging. No, production.", ["production"], ["staging"]),
        ("去北京，不，谢谢", ["北京"], []),
        ("5 degrees below the limit", [5], [-5]),
        ("3, sorry, 4", [4], [3]),
        ("3, no wait, 4, no wait, 3", [3], [4]),
        ("要三个，不对，四个", [4], [3]),
        ("去北京，不对，去上海", ["上海"], ["北京"]),
        ("ja|3個じゃなくて4個", [4], [3]),
        ("de|drei, nein warte, vier", [4], [3]),
        ("订单123的金额不对，退5元", [123, 5], []),
        ("3个，不是4个", [3], []),
        ("Order 12. It is late. I mean, really late.", [12], []),
        ("4 seats, no wait time", [4], []),
        ("4 seats, no kids, please", [4], []),
        ("20\nMillion", [20], [20_000_000]),
        ("7 dollars\n25 cents", [7], [7.25]),
    ],
)
def test_what_else_the_quote_says_counts(text, right, wrong):
    assert not misread(text, right, wrong)


def test_a_cue_outside_the_quote_counts():
    assert not supports("3 seats, no wait, 4", 3, quote="3 seats")


def test_a_field_in_cents_takes_the_count_of_them():
    assert supports("50 cents", 50, {"title": "Tip in cents"})


@pytest.mark.parametrize(
    ("text", "unit", "right", "wrong"),
    [
        ("two hours", "minute", [120], [2]),
        ("1h30", "minute", [90], [1, 30]),
        ("an hour and a half", "minutes", [90], [1.5, 60]),
        ("1 hour and 20 minutes", "min", [80], [20]),
        ("a quarter of an hour", "minute", [15], [60]),
        ("45", "minute", [45], []),
        ("5m", "second", [300], [5]),
        ("2-3 hours", "minute", [120, 180], [2, 3]),
        ("5 kg", "minute", [], [5]),
        ("90 seconds", "minute", [1.5], [2, 90]),
        ("一个半小时", "minute", [90], [1.5]),
        ("半小时", "minute", [30], [0.5]),
        ("两小时半", "minute", [150], [2.5]),
        ("一刻钟", "minute", [15], [1]),
        ("ja|1時間半", "minute", [90], [1.5]),
        ("de|eine halbe Stunde", "minute", [30], [60]),
        ("fr|une demi-heure", "minute", [30], [60]),
        ("es|media hora", "minute", [30], [60]),
        ("ru|2 часа", "minute", [120], [2]),
        ("two weeks", "day", [14], [2]),
        ("2 years", "month", [24], [2]),
        ("2 months", "day", [], [60, 2]),
        ("2.5 km", "meter", [2500], [2.5]),
        ("5 miles", "kilometer", [8.04672, 8.05], [5, 8]),
        ("5'10\"", "inch", [70], [5, 10]),
        ("6 feet", "cm", [182.88], [6]),
        ("一米七五", "centimeter", [175], [1.75]),
        ("1234 g", "kilogram", [1.234], [1.23]),
        ("三斤", "kilogram", [1.5], [3]),
        ("3 more whole days", "hour", [72], [3]),
        ("两个多小时", "minute", [120], [2]),
        ("de|ein 3-tägiger Kurs", "hour", [72], [3]),
        ("3 work days", "hour", [], [3, 72]),
        ("5 working days", "day", [5], []),
        ("5 working days", "hour", [], [5, 120]),
        ("三个工作日", "hour", [], [3, 72]),
        ("45 per day, or 50 this week, 55 please", "minute", [45, 50, 55], []),
        ("2 gallons or 3 litres", "gram", [], [2, 3]),
        ("250 mcg", "milligram", [0.25], [250]),
        ("a century", "year", [100], [1]),
        ("3 tons", "kilogram", [3000, 2720], [3]),
        ("2h 5m", "minute", [125], [120, 5]),
        ("3m20s", "second", [200], [180, 20]),
        ("3m 20s", "second", [200], [180, 20, 3_000_000]),
        ("1 day, 2 hours, and 30 minutes", "hour", [26.5], [24, 2, 26]),
        ("三个工作日, or 10 workdays", "day", [3, 10], []),
        ("3 nights, 5 minutes from the station", "minute", [5], [4325]),
        ("Flour 2 kg, 500 g sugar", "gram", [2000, 500], [2500]),
        ("5 feet, 10 inches tall", "inch", [70], [60]),
        ("5 days, 2 hours each", "hour", [2], [122]),
        ("hour and a half", "minute", [90], [0.5, 60]),
        ("ko|2시간 반", "minute", [150], [120]),
        ("10 st 3", "pound", [143], [140, 3]),
        ("2 lb 4 oz", "ounce", [36], [2, 4]),
        ("1 hr. 30 min.", "minute", [90], [60, 30]),
        ("1小时又20分钟", "minute", [80], [60, 20]),
        ("**2** hours, or 3 big hours", "minute", [120], [2, 3]),
    ],
)
def test_a_quantity_is_converted_to_the_fields_unit(text, unit, right, wrong):
    assert not misread(text, right, wrong, {"x-unit": unit})


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("double it", [2], [3, 0.5]),
        ("double-check it", [], [2]),
        ("a double room, half board", [], [2, 0.5]),
        ("triple", [3], [2]),
        ("only half", [0.5], [2]),
        ("three times as many", [3], [2]),
        ("one and a half times", [1.5], [0.5]),
        ("multiply it by 4", [4], []),
        ("divide it by 4", [0.25], [4]),
        ("80% of that", [0.8], [80]),
        ("10% more", [], [0.1, 10]),
        ("2 more", [], [2]),
        ("翻倍", [2], [3]),
        ("减半", [0.5], [2]),
        ("三倍", [3], [4]),
        ("增加两倍", [3], [2]),
        ("翻一倍", [2], [1]),
        ("打八折", [0.8], [8]),
        ("多退点", [], [2]),
        ("de|verdoppeln", [2], []),
        ("fr|la moitié", [0.5], []),
        ("double, no wait, triple", [3], [2]),
    ],
)
def test_a_factor_must_be_spelled_as_one(text, right, wrong):
    assert not misread(text, right, wrong, role="factor")


def test_a_decimal_is_never_rounded_through_a_float():
    digits, decimal = "0.12345678901234567891", {"type": ["number", "string"], "format": "decimal"}
    assert not supports(digits, float(digits), {"type": "number"})
    assert held(digits, float(digits), decimal)[1:3] == (True, {("v",): digits})
    assert not misread("19 dollars 99 cents", ["19.99", "19.990", 19.99], ["19", "99"], decimal)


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
