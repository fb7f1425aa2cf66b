"""Numbers in Chinese, Japanese and Korean numerals, alone or mixed with digits. A run is read whole or not at all.

A numeral inside a word (队伍, 大陆, 千葉) is no number. In Chinese the dictionary says where words are. In Japanese a
numeral that other kanji follow needs a counter.
"""

import re
from fractions import Fraction

from ..quotes.edges import pattern
from .lines import Amount, Line
from .units import units_in
from .word_edges import HAN

UNITS = {"兆": 10**12, "亿": 10**8, "万": 10**4, "千": 1000, "百": 100, "十": 10}
FIRST_CHARACTER = "[零一二三四五六七八九两幺十百千万亿廿卅半俩仨双]"

_MAX_RUN = 200
_HALF = Fraction(1, 2)
_DIGITS = str.maketrans("零一二三四五六七八九两幺", "012345678921")
_WORDS = {"半": _HALF, "俩": Fraction(2), "仨": Fraction(3), "双": Fraction(2)}
_DIGIT = "[零一二三四五六七八九两幺]"
_DECIMAL = "[零一二三四五六七八九幺]"
# Digits carry a run on only after a unit: `1万5` is one number, and `300一晚` is two.
_LINK = (
    rf"(?:[十百千万亿兆廿卅]|(?<!\d){_DIGIT}"
    rf"|(?:(?<=[百千万亿兆零])|(?<=[万亿兆] ))(?:\d,\d{{3}}|\d++(?:\.\d+)?)"
    rf"|(?<=[十百千\d])[多余来](?=个?[万亿])|(?<![万亿])个(?=[万亿])"
    rf"|(?<=[万亿兆]) (?=\d{{1,4}}[百千万亿]|\d{{4}}(?!\d))"
    rf"|(?<!\d)点{_DECIMAL}++(?![十百千]))"
)
_RUN = pattern(f"(?:{_DIGIT}|{_LINK}){_LINK}{{0,{_MAX_RUN}}}+")
_AFTER_DIGITS = pattern(rf"[+*]{{0,2}} ?(?=[十百千万亿兆]|[多余来]?个?[万亿])(?!百分){_LINK}++")
_IDIOM = pattern(
    r"一[下起样定直共般些切旦会边番緒応旦]|万一|(?<!点)十分(?![钟之间后前の])|一点[儿点]|[千万](?![十百千万亿兆元块円人个個分零一二三四五六七八九])"
    r"|千万(?![元块円人个個])|[百亿](?![十百千万亿元块円人个個分一二三四五六七八九])|六本木|八百屋|五十嵐|四日市"
    r"|[一二三四五六七八九][ツノヶケ](?![月所国条])[\u3400-\u9fff]"
)
MEASURE = pattern(
    "小时|刻钟|星[级期]|星(?![手电])|礼拜|公[里斤分升]|千[克米瓦]|[厘毫][米升克]|美[元金分]|[欧港]元|英[镑里尺寸]"
    "|以[上下内]|左右|[多余来]|[ヶケカヵか箇][月所]|[ァ-ヺ]"
    "|[个位人名张張件份只隻条條本台辆輛间套双对瓶杯碗盒箱包袋支把块元毛角分秒天日号晚夜周月年岁歲歳次遍趟回层層楼樓"
    "斤两克吨米里度倍折成刻点时页頁章部家种種颗顆粒片串桌场場节節站等级級期口头頭匹根枝朵座所栋棟室厅房床单單笔筆"
    "つ枚冊円泊階番缶足着羽軒通割]"
)
_MAY_PRECEDE = tuple("第周期拜初负下之每共约近满到至")
_SURNAMES = tuple("张張王李赵趙刘劉陈陳杨楊黄黃吴吳孙孫老小阿")
_OUT_OF = pattern(rf"分[之の] ?(负?)(\d{{1,9}}(?:\.\d{{1,9}})?(?!\d)|{_LINK}++)")
_AND_HALF = pattern(r"(?:个|小时|时间|分钟|公[里斤]|[年月天日周岁斤米倍块点时分杯瓶碗])半")
_CENT = rf"(?:\d|{_DECIMAL}|两)"
_CHANGE = pattern(rf"(?:[块元]零?({_CENT})[毛角]|[毛角](?![\d.]{{2}}))(?:({_CENT})分?(?![十百千万\d.]))?")
_SHORT_CHANGE = pattern(rf"[块元米](\d\d?|{_DECIMAL}{{1,2}})(?![\d.十百千万亿]|{_DECIMAL})(分?)")
_TENTHS_OF_DEGREE = pattern(
    rf"度(\d|{_DECIMAL})(?![\d.十百千万亿]|{_DECIMAL})(?:分(?![钟间])|(?![^\W了的左多以吧啊呢]))"
)
_ROUGH_PAIR = pattern("一[二两]|[二两]三|三[四五两]|四五|五六|六七|七八|八九")
_PLAIN = pattern(r"\d{1,40}(?:\.\d{1,40})?")

