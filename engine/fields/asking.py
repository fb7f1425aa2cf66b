"""The questions about fields, in English and Chinese. Each must be fit to put before a customer as it is.

So a question holds no field's name, no JSON and no term of JSON Schema, and never the value of a secret field.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from weakref import WeakKeyDictionary

from pydantic import JsonValue

from ..contract.plain import clipped
from ..contract.sources import Place, pointer_steps
from ..contract.wire import JsonObject
from ..schema.business import BusinessSchema
from ..values.exact import members_of, types_of
from ..values.units import SYMBOLS
from .judge import Objection
from .labels import Label, choices_in, label_of, yes_or_no
from .parts import leaves, members, parts_at
from .wording import plain

_MOST_LISTED = 8
_MOST_ASKED = 3
_LONGEST_OFFER = 300

_PHRASES = {
    "ask": ("What {be} the {label}?", "请问{label}是什么？"),
    "ask number": ("What is the {label}?", "请问{label}是多少？"),
    "ask time": ("What is the {label}?", "请问{label}是什么时候？"),
    "ask date": ("What is the {label}?", "请问{label}是哪一天？"),
    "ask place": ("What is the {label}?", "请问{label}是哪里？"),
    "ask count": ("How many {counted}?", "请问{label}是多少？"),
    "ask quantity": ("What {label} would you like?", "请问{label}是多少？"),
    "ask several": ("What are the {labels}?", "请问{labels}分别是什么？"),
    "ask instead": ("What would you like instead?", "请问您想改成什么？"),
    "ask instead number": ("What would you like instead?", "请问您想改成多少？"),
    "ask to check": ("Could you check it?", "请您再核对一下好吗？"),
    "ask unit": ("What is the {label}, in {unit}?", "请问{label}是多少{unit}？"),
    "ask choice": ("Which {label} would you like: {choices}?", "请问{label}选哪一个：{choices}？"),
    "ask fact": ("What is the {label}: {choices}?", "请问{label}是{choices}？"),
    "ask person": ("Who {be} the {label}?", "请问{label}是谁？"),
    "ask whether": ("{Label}: yes or no?", "请问是否{label}？"),
    "ask being": ("Are you {label}?", "请问您是否为{label}？"),
    "ask having": ("Do you have {label}?", "请问是否有{label}？"),
    "ask needing": ("Do you need {label}?", "请问是否需要{label}？"),
    "ask wanting": ("Would you like {label}?", "请问是否需要{label}？"),
    "ask doing": ("Do you {label}?", "请问您是否{label}？"),
    "ask asking": ("Should I {label}?", "请问是否{label}？"),
    "ask any": ("Could you give me the {labels}?", "方便提供一下{labels}吗？"),
    "ask one": (
        "I can take one {label} at a time. Which shall I take first: {choices}?",
        "抱歉，一次只能处理一个{label}。请问先处理{choices}？",
    ),
    "ask secret": ("Could you enter the {label} again?", "请您再输入一次{label}，好吗？"),
    "ask first": (
        "Whether {label} can be {value} depends on more. {ask}",
        "{label}能否为{value}，还需要确认一下。{ask}",
    ),
    "confirm": ("Just to confirm, should the {label} be {value}?", "跟您确认一下，{label}是{value}吗？"),
    "confirm item": ("Should I add {value} to the {label}?", "请问要在{label}中加上{value}吗？"),
    "refuse": ("Sorry, the {label} cannot be {value}.", "抱歉，{label}不能是{value}。"),
    "refuse beside": ("Sorry, {given} the {label} cannot be {value}.", "抱歉，{given}{label}不能是{value}。"),
    "refuse form": ("Sorry, {value} is not a valid {label}.", "抱歉，{value}不是有效的{label}。"),
    "refuse answer": ("Sorry, I cannot go on with that answer.", "抱歉，这样就无法继续办理了。"),
    "refuse unnamed": ("Sorry, that does not work for the {label}.", "抱歉，您提供的{label}无法使用。"),
    "refuse by rule": ("Sorry, the {label} {rule}.", "抱歉，{label}{rule}。"),
    "refuse by rule beside": ("Sorry, {given} the {label} {rule}.", "抱歉，{given}{label}{rule}。"),
    "given": ("with this {labels},", "按目前的{labels}，"),
    "given a case": ("in this case", "这种情况下"),
    "refuse by class": ("{Message}.", "{message}。"),
    "no longer": ("The {label} can no longer be {value}.", "之前的{label}（{value}）已不再适用。"),
    "of item": ("{label} for {item}", "{item}的{label}"),
    "of quantity": ("{label} of {item}", "{item}的{label}"),
    "item": ("item {number}", "第{number}项"),
    "figure": ("{label} {value}", "{label}{value}"),
    "with figures": ("{text} ({figures})", "{text}（{figures}）"),
    "true": ("yes", "是"),
    "false": ("no", "否"),
    "nothing": ("none", "空"),
    "that": ("that", "这个值"),
    "comma": (", ", "、"),
    "and": (" and ", "和"),
    "or": (" or ", "或"),
    "or else": (" or ", "还是"),
    "space": (" ", ""),
}
# What follows "Sorry, the discount ", by keyword.
_RULES = {
    "minimum": ("must be at least {}", "不能小于{}"),
    "maximum": ("can be at most {}", "不能超过{}"),
    "exclusiveMinimum": ("must be more than {}", "必须大于{}"),
    "exclusiveMaximum": ("must be less than {}", "必须小于{}"),
    "multipleOf": ("must be a multiple of {}", "必须是{}的整数倍"),
    "minLength": ("must have at least {} characters", "至少需要{}个字符"),
    "maxLength": ("can have at most {} characters", "最多只能有{}个字符"),
    "minLength of digits": ("must have at least {} digits", "至少应为{}位数字"),
    "maxLength of digits": ("can have at most {} digits", "最多为{}位数字"),
    "minItems": ("must number at least {}", "至少需要{}项"),
    "maxItems": ("can number at most {}", "最多只能有{}项"),
    "uniqueItems": ("must all be different", "不能有重复项"),
    "future": ("must be in the future", "必须晚于现在"),
    "past": ("must be in the past", "必须早于现在"),
    "decimalPlaces": ("can have at most {} decimal places", "最多只能有{}位小数"),
    "integer": ("must be a whole number", "必须是整数"),
}
_MISTYPED = ("pattern", "format", "type", "minLength", "maxLength")
_CHINESE_UNITS = {
    **{"millisecond": "毫秒", "second": "秒", "minute": "分钟", "hour": "小时", "day": "天", "week": "周"},
    **{"month": "个月", "year": "年", "millimeter": "毫米", "centimeter": "厘米", "meter": "米", "kilometer": "公里"},
    **{"inch": "英寸", "foot": "英尺", "yard": "码", "mile": "英里", "milligram": "毫克", "gram": "克"},
    **{"kilogram": "公斤", "tonne": "吨", "ounce": "盎司", "pound": "磅", "cent": "分"},
}
_CHINESE_ENDINGS = {
    "ask number": ("号", "号码", "电话", "邮编", "数", "额"),
    "ask date": ("日期",),
    "ask time": ("时间",),
    "ask place": ("地", "地址", "地点", "城市"),
}
# strftime would follow the process's locale, and not the question's language.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(r"(?:(\d{4}-\d\d-\d\d)T)?(\d\d:\d\d):00(?:Z|[+-]\d\d:\d\d)?")


@dataclass(frozen=True, slots=True)
class _Subject:
    """What the schema says about one place, as far as a question needs it."""

    label: Label
    phrase: str
    choices: Sequence[JsonValue]
    unit: str
    own_question: str | None
    is_boolean: bool


# A field can have thousands of branches and be asked for in every goal, so each is read once.
_FIELDS = WeakKeyDictionary[BusinessSchema, dict[tuple[str, bool], _Subject]]()


@dataclass(frozen=True, slots=True)
class Asking:
    schema: BusinessSchema
    chinese: bool

    def ask_for(self, field: str) -> str:
        return self._ask((field,), None)

    def ask_for_any(self, fields: Sequence[str]) -> str:
        if len(fields) == 1:
            return self.ask_for(fields[0])
        return self._say("ask any", labels=self._listed([self._subject((each,)).label.text for each in fields], "or"))

    def choices(self, field: str) -> list[str]:
        """The values that a field with few of them can take. A draft's field may have left the schema."""
        return [plain(each) for each in self._subject((field,)).choices] if field in self.schema.own else []

    def ask_about(self, field: str, value: JsonValue, objection: Objection, unconfirmed: Sequence[str] = ()) -> str:
        """The question that gets past an objection to a proposed value."""
        label = self._subject((field,)).label.text
        if objection.kind == "list" and isinstance(value, list) and len(value) > 1 and field not in self.schema.secret:
            return self._say("ask one", label=label, choices=self._listed([*map(self._shown, value)], "or else"))
        if objection.kind == "unsupported":
            return self._joined(self._confirm(field, value, unconfirmed), self._ask_missing(field, value, objection))
        if objection.kind == "incomplete":
            return self._ask_missing(field, value, objection)
        if objection.kind != "illegal" and objection.awaited:
            asks = self._joined(*map(self.ask_for, objection.awaited[:_MOST_ASKED]))
            shown = self._say("that") if field in self.schema.secret else self._shown(value)
            return self._say("ask first", label=label, value=shown, ask=asks)
        return self._ask_again(field, value, objection)

    def ask_anew(self, field: str, value: JsonValue, objection: Objection) -> str:
        """The question about a stored value that no longer holds."""
        is_plain = objection.kind == "illegal" and not members(value) and field not in self.schema.secret
        if not is_plain or objection.breach(value).keyword in (*_RULES, "validator"):
            return self.ask_about(field, value, objection)
        label = self._subject((field,)).label.text
        return self._joined(self._say("no longer", label=label, value=self._shown(value)), self.ask_for(field))

    def ask_again(self, field: str) -> str:
        """The question about a value that the model finds to break the field's description."""
        return self._joined(self._say("refuse unnamed", label=self._subject((field,)).label.text), self.ask_for(field))

    def _ask(self, place: Place, value: JsonValue) -> str:
        subject = self._subject(place)
        return subject.own_question or self._say(
            "ask"
            if subject.phrase == "ask count" and self._item(place, value) and not self.chinese
            else subject.phrase,
            label=self._label(place, value),
            be="are" if subject.label.is_plural else "is",
            counted=subject.label.counted or "",
            unit=subject.unit,
            choices=self._listed(choices_in([*map(plain, subject.choices)], chinese=self.chinese), "or else"),
        )

    def _ask_missing(self, field: str, value: JsonValue, objection: Objection) -> str:
        places = [(field, *steps) for steps in objection.missing[:_MOST_LISTED]]
        subjects = [self._subject(place) for place in places]
        if len(places) < 2 or any(each.own_question or each.choices for each in subjects):
            return self._joined(*(self._ask(place, value) for place in places))
        return self._say("ask several", labels=self._listed([self._label(place, value) for place in places], "and"))

    def _confirm(self, field: str, value: JsonValue, unconfirmed: Sequence[str]) -> str:
        """Every part that a yes would adopt is shown."""
        if field in self.schema.secret:
            return self._say("ask secret", label=self._subject((field,)).label.text)
        pointers = unconfirmed if 0 < len(unconfirmed) <= _MOST_ASKED else [""]
        return self._joined(*(self._confirm_part((field, *_steps_to(each, value)), value) for each in pointers))

    def _confirm_part(self, place: Place, value: JsonValue) -> str:
        [part] = parts_at([value], place[1:])
        shown, subject = clipped(self._spoken(part), _LONGEST_OFFER), self._subject(place)
        if isinstance(place[-1], int):
            return self._say("confirm item", label=self._label(place, value), value=shown)
        if isinstance(part, bool):
            return self._ask(place, value)
        return self._say("confirm", label=self._label(place, value), value=self._joined(shown, subject.unit))

    def _ask_again(self, field: str, value: JsonValue, objection: Objection) -> str:
        """Say what is wrong, then ask: for a choice or by the field's own question if it has one, else briefly."""
        breach = objection.breach(value)
        place = (field, *breach.steps)
        label, subject = self._label(place, value), self._subject(_named_part(place))
        given = self._cause(objection)
        beside = " beside" * bool(given)
        keyword = "integer" if isinstance(breach.part, float) and breach.operand == ["integer"] else breach.keyword
        is_number = isinstance(breach.part, int | float)
        brief = "ask to check" if keyword in _MISTYPED else "ask instead number" if is_number else "ask instead"
        if isinstance(breach.part, bool) and keyword != "validator":
            why, brief = self._say("refuse answer"), None
        elif keyword == "validator":
            why, brief = self._say("refuse by class", message=breach.operand.rstrip(".。!！")), None
        elif keyword in _RULES:
            is_digits = isinstance(breach.part, str) and breach.part.isdecimal()
            wordings = (is_digits and _RULES.get(f"{keyword} of digits")) or _RULES[keyword]
            unit = subject.unit if keyword.lower().endswith(("minimum", "maximum")) else ""
            rule = wordings[self.chinese].format(self._joined(self._spoken(breach.operand), unit))
            why = self._say(f"refuse by rule{beside}", label=label, rule=rule, given=given)
        elif field in self.schema.secret or members(breach.part) or objection.kind != "illegal":
            why, brief = self._say("refuse unnamed", label=label), None
        else:
            phrase = "refuse form" if keyword in _MISTYPED and not beside else f"refuse{beside}"
            [shown] = choices_in([self._shown(breach.part)], chinese=self.chinese) if keyword == "enum" else [None]
            why = self._say(phrase, label=label, value=shown or self._shown(breach.part), given=given)
        if brief is None or subject.own_question or subject.choices:
            return self._joined(why, self._ask(_named_part(place), value))
        return self._joined(why, self._say(brief))

    def _cause(self, objection: Objection) -> str:
        """The other fields that make a rule bite, if any do. A Boolean's label is no noun, so it is not named."""
        others = [
            self._subject((field,)) for field in dict.fromkeys(f for each in objection.grounds for f in each.beside)
        ]
        if not others:
            return ""
        if any(each.is_boolean or each.label.is_plural for each in others):
            return self._say("given a case")
        return self._say("given", labels=self._listed([each.label.text for each in others], "and"))

    def _label(self, place: Place, value: JsonValue) -> str:
        """What to call a place in a field's `value`. An item goes by its list's name."""
        place = _named_part(place)
        label, item = self._subject(place).label.text, self._item(place, value)
        return self._say("of quantity" if label == "quantity" else "of item", label=label, item=item) if item else label

    def _item(self, place: Place, value: JsonValue) -> str | None:
        """What to call the list's item that a place lies in: its first other string, which is most often its name."""
        depth = max((index for index, step in enumerate(place) if isinstance(step, int)), default=None)
        if depth is None:
            return None
        items = [] if place[0] in self.schema.secret else parts_at([value], place[1 : depth + 1])
        names = (
            leaf for item in items for at, leaf in leaves(item) if isinstance(leaf, str) and at != place[depth + 1 :]
        )
        return clipped(next(names, "")) or self._say("item", number=str(int(place[depth]) + 1))

    def _subject(self, place: Place) -> _Subject:
        field, *steps = place
        if steps:
            return self._read(place)
        known, key = _FIELDS.setdefault(self.schema, {}), (str(field), self.chinese)
        return known.get(key) or known.setdefault(key, self._read(place))

    def _read(self, place: Place) -> _Subject:
        rules = self.schema.subschemas(place)
        label = label_of(str(_named_part(place)[-1]), rules, chinese=self.chinese)
        own = next((text for rule in rules if isinstance(text := rule.get("x-question"), str) and text.strip()), None)
        listed = (
            self.schema.outline(str(place[0])).listed if len(place) == 1 else [m for r in rules for m in members_of(r)]
        )
        choices = list({plain(each): each for each in listed if each is not None and not members(each)}.values())
        choices = choices if 1 < len(choices) <= _MOST_LISTED else []
        units = (*(rule.get("x-unit") for rule in rules), label.unit)
        unit = next((self._unit(name) for name in units if isinstance(name, str)), "")
        types, formats = types_of(rules), [rule.get("format") for rule in rules]
        fitting = {
            "ask count": bool(label.counted),
            "ask fact": bool(choices) and label.is_fact,
            "ask choice": bool(choices),
            "ask unit": bool(unit),
            "ask quantity": label.text == "quantity",
            "ask date": "date" in formats,
            "ask time": "time" in formats or "date-time" in formats,
            "ask number": not types.isdisjoint(("integer", "number")),
            "ask person": label.is_person,
        }
        by_ending = (phrase for phrase, endings in _CHINESE_ENDINGS.items() if label.text.endswith(endings))
        phrase = next((phrase for phrase, fits in fitting.items() if fits), None) or next(by_ending, "ask")
        own = own or (label.text[:1].upper() + label.text[1:] if label.text.endswith(("?", "？")) else None)
        if "boolean" in types:
            kind, about = yes_or_no(str(_named_part(place)[-1]), rules, chinese=self.chinese)
            label, phrase = Label(about), f"ask {kind}"
        return _Subject(label, phrase, choices, "" if label.counted else unit, own, "boolean" in types)

    def _unit(self, name: str) -> str:
        name = SYMBOLS.get(name, name)
        if self.chinese:
            return _CHINESE_UNITS.get(name.replace("metre", "meter").removesuffix("s"), name)
        return {"foot": "feet", "feet": "feet", "inch": "inches"}.get(name) or name.removesuffix("s") + "s"

    def _shown(self, value: JsonValue) -> str:
        return clipped(self._spoken(value))

    def _spoken(self, value: JsonValue) -> str:
        """A value for a reader who knows no JSON: its parts in their order, without their keys."""
        if isinstance(value, bool):
            return self._say(str(value).lower())
        if value in (None, "", [], {}):
            return self._say("nothing")
        if isinstance(value, list):
            return self._listed([*map(self._spoken, value)], "and", len(value))
        if isinstance(value, dict):
            return self._spoken_object(value)
        if isinstance(value, str) and (moment := _MOMENT.fullmatch(value)):
            return self._joined(self._day(moment[1] or ""), moment[2])
        if isinstance(value, str) and _DAY.fullmatch(value):
            return self._day(value)
        return plain(int(value) if isinstance(value, float) and value.is_integer() else value)

    def _day(self, text: str) -> str:
        """A date with its weekday, by which a person notices a wrong one."""
        try:
            day = date.fromisoformat(text)
        except ValueError:
            return text
        if self.chinese:
            return f"{day.year}年{day.month}月{day.day}日（周{'一二三四五六日'[day.weekday()]}）"
        return f"{_WEEKDAYS[day.weekday()]}, {day.day} {_MONTHS[day.month - 1]} {day.year}"

    def _spoken_object(self, value: JsonObject) -> str:
        """A number or a Boolean means nothing without its key, so those follow in brackets: "cup (quantity 2)"."""
        given = {key: part for key, part in value.items() if part not in (None, "")}
        texts = [self._spoken(part) for part in given.values() if isinstance(part, str | list | dict)]
        figures = self._say("comma").join(
            self._say("figure", label=label_of(key, [], chinese=self.chinese).text, value=self._spoken(part))
            for key, part in given.items()
            if not isinstance(part, str | list | dict)
        )
        text = (" " if self.chinese else ", ").join(texts)
        return self._say("with figures", text=text, figures=figures) if text and figures else text or figures

    def _listed(self, texts: list[str], last: str, most: int = _MOST_LISTED) -> str:
        *others, final = [*texts[:most], *["…"] * (len(texts) > most)] or [""]
        return self._say(last).join([self._say("comma").join(others), final]) if others else final

    def _joined(self, *sentences: str) -> str:
        return self._say("space").join(dict.fromkeys(filter(None, sentences)))

    def _say(self, phrase: str, **parts: str) -> str:
        parts |= {key.title(): text[:1].upper() + text[1:] for key, text in parts.items()}
        return _PHRASES[phrase][self.chinese].format(**parts)


def _named_part(place: Place) -> Place:
    """The nearest place that has a name, which an item of a list has not."""
    while isinstance(place[-1], int):
        place = place[:-1]
    return place


def _steps_to(text: str, value: JsonValue) -> Place:
    """A JSON Pointer as steps into `value`, as far as it leads anywhere."""
    steps: Place = ()
    for written in pointer_steps(text):
        step = next((step for step, _ in members(value) if str(step) == written), None)
        if step is None:
            break
        steps, [value] = (*steps, step), parts_at([value], (step,))
    return steps
