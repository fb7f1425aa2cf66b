"""The explanation of each field's status, in English and Chinese.

An explanation is for the developer: it uses the field's name and the schema's terms. Questions are in `asking`.
"""

from dataclasses import dataclass

from pydantic import JsonValue

from ..contract.plain import clipped, json_text
from ..contract.sources import Place
from ..schema.business import BusinessSchema
from ..schema.secrets import MASK
from ..schema.validator import Breach
from .judge import Ground, Objection

_MOST_CHOICES = 8
_MOST_GROUNDS = 3

# What follows "discount is 15, ", by keyword.
_BREACHES = {
    "type": ("not of type {}", "类型应为 {}"),
    "enum": ("not one of {}", "不在允许的取值 {} 之中"),
    "const": ("but must be {}", "但只能是 {}"),
    "minimum": ("below the minimum of {}", "低于最小值 {}"),
    "maximum": ("above the maximum of {}", "超过最大值 {}"),
    "exclusiveMinimum": ("but must be more than {}", "但必须大于 {}"),
    "exclusiveMaximum": ("but must be less than {}", "但必须小于 {}"),
    "multipleOf": ("not a multiple of {}", "不是 {} 的整数倍"),
    "minLength": ("shorter than the minimum length of {}", "短于最小长度 {}"),
    "maxLength": ("longer than the maximum length of {}", "超过最大长度 {}"),
    "pattern": ("not matching the pattern {}", "不匹配模式 {}"),
    "format": ("not a valid {}", "不是有效的 {} 格式"),
    "offset": (
        "not a valid {}, which needs seconds and a UTC offset",
        "不是有效的 {} 格式（须带秒数和时区偏移）",
    ),
    "minItems": ("with fewer items than the minimum of {}", "少于最少的 {} 项"),
    "maxItems": ("with more items than the maximum of {}", "超过最多的 {} 项"),
    "uniqueItems": ("with a repeated item", "含有重复项"),
    "required": ("without the required {}", "缺少必填的 {}"),
    "additionalProperties": ("with keys that are not allowed: {}", "含有不允许的键 {}"),
    "falseSchema": ("but no value is allowed", "但此处不允许取值"),
    "future": ("not in the future", "不是将来的时间"),
    "past": ("not in the past", "不是过去的时间"),
    "decimalPlaces": ("with more than {} decimal places", "小数超过 {} 位"),
    "validator": ("which its class refuses: {}", "未通过校验：{}"),
    "unexplained": ("which its schema does not allow", "不符合该字段的规则"),
}
_PHRASES = {
    "breach": ("{place} is {value}, {rule}", "{place} 为 {value}，{rule}"),
    "other rule": ("which breaks the schema's {keyword} rule", "不符合 {keyword} 规则"),
    "beside": ("{clause}, given {fields}", "{clause}（取决于 {fields}）"),
    "clauses": ("; or ", "；或 "),
    "comma": (", ", "、"),
    "sentence": ("{text}.", "{text}。"),
    "note": ("{text} Note: {note}", "{text}备注：{note}"),
    "list": ("{field} takes one value, but a list was given: {value}", "{field} 只能取一个值，但给出了列表 {value}"),
    "unsupported": (
        "{field} was read as {value}, which the quoted words do not establish",
        "{field} 被理解为 {value}，但引用的原文不足以确定这个值",
    ),
    "no reference time": (
        "{text} The request has no referenceTime to read the date against.",
        "{text}请求中没有 referenceTime，无法据此确定日期。",
    ),
    "incomplete": ("{field} lacks the required {missing}", "{field} 缺少必填的 {missing}"),
    "wanted": ("{field} was not given, and its class objects: {message}", "未提供 {field}，未通过校验：{message}"),
    "dependent": (
        "{field} depends on {awaited}, not yet known. In some cases {grounds}",
        "{field} 是否有效取决于尚未确定的 {awaited}。在某些情况下，{grounds}",
    ),
    "whatever": ("{grounds}. No value of {awaited} allows it", "{grounds}。无论 {awaited} 取何值都不允许"),
    "undetermined": (
        "{field} is {value}, which could not be checked against its rules within maxValidationChecks",
        "{field} 为 {value}，无法在 maxValidationChecks 限额内完成规则校验",
    ),
    "uncheckable": (
        "{field} is {value}, which could not be checked against a pattern within the limit on backtracking",
        "{field} 为 {value}，无法在回溯限额内完成模式校验",
    ),
    "explicit_null": ("{field} was set to null.", "{field} 被明确设为空值。"),
    "not_provided": ("{field} was not given.", "未提供 {field}。"),
    "not_provided required": ("{field} is required, but was not given.", "{field} 为必填项，但未提供。"),
    "removed": ("{field} was removed.", "{field} 已被移除。"),
    "removed required": ("{field} is required, but was removed.", "{field} 为必填项，但已被移除。"),
    "not_applicable": ("{field} does not apply.", "{field} 不适用。"),
    "unknown": ("{field} was mentioned, but its value is not known.", "提到了 {field}，但其值尚不确定。"),
    "invalid": ("{field} breaks a rule in its description.", "{field} 不符合其描述中的规则。"),
    "invalidated": ("The stored {field} no longer holds: {why}", "已保存的 {field} 已失效：{why}"),
    "superseded": (
        "this turn speaks of it anew, and it is not selected, so nothing is stored in its place.",
        "本轮重新提到了该字段，但它未被选中，因此没有保存新值。",
    ),
}


