"""One table for each language, from a role to its words. A key is the role, then the sense that the words have in it.

Numbers:
    cardinal, ordinal   number words that text2num lacks; no_number, words that it takes for one
    loose               number words that are as often no number at all; article, those that are 1 only when alone
    none                words that make the noun after them a count of 0, unless a word of not_a_noun follows
    scale               thousand, lakh, Mio.; a word with two senses has two sizes
    part                the denominator of a fraction; fraction, a word that is a whole fraction
    also_noun           denominators that are also things to count; particle, an article that may also end a clause
    and_half            adds a half to the number, scale or unit before it; half, only to a unit
    part_before         adds its sense to the number after it; before_tenths, a scale after which one digit is tenths
    and                 joins the parts of a number; and_units, also tens to units; with, also cents to their main unit
    point, minus, percent; not_minus, phrases that only end in a word for minus
    below_zero          with the sense `not`, phrases that only start like one
    to                  joins the ends of a range; between, starts one
    currency, cent      the common ones; any_currency, all that CLDR has; minor, is a cent only after a main unit
    unit                the sense is a name in units.py, after its count if that is not 1; other_unit, any in CLDR
    before_unit         words that leave the unit after them as it is; no_unit, words that are no unit nor part of one
    workday             days of a kind that converts into no other unit
    plus                joins a quantity to one in a smaller unit; per, makes the quantity before it a rate
    times, multiply     follows, and precedes, a factor; factor, a word that is one; by, makes a share a difference
    described           words after which "double" or "half" is no factor
Sentences, dictation and corrections:
    opener              words that start a sentence, so that a full stop before them is no part of a token
    ending, elided      what an apostrophe sets off after a word, and before one
    digit, repeat, symbol; not_a_name, words before an "at" that is no @
    correction          takes back what was said; repair, does so only close after it, and before a replacement
    aside               words after a repair that replace nothing; addition, words that add to what was said
Dates and times:
    time                the sense is one or more of the symbols that time_marks.py explains
    move                words after which "to" between two times may make no range
    zone                the sense is each offset or IANA zone that the name may mean
    after_zone          words that may follow a zone's name, and do not make it an ordinary word
"""

from .east_asian import CHINESE, JAPANESE
from .european import DUTCH, FRENCH, GERMAN, ITALIAN, PORTUGUESE, SPANISH

