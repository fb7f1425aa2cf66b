"""What the quote writes of a date or time must agree. It is Monday, 1 March 2027, 10:00 at +01:00."""

import random
from datetime import date, time, timedelta

import pytest
from babel.dates import format_date, format_time
from holding import held, misread, supports

DATE, TIME, DATE_TIME = ({"type": "string", "format": name} for name in ("date", "time", "date-time"))


def rows(text):
    """Each row is a text, its right values and its wrong ones."""
    parts = (row.split(";") for row in text.strip().splitlines())
    return [(text.strip(), right.split(), wrong.split()) for text, right, wrong in parts]


def in_2027(values):
    return [each if each[4] == "-" else f"2027-{each}" for each in values]


DATES = """
the day after tomorrow; 03-03; 03-02
yesterday; 02-28; 03-01
Friday; 03-05 03-12; 03-04 06-04
last Friday; 02-26; 03-05
Friday next week; 03-12; 03-05
a week from Friday; 03-12; 03-05
two days after March 3; 03-05; 03-03
the day before Friday; 03-04; 03-05
in two weeks; 03-15; 03-08
Friday in two weeks; 03-19; 03-05
3 days ago; 02-26; 03-04
in a month; 04-01; 05-01
next month; 04-15; 03-15
the 3rd of next month; 04-03; 03-03 04-04
the end of March; 03-31; 04-30
the last Friday of March; 03-26; 03-25 04-30
the first Monday in April; 04-05; 04-01
the last Monday in April; 04-26; 04-19 02-22
last Tuesday of the month; 03-30; 03-23
the second Tuesday of next month; 04-13; 04-06 03-09
Christmas; 12-25;
in 3 business days; 03-04;
March twenty-first; 03-21; 03-20 03-01
9 Mar 2028; 2028-03-09; 03-09
March 9; 03-09; 2031-03-09
Tuesday, March 9; 03-09; 03-16
Monday, March 9; ; 03-09 03-08
May I come on the 4th; 03-04; 03-05
from March 3 to 5; 03-03 03-05; 03-04 07-05
3-5 March; 03-03 03-05; 05-03
9-Apr-27; 04-09; 04-27
ko|4월 9일; 04-09; 09-04
3/4; 03-04 04-03; 03-05
3/4/28; 2028-03-04 2028-04-03; 03-04
2027-04-09; 04-09; 09-04
Monday, no wait, Tuesday; 03-02; 03-01 03-08
14; 03-14; 03-15
for 4 people; ; 03-04
my parcel; ; 03-01
I sat down; ; 03-06
下周三; 03-10; 03-03
下下周一; 03-15; 03-08
这个星期天; 03-07; 02-28
大后天; 03-04; 03-03
後天; 03-03; 03-02
三天后; 03-04; 03-03
两周后; 03-15; 03-08
下个月5号; 04-05; 03-05
明年三月八日; 2028-03-08; 03-08
二〇二七年十二月二十五日; 12-25; 12-20
3月5日前; 03-05; 02-24
月底; 03-31;
农历三月初三; 04-09;
我的订单; ; 03-01
ja|来週の水曜日; 03-10; 03-03
ja|令和9年4月1日; 04-01; 2009-04-01 04-02
民國116年4月1日; 04-01; 2028-04-01
ja|明後日; 03-03; 03-02
ja|3日後; 03-04; 03-03
de|übermorgen; 03-03; 03-02
de|am 9. März; 03-09; 09-03
de|nächsten Freitag; 03-05 03-12; 03-11
de|in zehn Tagen; 03-11; 03-10
de|vor drei Tagen; 02-26; 03-04
de|bis 23.11.; 11-23; 11-24
de|mein Paket; ; 03-01
fr|le sept mars; 03-07; 09-07
fr|après-demain; 03-03; 03-02
fr|dans 10 jours; 03-11; 03-10
es|pasado mañana; 03-03; 03-02
es|el viernes por la mañana; 03-05; 03-02
es|el 9 de abril de 2028; 2028-04-09; 04-09
pt|sexta-feira; 03-05; 03-06
pt|daqui a 3 dias; 03-04; 03-03
ru|завтра; 03-02; 03-03
ru|9 апреля; 04-09; 09-04
de|Dienstagabend; 03-02; 03-03
ru|в субботу; 03-06; 03-05
pl|w niedzielę; 03-07; 03-06
he|9 באפריל; 04-09; 05-09
ar|غداً; 03-02; 03-03
vi|ngày 9 tháng 12; 12-09; 01-09
tr|bayramdan sonra; 03-12;
"""
TIMES = """
3:30; 03:30 15:30; 03:00
03:30; 03:30; 15:30
3:30 p.m.; 15:30; 03:30
12am; 00:00; 12:00
noon; 12:00; 00:00
at 7; 07:00 19:00; 08:00
at 7 tonight; 19:00; 07:00
half past six in the evening; 18:30; 18:00 06:30
quarter to 5; 16:45; 17:15 17:00
ten to five; 16:50; 10:00
seven thirty pm; 19:30; 19:00
five o'clock; 17:00; 17:30
9am to 5pm; 09:00 17:00; 21:00 05:00
3-5pm; 15:00 17:00; 16:00
2-4pm; 14:00 16:00; 02:00
9 to 5pm; 09:00 17:00; 21:00
at 6 or 9pm; 18:00; 06:00
reschedule from 4pm to 9:30; 09:30; 04:00
3 to 5pm; 15:00 17:00; 03:00
move my 10am to 9:30; 09:30 10:00; 21:30 22:00
change 7pm to 6:30; 18:30; 06:30
at 9am or 4:00; 16:00; 21:00
noon to 2; 14:00; 02:00
at 11am, sorry, 1pm; 13:00; 11:00 01:00
at 3pm, sorry, 4; ; 15:00
es|mesa para 10 para las 9; 21:00; 20:50
11-noon; 11:00 12:00; 23:00
from 11am to 1; 11:00 13:00; 01:00
6:30-7:30 pm; 18:30 19:30; 06:30 07:30
at 6 or 5pm; 18:00 17:00; 06:00
晚上7点到9点; 19:00 21:00; 09:00
10:45 pm; 22:45; 10:45
ja|8時5分前; 07:55; 08:05
8点5分前; 08:05; 07:55
es|veinte para las tres; 14:40; 15:00
es|para las tres; 15:00; 14:00
ru|в 8 вечера; 20:00; 08:00
3pm, no wait, 4pm; 16:00; 15:00
下午四点半; 16:30; 04:30 16:00
早上八点一刻; 08:15; 20:15
十点二十分; 10:20; 10:00
差十分三点; 14:50; 15:10
中午12点; 12:00; 00:00
两点零五分; 14:05; 14:50
ja|午後3時半; 15:30; 03:30
de|halb drei; 14:30; 15:30
de|Viertel nach acht; 08:15; 07:45
de|15 Uhr 30; 15:30; 15:00
de|um 15.30 Uhr; 15:30; 15:00
fr|15h30; 15:30; 03:30
fr|huit heures moins le quart; 07:45; 08:00
es|a las tres y media de la tarde; 15:30; 03:30
pt|às 9 da noite; 21:00; 09:00
my parcel; ; 15:00
tomorrow; ; 15:00
"""
DURATIONS = """
90 minutes; PT90M PT1H30M; PT90S
两个半小时; PT2H30M; PT2H
2h 15m; PT2H15M; PT2H
a week; P7D P1W; P1D
all day; PT8H;
quickly; ; PT5M
"""
DATE_TIMES = """
tomorrow at 3pm; 03-02T15:00:00+01:00 03-02T14:00:00Z; 03-02T15:00:00Z 03-03T15:00:00+01:00 03-02T03:00:00+01:00
July 9 at 3pm; 07-09T15:00:00+02:00; 07-09T15:00:00+08:00
tomorrow 3pm UTC; 03-02T15:00:00Z; 03-02T15:00:00+01:00
tomorrow 3pm Tokyo time; 03-02T15:00:00+09:00; 03-02T16:00:00+09:00
tomorrow 3pm Tokyo time, please; 03-02T07:00:00+01:00; 03-02T15:00:00+01:00
tomorrow 3pm EST; 03-02T15:00:00-05:00 03-02T21:00:00+01:00 03-02T21:00; 03-02T15:00:00+01:00 03-02T15:00
July 9 at 3pm PT; 07-09T15:00:00-07:00 07-09T22:00:00Z; 07-09T15:00:00-08:00
tomorrow 3pm New York time; 03-02T15:00:00-05:00; 03-02T15:00:00+01:00
tomorrow 3pm Boston time; 03-02T15:00:00-05:00; 03-02T15:00:00+01:00
in 2 hours, I am on PST; 03-01T12:00:00+01:00;
北京时间明天下午3点; 03-02T15:00:00+08:00; 03-02T15:00:00+01:00
tomorrow 3pm Central Park; 03-02T15:00:00+01:00; 03-02T15:00:00-06:00
2 mountain bikes tomorrow at 3pm; 03-02T15:00:00+01:00; 03-02T15:00:00-07:00
tomorrow at 3pm, Indian food; 03-02T15:00:00+01:00; 03-02T15:00:00+05:30
fly to IST tomorrow at 3pm; 03-02T15:00:00+01:00; 03-02T15:00:00+03:00
tomorrow 3pm CT scan; 03-02T15:00:00+01:00 03-02T15:00:00-06:00; 03-02T15:00:00-05:00
tomorrow at 3 Pacific works for me; 03-02T15:00:00-08:00; 03-02T15:00:00+01:00
I am on PST, tomorrow 3pm; 03-02T15:00:00-08:00; 03-02T15:00:00+01:00
de|morgen 15 Uhr ist gut; 03-02T15:00:00+01:00; 03-02T15:00:00+05:30
in 2 hours; 03-01T12:00:00+01:00; 03-01T14:00:00+01:00
in half an hour; 03-01T10:30:00+01:00; 03-02T10:30:00+01:00
tomorrow morning; 03-02T09:00:00+01:00; 03-02T19:00:00+01:00
tonight at 1; 03-02T01:00:00+01:00; 03-01T13:00:00+01:00
Monday at 3pm or Tuesday at 5pm; 03-02T17:00:00+01:00; 03-01T17:00:00+01:00
2027-04-09T15:00:00+08:00; 04-09T15:00:00+08:00 04-09T07:00:00Z; 04-09T15:00:00+01:00
March 9 3pm; 03-09T15:00:00+01:00; 03-03T15:00:00+01:00
明晚八点; 03-02T20:00:00+01:00; 03-02T08:00:00+01:00
de|morgen früh um 8; 03-02T08:00:00+01:00; 03-02T20:00:00+01:00
"""