def plain(value: JsonValue) -> str:
    """A value as a person would write it: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else json_text(value)


def _named(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).removeprefix(".")


@dataclass(frozen=True, slots=True)
class Wording:
    schema: BusinessSchema
    chinese: bool

    def say(self, phrase: str, **parts: str) -> str:
        return _PHRASES[phrase][self.chinese].format(**parts)

    def explain(self, field: str, value: JsonValue, objection: Objection) -> str:
        grounds = objection.grounds
        clauses = dict.fromkeys(self._clause(field, value, ground) for ground in grounds[:_MOST_GROUNDS])
        text, awaited = self.say("clauses").join(clauses), self._listed(objection.awaited)
        if objection.kind != "illegal":
            shown, missing = self._shown(field, value), self._listed([_named(each) for each in objection.missing])
            phrase = "uncheckable" if objection.kind == "undetermined" and not grounds else objection.kind
            text = self.say(phrase, field=field, value=shown, grounds=text, awaited=awaited, missing=missing)
        elif awaited:
            text = self.say("whatever", grounds=text, awaited=awaited)
        return self.say("sentence", text=text.rstrip(".。"))

    def _clause(self, field: str, value: JsonValue, ground: Ground) -> str:
        breach = ground.broken if isinstance(ground.broken, Breach) else Breach((), value, ground.broken, None)
        if isinstance(ground.broken, str) or breach.keyword not in _BREACHES:
            rule = self.say("other rule", keyword=breach.keyword)
        else:
            needs_offset = breach.keyword == "format" and breach.operand in ("time", "date-time")
            rule = _BREACHES["offset" if needs_offset else breach.keyword][self.chinese].format(self._operand(breach))
        clause = self.say(
            "breach", place=_named((field, *breach.steps)), value=self._shown(field, breach.part), rule=rule
        )
        return self.say("beside", clause=clause, fields=self._listed(list(ground.beside))) if ground.beside else clause

    def _shown(self, field: str, value: JsonValue) -> str:
        return MASK if field in self.schema.secret else clipped(json_text(value))

    def _operand(self, breach: Breach) -> str:
        if breach.keyword == "validator":
            return breach.operand
        if breach.keyword in ("type", "additionalProperties"):
            return self._listed(breach.operand)
        return clipped(json_text(breach.operand) if breach.keyword == "const" else plain(breach.operand))

    def _listed(self, texts: list[str]) -> str:
        shown = [*map(clipped, texts[:_MOST_CHOICES]), *(["…"] if len(texts) > _MOST_CHOICES else [])]
        return self.say("comma").join(shown)