ANY_LANGUAGE: dict[str, str] = {
    "scale 1e2": "сотни, сотен, सौ, ร้อย, ratus, trăm",
    "scale 1e3": "k, keur, teur, tkr, т.р, т. р, "
    "tausend, tsd, mille, millier, milliers, mila, duizend, tusen, tusind, тыс, тысяча, "
    "тысячи, тысяч, тысячу, тис, тисяча, тисячі, тисяч, tys, tysiąc, tysiące, tysięcy, tisíc, ألف, الف, آلاف, الاف, "
    "ألفا, אלף, אלפים, هزار, ہزار, हज़ार, हजार, হাজার, hazar, hazaar, ribu, rb, nghìn, ngàn, พัน, χιλιάδες, ezer",
    "scale 1e3 1e6": "mil",
    "scale 1e4": "หมื่น",
    "scale 1e5": "lakh, lakhs, lac, lacs, lpa, लाख, লাখ, লক্ষ, لاکھ, லட்சம், แสน, లక్ష, లక్షలు, లక్షల, ಲಕ್ಷ, ലക്ഷം, લાખ, ਲੱਖ",
    "scale 1e6": "mn, mln, mio, mill, meur, musd, million, millions, millionen, millón, millones, milhão, milhões, "
    "milione, milioni, miljoen, miljon, miljoner, millioner, млн, миллион, миллиона, миллионов, мільйон, мільйони, "
    "мільйонів, milion, miliony, milionów, milyon, مليون, ملايين, میلیون, מיליון, मिलियन, juta, jt, triệu, ล้าน, "
    "εκατομμύρια, millió, mkr, mnkr, msek, mnok",
    "scale 1e7": "cr, crore, crores, करोड़, करोड, কোটি, کروڑ, கோடி, కోటి, కోట్లు, కోట్ల, ಕೋಟಿ, കോടി, કરોડ, ਕਰੋੜ",
    "scale 1e9": "mdkr, "
    "bn, bln, mrd, mld, md, mds, milliard, milliards, milliarde, milliarden, millardo, millardos, bilhão, "
    "bilhões, miliardo, miliardi, miljard, miljarder, млрд, миллиард, миллиарда, миллиардов, мільярд, мільярди, "
    "мільярдів, miliard, miliardy, miliardów, milyar, miliar, مليار, مليارات, میلیارد, מיליארד, अरब, ارب, tỷ, tỉ",
    "scale 1e11": "खरब, کھرب",
    "scale 1e12": "трильйон, трильйони, трильйонів, biliony, bilionów, biljon, biljoner, هزارمیلیارد, تریلیون, "
    "tn, trn, billionen, billón, billones, bilião, biliões, trilhão, trilhões, biljoen, трлн, триллион, "
    "триллиона, триллионов, trilyon, triliun, ترليون, تريليون, טריליון",
    "before_tenths": "triệu, tỷ, tỉ, nghìn, ngàn",
    "and": "و, ו-, och, og, и, і, ve, và",
    "and_half": "с половиной, з половиною, i pół, a půl, och en halv, buçuk, ونصف, و نصف, و نیم, ونیم, וחצי, rưỡi, ครึ่ง",
    "half": "반",
    "part_before 1/2": "साढ़े, साढे, সাড়ে, ساڑھے",
    "part_before 1/4": "सवा, سوا",
    "part_before -1/4": "पौने, پونے",
    "below_zero": "ниже нуля, мороза, нижче нуля, морозу, poniżej zera, onder nul, تحت الصفر, زیر صفر, מתחת לאפס",
    "minus": "−, minus, moins, menos, meno, минус, мінус, eksi, ناقص, سالب, منفی, מינוס, माइनस, ลบ, マイナス, 氷点下, "
    "마이너스, 영하, μείον, mínusz",
    "not_minus": "plus or minus, plus minus, plus/minus, au moins, du moins, plus ou moins, al menos, lo menos, "
    "más o menos, pelo menos, ao menos, mais ou menos, più o meno",
    "currency": "usd, eur, gbp, chf, cny, rmb, jpy, inr, cad, aud, nzd, hkd, sgd, twd, krw, brl, mxn, rub, pln, sek, "
    "nok, dkk, aed, sar, idr, rs, rp, rm, kr, zł, fr, dollar, dollars, dólar, dólares, dollari, euro, euros, buck, "
    "bucks, pound, pounds, quid, franc, francs, franken, peso, pesos, real, reais, rupee, rupees, yuan, yen, won, "
    "рубль, рубля, рублей, руб, lira, tl, złoty, złote, złotych, रुपये, रुपए, ريال, درهم, دينار, جنيه, "
    "грн, гривень, гривні, שקל, שקלים, บาท, ドル, ユーロ, ポンド, 달러, 유로",
    "cent": "¢, cent, cents, ct, cts, centime, centimes, centavo, centavos, céntimo, céntimos, cêntimo, cêntimos, "
    "centesimo, centesimi, pence, penny, rappen, paisa, paise, पैसे, копейка, копейки, копеек, "
    "коп, копійок, копійки, kuruş, groszy, grosze, öre, øre, kobo, אגורות, هللة, هللات, فلس, قرش, สตางค์, セント, 센트",
    "minor": "sen, fils, ore, gr",
    "percent 100": "%, ٪",
    "percent 1000": "‰",
    "to": "-, –, —, ~, 〜, до, или, do, till, ila, إلى, الى, تا, עד, से, đến, ถึง, sampai",
    "times": "x, ×",
    "multiply": "x, ×, *",
    "unit millisecond": "ms",
    "unit second": "s, sec, secs",
    "unit minute": "min, mins",
    "unit hour": "h, hr, hrs",
    "unit millimeter": "mm",
    "unit centimeter": "cm",
    "unit kilometer": "km, kms",
    "unit kilogram": "kg, kgs, kilo, kilos",
    "unit kilogram kilometer": "킬로, 키로",
    "unit microgram": "mcg, ug, µg, μg, мкг",
    "unit micrometer": "µm, μm",
    "unit microsecond": "µs, μs",
    "unit tonne": "t",
    "time P0,12": "a.m., a.m, a. m., 오전",
    "time P12,24": "pm, p.m., p.m, p. m., 오후",
    "time H": "h, 시",
    "time u": "분",
    "time h": "반",
    "time Y": "년",
    "time O": "월",
    "time D": "일",
    "time -2": "-, –, —, ~, 〜",
    "time Z0": "utc, gmt",
    "time R2": "بعد غد, بعد بكرة",
    # People write EST in summer too, so the name of a standard time has its region's clock beside its own offset.
    "zone -05:00 America/New_York": "est",
    "zone -06:00 America/Chicago +08:00": "cst",
    "zone -07:00 America/Denver": "mst",
    "zone -08:00 America/Los_Angeles": "pst",
    "zone +01:00 Europe/Paris": "cet, mez",
    "zone +10:00 Australia/Sydney": "aest",
    "zone +05:30": "ist",
    "zone -10:00": "hst",
    "zone -09:00": "akst",
    "zone -08:00": "akdt",
    "zone -07:00": "pdt",
    "zone -06:00": "mdt",
    "zone -05:00": "cdt",
    "zone -04:00": "edt",
    "zone +01:00": "bst",
    "zone +02:00": "cest, mesz, eet, sast",
    "zone +03:00": "msk, eest",
    "zone +08:00": "sgt, hkt, awst",
    "zone +09:00": "jst, kst",
    "zone +11:00": "aedt",
    "zone +12:00": "nzst",
    "zone +13:00": "nzdt",
    "ending": "s, ll, re, ve, d, m, da, de, ta, te, dan, den, tan, ten, ya, ye, nın, nin",
    "elided": "l, d, j, m, n, s, t, c, qu, jusqu, lorsqu, puisqu, un, all, dall, dell, nell, sull, quest, quell",
    "correction": "아니 아니, нет подожди, нет стоп",
    "repair": "아니, 아니고, нет, то есть, вернее, точнее, hayır, yani, لا, नहीं",
}

