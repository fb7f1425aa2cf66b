"""What to call a field in a question. A customer should read "order ID" or 订单号, never `orderId`.

A `title` that the schema's author wrote is used as it is. Otherwise the name is split into words, and for Chinese
those are looked up in the glossary.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..contract.wire import JsonObject
from ..values.exact import types_of
from .glossary import in_chinese

HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")
_ACRONYM = re.compile("id|url|vip|sku|vat|iban|pin|zip|cvv|cvc|api|ip|sms|isbn|vin|ssn|pdf|gst|po|pnr|cc|bcc|eta|bic")
_EXPANDED = {
    "qty": "quantity",
    "amt": "amount",
    "addr": "address",
    "dob": "date of birth",
    "desc": "description",
    "dest": "destination",
    "tel": "phone",
    "pax": "passengers",
    "msg": "message",
    "num": "number",
    "datetime": "date and time",
    "acct": "account",
    "txn": "transaction",
    "ref": "reference",
    "appt": "appointment",
    "ids": "IDs",
    "firstname": "first name",
    "lastname": "last name",
    "zipcode": "ZIP code",
}
_WHOLE_NAMES = {
    "to": "destination",
    "from": "starting point",
    "when": "time",
    "at": "time",
    "where": "place",
    "who": "person",
    "why": "reason",
    "phone": "phone number",
    "mobile": "mobile number",
    "email": "email address",
    "zip": "ZIP code",
    "last 4": "last four digits",
    "card last 4": "last four digits of the card",
    "line 1": "street address",
    "address line 1": "street address",
    "reason code": "reason",
    "q": "query",
    "valid until": "expiry date",
    "valid from": "start date",
    "deliver by": "delivery deadline",
    "assigned to": "assignee",
    "bill to": "billing address",
    "ship to": "shipping address",
    "ship from": "sender's address",
    "from account": "source account",
    "from currency": "source currency",
    "to currency": "target currency",
    "from time": "start time",
    "to time": "end time",
    "from date": "start date",
    "to date": "end date",
    "check in": "check-in date",
    "checkin": "check-in date",
    "check out": "check-out date",
    "checkout": "check-out date",
}
_ENDS = {"from": "origin", "to": "destination"}
_MAIL_NAMES = {"to": "recipient", "from": "sender"}
_NOT_PLURAL = ("ss", "us", "is", "ics", "alias", "gas", "news", "series", "species", "sms")
_PLURALS = ("people", "children", "men", "women", "feet")
_COUNT = re.compile(r"(?:number of|number|no of|n|count of) (.+)|(.+) count")
_PEOPLE = re.compile(
    r"(?:.+ )?(?:assignee|attendee|author|customer|doctor|driver|guest|holder|member|owner|passenger|patient|payee|"
    r"person|recipient|resident|sender|smoker|student|travell?er|user)s?|.*(?:人|者|乘客|客户|医生)"
)
# What a person has or is, so that a question must not offer it as a wish.
_FACTS = re.compile(
    r"reason|gender|blood|status|nationality|country|state|relationship|condition|severity|account type|"
    r"原因|性别|血型|状态|状况|国"
)
_UNCOUNTED = re.compile(r"(?:insurance|baggage|luggage|parking|breakfast|delivery|assistance|help|access|wrap|ing)$")
_WANTED = re.compile(r"gift wrap|insurance|breakfast|parking|delivery|subtitles|invoice|receipt")
_IN_CODE = re.compile(r"[A-Za-z]+(?:_[A-Za-z]+)+|[A-Z]{5,}")
_VERBS = ("add", "allow", "apply", "enable", "include", "keep", "print", "save", "send", "use")
_UNIT_ENDINGS = {
    "kg": "kg",
    "km": "km",
    "cm": "cm",
    "lbs": "lb",
    "min": "minute",
    "mins": "minute",
    "cents": "cent",
    **{f"{each}s": each for each in ("second", "minute", "hour", "day")},
}


@dataclass(frozen=True, slots=True)
class Label:
    text: str
    is_plural: bool = False
    counted: str | None = None
    """For a number of things, what they are: "passengers"."""
    unit: str | None = None
    """The unit that the name ends in: `weight_kg`."""

    @property
    def is_person(self) -> bool:
        return not self.counted and _PEOPLE.fullmatch(self.text) is not None

    @property
    def is_fact(self) -> bool:
        return _FACTS.search(self.text) is not None


def label_of(name: str, rules: Sequence[JsonObject], *, chinese: bool) -> Label:
    """`rules` are the subschemas that apply to the field or key called `name`."""
    title = _title(name, rules, chinese=chinese)
    text = _in_sentence(title) if title else _spoken(name, rules)
    is_count = not types_of([*rules]).isdisjoint(("integer", "number"))
    measured, _, ending = text.rpartition(" ")
    if is_count and not title and ending in _UNIT_ENDINGS and measured and not _COUNT.fullmatch(text):
        measured = measured.removesuffix(" in")
        return Label((chinese and in_chinese(measured)) or measured, unit=_UNIT_ENDINGS[ending])
    if match := _COUNT.fullmatch(text) if is_count else None:
        counted = match[1] or match[2]
        counted = counted if _is_plural(counted) else f"{counted}s"
    else:
        counted = text if is_count and _is_plural(text) else None
    if chinese:
        translated = in_chinese(counted or text)
        return Label(f"{translated}数" if counted and translated else translated or text)
    return Label(f"number of {counted}", counted=counted) if counted else Label(text, _is_plural(text))


def yes_or_no(name: str, rules: Sequence[JsonObject], *, chinese: bool) -> tuple[str, str]:
    """How to ask for a Boolean, and about what: `hasInsurance` is something to have, `giftWrap` something to want."""
    first, *_, last = (word.lower() for word in (_WORDS.findall(name) or [name]) * 2)
    text = label_of(name, rules, chinese=False).text if not chinese or name.isascii() else name
    if _title(name, rules, chinese=chinese) or HAN.search(text):
        return "whether", label_of(name, rules, chinese=chinese).text.removeprefix("是否")
    if last in ("included", "required", "needed") and first not in ("is", last):
        first, text = "wants", text.removesuffix(f" {last}")
    translated = in_chinese(text) if chinese else None
    if first == "is":
        return (
            ("being", translated or _with_article(text)) if _PEOPLE.fullmatch(text) else ("whether", translated or text)
        )
    if first in ("accept", "agree"):
        return "doing", translated or re.sub(r"^(accept|agree to) ", r"\1 the ", text)
    if first in _VERBS and " " in text:
        return "asking", translated or f"{first} {_with_article(text.partition(' ')[2])}"
    kinds = {"has": "having", "needs": "needing", "wants": "wanting"}
    kind = kinds.get(first) or ("wanting" if translated or _WANTED.fullmatch(text) else "whether")
    return kind, translated or (text if chinese or kind == "whether" else _with_article(text))


def choices_in(members: Sequence[str], *, chinese: bool) -> list[str]:
    """An enum's members as a person would say them: `credit_card` is "credit card", and `STATUS_OPEN` "open"."""
    prefixes = {each.partition("_")[0] if "_" in each else "" for each in members}
    has_prefix = len(members) > 1 and len(prefixes) == 1 and all(each.isupper() and "_" in each for each in members)
    spoken = [each.partition("_")[2] if has_prefix else each for each in members]
    # Short words in capitals are codes, such as USD, and stay as they are.
    spoken = [each.replace("_", " ").lower() if _IN_CODE.fullmatch(each) or has_prefix else each for each in spoken]
    translated = [in_chinese(each) if each.islower() else each for each in spoken] if chinese else [None]
    return [each for each in translated if each] if all(translated) else spoken