@pytest.mark.parametrize(("text", "right", "wrong"), rows(DATES))
def test_dates(text, right, wrong):
    assert not misread(text, in_2027(right), in_2027(wrong), DATE)


@pytest.mark.parametrize("rule", [TIME, {"type": "string"}], ids=["time", "plain string"])
@pytest.mark.parametrize(("text", "right", "wrong"), rows(TIMES))
def test_times(text, right, wrong, rule):
    assert not misread(text, right, wrong, rule)


@pytest.mark.parametrize(("text", "right", "wrong"), rows(DATE_TIMES))
def test_dates_with_times(text, right, wrong):
    assert not misread(text, in_2027(right), in_2027(wrong), DATE_TIME)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    rows(DURATIONS),
)
def test_durations(text, right, wrong):
    assert not misread(text, right, wrong, {"format": "duration"})


@pytest.mark.parametrize(
    ("text", "quote", "value"),
    [("March 9, 2028", "March 9", "2027-03-09"), ("大后天", "后天", "2027-03-03"), ("下周三", "周三", "2027-03-03")],
)
def test_a_quote_cannot_clip_a_date(text, quote, value):
    assert not supports(text, value, DATE, quote=quote)


@pytest.mark.parametrize("language", ["en", "en-GB", "zh", "zh-TW", "ja", "de", "fr", "es", "pt"])
def test_dates_and_times_agree_with_babel(language):
    rng, locale = random.Random(7), language.replace("-", "_")
    for width in ("short", "medium", "long", "full") * 6:
        day = date(2026, 1, 1) + timedelta(days=rng.randrange(2000))
        wrong = [day + timedelta(days=days) for days in (1, -7, 366)]
        assert not misread(f"{language}|{format_date(day, width, locale)}", [str(day)], map(str, wrong), DATE), day
        clock = time(rng.randrange(24), rng.randrange(60))
        wrong = [f"{(clock.hour + 1) % 24:02}:{clock.minute:02}", f"{clock.hour:02}:{(clock.minute + 1) % 60:02}"]
        assert not misread(f"{language}|{format_time(clock, 'short', locale=locale)}", [f"{clock:%H:%M}"], wrong, TIME)


def test_a_local_time_takes_seconds_and_the_offset_only_where_the_schema_needs_them():
    assert held("3pm", "15:00", TIME).spellings == {("v",): "15:00:00+01:00"}
    assert held("tomorrow 3pm", "2027-03-02T15:00", DATE_TIME).spellings == {("v",): "2027-03-02T15:00:00+01:00"}
    assert held("3pm", "15:00", TIME | {"x-offset": "none"})[1:3] == (True, {})


@pytest.mark.parametrize(
    ("text", "value", "supported", "lacks"),
    [
        ("tomorrow, in 2027", "2027-03-02", False, True),
        ("2 March", "2027-03-02", False, True),
        ("2 March 27, 2027", "2027-03-05", False, False),
        ("2.3.27", "2027-03-02", True, False),
        ("my parcel", "2027-03-02", False, False),
    ],
)
def test_a_date_that_only_lacks_the_reference_time_says_so(text, value, supported, lacks):
    support = held(text, value, DATE, now=None)
    assert (support.supported, support.lacks_reference_time) == (supported, lacks)