_ENGLISH: dict[str, str] = {
    "ordinal 0": "zeroth",
    "ordinal 60": "sixtieth",
    "no_number": "hundreds, thousands, millions, billions",
    "article": "a, an, another",
    "loose 0": "none, nil, nobody, no one",
    "loose 1": "single, once",
    "loose 2": "twice, both, couple, pair",
    "loose 3": "thrice",
    "vague": "few, several, some, many, lot, little, bit, number of, while",
    "none": "no, without",
    "not_a_noun": "wait, thanks, thank, problem, worries, more, less, fewer, longer, later, earlier, idea, matter, "
    "need, way, rush, hurry, limit, doubt, i, it, that, this, the, a, we, you, not, no, please, just, make, sorry",
    "determiner": "the, this, that, my, your, his, her, our, their, a, an, which",
    "pronoun_after": "the, this, that, which, each, any, every, some, last, next, other, same, previous, another",
    "count_after": "for, to, of, at, by, is, be, only, just, number, and, or, with, in, than, about, was, need, want",
    "after_pronoun": "please, in, on, at, with, for, from, that, which, is, was, to, and, or, too, instead, i, you, we",
    "scale 12": "dozen, dozens",
    "scale 1e2": "hundred, hundreds",
    "scale 1e3": "thousand, thousands, grand",
    "scale 1e9": "billion, billions, bil",
    "scale 1e12": "trillion, trillions",
    "part 2": "half, halves",
    "part 4": "quarter, quarters",
    "of": "of, of a, of an, a, an",
    "and": "and, &",
    "point": "point",
    "minus": "negative",
    "below_zero": "below zero, degrees below zero, degrees below, below freezing",
    "below_zero not": ", ".join(
        f"degrees below {what}" for what in ("the", "my", "our", "its", "that", "average", "normal", "target", "room")
    ),
    "percent 100": "percent, per cent, pct",
    "to": "to, or, and",
    "between": "between",
    "unit minute meter": "m",
    "unit day": "d, night, nights",
    "unit 2 week": "fortnight, fortnights",
    "unit week": "wk, wks",
    "unit month": "mo, mos",
    "unit year": "yr, yrs",
    "unit tonne ton": "ton, tons",
    "before_unit": "more, extra, additional, further, other, fewer, less, full, whole, entire, solid, straight, "
    "consecutive, calendar, good, long, short, odd, ish, or so, or more",
    "plus": "plus",
    "no_unit": "a, an, the, my, is, it, if, but, so, and, or, of, for, on, by, "
    "in, at, as, to, per, each, every, this, that, next, last, from, with, over, until, after, before, "
    "please, instead, times, total, then, than, during, starting, within, about",
    "other_unit": "litre, litres, millilitre, millilitres, weekend, weekends, semester, semesters",
    "workday": "workday, workdays, weekday, weekdays",
    "per": "each, per, a, an, every, daily, apiece",
    "unit meter": "metre, metres",
    "unit millimeter": "millimetre, millimetres",
    "unit centimeter": "centimetre, centimetres",
    "unit kilometer": "kilometre, kilometres",
    "unit foot": "'",
    "unit inch": "\", ''",
    "unit pound": "lbs",
    "unit tonne": "tonne, tonnes",
    "times": "times, fold",
    "multiply": "times, multiply by, multiplied by, multiply it by, multiply that by, factor of",
    "factor 2": "double, doubled, doubling, twice, twofold",
    "factor 3": "triple, tripled, treble, thrice, threefold",
    "factor 4": "quadruple, quadrupled, fourfold",
    "factor 10": "tenfold",
    "factor 1/2": "half, halve, halved",
    "described": "check, checked, click, room, rooms, bed, beds, espresso, shot, sided, board, past, hour, an hour",
    "divide": "divide by, divided by, divide it by, divide that by, ÷",
    "by": "by, more, less, off, extra, add, plus, fewer, higher, lower, cheaper, discount, increase, raise",
    "opener": "i, we, you, it, the, this, that, and, but, also, please, thanks, thank, can, could, would, is, are, do, "
    "what, when, where, how, find, tell, give, book, my, let, yes, no",
    "digit 0": "oh, o",
    "repeat 2": "double",
    "repeat 3": "triple, treble",
    "symbol .": "dot",
    "symbol @": "at",
    "symbol _": "underscore",
    "symbol -": "dash, hyphen",
    "symbol /": "slash",
    "symbol +": "plus",
    "not_a_name": "me, us, him, her, them, it, is, are, look, site, website, page, online",
    "correction": "no wait, wait no, scratch that, strike that, i mean, i meant, correction, or rather, "
    "actually no, no sorry, sorry no, no actually",
    "repair": "no, nope, wait, sorry, actually, oops, rather, make that, change that to, never mind, "
    "my bad, er, um, uh",
    "aside": "thanks, thank you, that's all, that is all, that's it, one more thing, one last thing, "
    "one other thing, one thing, one question, one more question, two questions, one moment, one second, one sec",
    "addition": "too, also, as well",
    "move": "move, moved, moving, reschedule, rescheduled, change, changed, push, switch, bump, postpone",
    "time R0": "now, right now, right away, immediately, asap",
    "time R0 P17,30": "tonight",
    "time R-1 P17,30": "last night",
    "time R1": "tmrw, tmr",
    "time R2": "day after tomorrow, overmorrow",
    "time R-2": "day before yesterday",
    "time ?M5": "may",
    "time ?M3": "march",
    "time ?M9": "sept",
    **{f"time ?W{day}": names for day, names in enumerate(["mon", "tue, tues", "wed", "thu, thur, thurs", "fri"])},
    "time ?W5": "sat",
    "time ?W6": "sun",
    "time X1": "next, coming, this coming, upcoming",
    "time X0": "this",
    "time X-1": "last, previous",
    "time X2 k": "week after next",
    "time k": "week",
    "time m": "month",
    "time ?P0,12": "am",
    "time P0,13": "morning",
    "time P12,19": "afternoon",
    "time P16,25": "evening",
    "time P17,30": "night",
    "time N12": "noon, midday",
    "time N0": "midnight",
    "time H": "o'clock, oclock, o clock, o\"clock, hrs, sharp",
    "time u": "minute, minutes, min, mins",
    "time h": "half",
    "time q": "quarter, a quarter",
    "time p": "past",
    "time t": "to, till, til",
    "time l": "later, from now, from today, hence, time from now",
    "time f": "after",
    "time r": "from",
    "time b": "before",
    "time a": "ago, back",
    "time w": "within",
    "time @": "at, @, around, by",
    "time - @": "until",
    "time +1": "day after",
    "time +-1": "day before, eve of",
    "time +7": "week after",
    "time +-7": "week before",
    "time -": "and, through, thru",
    "time -1": "or, not, instead",
    "time _": "the, of, on",
    "time Z": "time zone, timezone",
    "after_zone": "work, works, sounds, should, okay",
    "zone America/New_York": "et, eastern",
    "zone America/Chicago": "ct, central",
    "zone America/Denver": "mt, mountain",
    "zone America/Los_Angeles": "pt, pacific, california",
    "zone Europe/London": "uk",
    "zone Europe/Paris": "central european",
    "zone +05:30": "india, indian",
    "zone +08:00": "beijing, china",
    "zone +09:00": "japan, korea",
    "time L": "time, date, weekend, weekday, weekdays, soon, early, earliest, late, latest, end, start, beginning, "
    "eod, eow, eom, cob, q1, q2, q3, q4, spring, summer, autumn, fall, winter, christmas, xmas, easter, new year, "
    "thanksgiving, halloween, valentine, valentines, diwali, eid, ramadan, holiday, birthday, anniversary, payday, "
    "breakfast, lunch, lunchtime, dinner, dawn, dusk, sunrise, sunset, overnight, first thing, deadline",
}

TABLES = {
    "en": _ENGLISH,
    "zh": CHINESE,
    "ja": JAPANESE,
    "de": GERMAN,
    "fr": FRENCH,
    "es": SPANISH,
    "pt": PORTUGUESE,
    "it": ITALIAN,
    "nl": DUTCH,
}
WITH_TIME_WORDS = ("en", "zh", "ja", "de", "fr", "es", "pt")
"""The languages whose tables have enough words of time to say that a quote has none."""