def _with_article(noun: str) -> str:
    is_bare = _is_plural(noun) or _UNCOUNTED.search(noun)
    return noun if is_bare else f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def _title(name: str, rules: Sequence[JsonObject], *, chinese: bool) -> str | None:
    """Generators write the name itself as a title, and a Chinese title is no use in an English question."""
    title = next((text.strip() for rule in rules if isinstance(text := rule.get("title"), str) and text.strip()), None)
    is_generated = title in (name, name.title().replace("_", " "))
    return None if not title or is_generated or (HAN.search(title) and not chinese and name.isascii()) else title


def _in_sentence(title: str) -> str:
    """A title without its article, and without the capitals that only a heading has."""
    words = re.sub(r"(?i)^(the|your) ", "", title).rstrip(":：").split()
    is_heading = all(word[0].isupper() for word in words if len(word) > 3)
    return " ".join(
        word.lower() if word.istitle() and (index == 0 or is_heading) else word for index, word in enumerate(words)
    )


def _spoken(name: str, rules: Sequence[JsonObject]) -> str:
    words: list[str] = [word.lower() for word in _WORDS.findall(name)] or [name]
    if len(words) > 1 and words[0] in ("is", "has", "needs", "wants"):
        del words[0]
    if len(words) > 1 and words[-1] in ("at", "no"):
        words[-1] = {"at": "time", "no": "number"}[words[-1]]
    text = " ".join(word.upper() if _ACRONYM.fullmatch(word) else _EXPANDED.get(word, word) for word in words)
    if any(rule.get("format") == "email" for rule in rules):
        text = _MAIL_NAMES.get(text, text)
    if len(words) > 1 and text not in _WHOLE_NAMES and words[0] in _ENDS:
        return text.replace(words[0], _ENDS[words[0]], 1)
    return _WHOLE_NAMES.get(text.lower(), text)


def _is_plural(text: str) -> bool:
    head = re.split(" (?:of|to|for) ", text)[0].rpartition(" ")[2]
    return head in _PLURALS or (len(head) > 2 and head.endswith("s") and not head.endswith(_NOT_PLURAL))