_HANGUL = str.maketrans("영일이삼사오육칠팔구십백천만억조", "零一二三四五六七八九十百千万亿兆")
_KOREAN = pattern(
    r"(?:(?<=\d)|(?<=\d ))(?:[십백천만억]|조(?=원|\W|\d|$))++"
    r"|(?<![가-힣])(?=[일이삼사오육칠팔구]?[십백천만억])[일이삼사오육칠팔구십백천만억조]++(?= ?원)"
)


class HanReader:
    def __init__(self, line: Line) -> None:
        self._line = line
        is_korean = any(unit in line.plain for unit in "십백천만억조")
        self.text = _KOREAN.sub(lambda run: run[0].translate(_HANGUL), line.plain) if is_korean else line.plain
        """The line, with Korean numerals written as the Chinese ones that they stand for."""
        self._is_chinese = not line.is_japanese and self.text == line.plain

    @property
    def _edges(self) -> set[int]:
        return self._line.chinese_edges

    def read(self, at: int) -> list[Amount]:
        """The readings of the numerals that start at `at` with a `FIRST_CHARACTER`."""
        text = self.text
        if text.startswith(("一半", "半分"), at) and not text.startswith("半分钟", at):
            return [Amount(at, at + 2, _HALF, "share")]
        if (idiom := _IDIOM.match(text, at)) and not self._is_lone_unit(*idiom.span()):
            return [Amount(at, idiom.end(), None)]
        found = _RUN.match(text, at)
        end = found.end() if found else at + 1
        if end - at > _MAX_RUN:
            while longer := _RUN.match(text, end):
                end = longer.end()
            return [Amount(at, end, None)]
        if found and end - at > 1 and text.endswith(("周", "星期", "礼拜"), 0, at) and not text.endswith("每周", 0, at):
            # 周五十点 is Friday at ten, but 每周五十元 is fifty a week.
            return [Amount(at, at + 1, self.value(text[at]))]
        if self._starts_inside_word(at, end):
            return [Amount(at, at + 1, None)]
        if self._ends_inside_word(at, end):
            if end - at == 1 or text[end - 1] in UNITS:
                return [Amount(at, end, None)]
            end -= 1
        if found is None:
            return [Amount(at, end, _WORDS[text[at]], "loose" if text[at] in "双半" else "number")]
        return self._continued(at, end, text[at:end])

    def continued(self, head: Amount) -> list[Amount]:
        """The readings of digits with the numerals that follow them; none if those do not carry the number on."""
        found = _AFTER_DIGITS.match(self.text, head.end)
        if found is None or head.value is None:
            return self._compound(head)
        whole, rest = divmod(head.value * 10**12, 10**12)
        digits = f"{whole}.{int(rest):012}" if rest else str(whole)
        return self._continued(head.start, found.end(), digits + found[0].lstrip("+* "))

    def _is_lone_unit(self, start: int, end: int) -> bool:
        """Japanese and Korean say 千 for a thousand, where Chinese says 一千."""
        return not self._is_chinese and self.text[start:end] in ("百", "千", "千万")

    def _starts_inside_word(self, start: int, end: int) -> bool:
        text = self.text
        if not start or not HAN.match(text, start - 1) or text.endswith(_MAY_PRECEDE, 0, start):
            return False
        is_bare = end - start == 1 and not MEASURE.match(text, end)
        if not self._is_chinese or (is_bare and text.endswith(_SURNAMES, 0, start)):
            return is_bare
        if start in self._edges:
            return False
        # The dictionary has phrases such as 一家三口 and 三天两夜, whose numerals all count.
        word_start = next(at for at in range(start, -1, -1) if at in self._edges)
        return is_bare or not (
            re.match(FIRST_CHARACTER, text[word_start]) or MEASURE.fullmatch(text, word_start, start)
        )

    def _ends_inside_word(self, start: int, end: int) -> bool:
        text = self.text
        is_formal = end - start == 1 and self._line.cased[start] in "壹贰叁肆伍陆陸柒捌玖拾參"
        if not HAN.match(text, end):
            return is_formal
        measure = MEASURE.match(text, end)
        if not self._is_chinese:
            return measure is None and end - start == 1
        if end in self._edges:
            return is_formal and measure is None
        if measure is None:
            return True
        # 三里屯 and 九寨沟 are names, but 三人间 and 五星级 count.
        return measure.end() not in self._edges and text[end] not in "人星小分年个天室日块点毛号"

    def _continued(self, start: int, end: int, run: str) -> list[Amount]:
        text = self.text
        if self._is_chinese and re.search("[十百千万][二三四五六七八九]一$", run) and MEASURE.match(text, end):
            # 两千五一个月 is 2,500 a month.
            end, run = end - 1, run[:-1]
        whole = Amount(start, end, self.value(run), "loose" if run == "一" else "number")
        # 两三百 is 200 or 300, and 三四个 is never 34.
        may_be_range = not UNITS.keys().isdisjoint(run) or (len(run) == 2 and ("两" in run or MEASURE.match(text, end)))
        if may_be_range and (pair := _ROUGH_PAIR.search(run)) and "点" not in run and not text.startswith("折", end):
            either = (run[: pair.start()] + digit + run[pair.end() :] for digit in pair[0])
            return [Amount(start, end, self.value(each)) for each in either]
        if len(run) > 1 and run[0] == "零" and run[1] != "点":
            return [whole._replace(value=None)]
        return self._compound(whole) or self._cut_short(whole, run) or [whole]

    def _cut_short(self, whole: Amount, run: str) -> list[Amount]:
        """The readings in which the end of the run belongs to the next word."""
        start, end = whole.start, whole.end
        following = self.text[end : end + 1]
        if not following.isalpha():
            return []
        shorter = Amount(start, end - 1, self.value(run[:-1]))
        if run.endswith("千") and following in "克米瓦卡" and len(run) > 1:
            return [whole, shorter]
        if run.endswith(("百一", "千一", "万一")) and following in "个月天晚年人位件张次台斤份间套":
            return [whole] if self._line.is_japanese else [whole, shorter]
        hour, point, rest = run.partition("点")
        if point and following in "分刻个位人":
            return [
                whole,
                Amount(start, end - len(rest) - 1, self.value(hour)),
                Amount(end - len(rest), end, self.value(rest)),
            ]
        return []

    def _compound(self, head: Amount) -> list[Amount]:
        """A number that goes on after a measure word, or is the lower half of a fraction."""
        text, start, end, value = self.text, head.start, head.end, head.value
        if value is None:
            return []
        if found := _OUT_OF.match(text, end):
            count = self.value(found[2])
            if count is None or value == 0:
                return [Amount(start, found.end(), None)]
            count = -count if found[1] else count
            # 百分之十五 is 15 or 0.15, as 15% is.
            counts = [Amount(found.start(2), found.end(), count)] if value in (100, 1000, 10_000) else []
            return [Amount(start, found.end(), count / value, "share"), *counts]
        if found := _AND_HALF.match(text, end):
            return [Amount(start, found.end(), value + _HALF)]
        # 37度5 is a temperature, but 180度5分 is an oven's and its time.
        if value < 50 and (found := _TENTHS_OF_DEGREE.match(text, end)):
            return [Amount(start, found.end(), value + Fraction(found[1].translate(_DIGITS)) / 10)]
        return self._money(head, value)

    def _money(self, head: Amount, value: Fraction) -> list[Amount]:
        text, start, end = self.text, head.start, head.end
        if (found := _CHANGE.match(text, end)) and (
            found[1] or (value < 10 and not text.startswith(("角形", "毛衣", "毛巾"), end))
        ):
            tenths, cents = (Fraction((each or "0").translate(_DIGITS)) for each in found.groups())
            end = found.end()
            if found.end(2) == end and MEASURE.match(text, end) and not text.startswith(("左右", "以", "多"), end):
                # The 一 of 八毛一个 counts eggs, not cents.
                cents, end = Fraction(0), end - 1
            return [Amount(start, end, (value + tenths / 10 if found[1] else value / 10) + cents / 100)]
        if (found := _SHORT_CHANGE.match(text, end)) is None:
            return []
        digits, end = found[1], found.end()
        # 五块一斤 is five a pound, and 三块五一斤 is 3.5 a pound.
        if not found[2] and MEASURE.match(text, end) and not text.startswith(("左右", "以", "多"), end):
            if len(digits) == 1 or not digits.endswith("一"):
                return []
            digits, end = digits[:-1], end - 1
        decimals = digits.translate(_DIGITS)
        value += Fraction(f"0.{decimals.zfill(2) if found[2] else decimals}")
        return [Amount(start, end, value, unit=units_in("meter")[0] if found[0][0] == "米" else None)]

    def value(self, run: str) -> Fraction | None:
        if len(run) > _MAX_RUN:
            return None
        plain = re.sub("[多余来个, ]", "", run).replace("廿", "二十").replace("卅", "三十")
        return _sum(plain.translate(_DIGITS).replace("点", "."), elides=self._is_chinese)


def _sum(run: str, *, elides: bool) -> Fraction | None:
    """Splits at the largest unit: what is before it multiplies it, and what is after it is added."""
    name = next((name for name in UNITS if name in run), None)
    if name is None:
        return Fraction(run) if _PLAIN.fullmatch(run) else None
    before, _, after = run.partition(name)
    if name in after:
        return None
    unit, times = UNITS[name], _sum(before or "1", elides=elides)
    if elides and len(after) == 1 and after.isdecimal():
        # Spoken Chinese leaves the last unit unsaid: 两千五 is 2,500. In Japanese, 二千五 is 2,005.
        rest = Fraction(int(after) * unit // 10)
    else:
        after = after.lstrip("0")
        rest = _sum(f"0{after}" if not after or after[0] == "." else after, elides=elides)
    # Two digits before a small unit are two numbers, as in 五三十.
    if times is None or rest is None or rest >= unit or (unit < 1000 and times >= 10):
        return None
    return times * unit + rest
