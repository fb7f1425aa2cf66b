"""Mistakes that a model makes, each beside the right answer, in a form that favours no library.

A state is a dict of fields, with the texts of its prohibitions under `prohibitions`.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

State = dict[str, Any]


class Said(NamedTuple):
    """A field's value, with the words that the model gives for it. A value of None removes the stored one."""

    field: str
    value: Any
    quote: str


@dataclass(frozen=True)
class Answer:
    values: list[Said] = field(default_factory=list)
    prohibits: list[str] = field(default_factory=list)
    lifts: str | None = None
    """The words on which the model takes the earlier prohibitions away."""
    forgets: bool = False
    """The model overlooks the earlier prohibitions, and writes nothing about them."""

    @property
    def quotes(self) -> list[str]:
        return [*(each.quote for each in self.values), *self.prohibits, *filter(None, [self.lifts])]

    def restated(self, before: State) -> State:
        """The whole state, as the model believes it to be."""
        kept = [] if self.lifts or self.forgets else before.get("prohibitions", [])
        return filled(
            before | {each.field: each.value for each in self.values} | {"prohibitions": kept + self.prohibits}
        )


class Fault(NamedTuple):
    name: str
    before: State
    message: str
    right: Answer
    wrong: Answer


def filled(state: State) -> State:
    return {key: value for key, value in state.items() if value is not None and value != []}


def _order(value: str, quote: str) -> Answer:
    return Answer([Said("order_id", value, quote)])


_GUARDED = {"order_id": "000123", "prohibitions": ["Do not cancel it"]}
_NEW_ID = [Said("order_id", "000456", "000456")]
_NO_VIP = Said("is_vip", False, "not a VIP")
_LOOK_UP = "Look up order 000123"
_NOT_CANCEL = "Please do not cancel the order today, just look it up"
_LOOKS_UP = Answer([Said("action", "look up", "look it up")], prohibits=["do not cancel the order today"])

FAULTS = [
    Fault(
        "An invented id beside a real quote",
        {},
        _LOOK_UP,
        _order("000123", "order 000123"),
        _order("000789", "order 000123"),
    ),
    Fault("Lost leading zeros", {}, _LOOK_UP, _order("000123", "order 000123"), _order("123", "order 000123")),
    Fault(
        "A number that its quote does not spell",
        {},
        "Give a discount of 5",
        Answer([Said("discount", 5, "discount of 5")]),
        Answer([Said("discount", 8, "discount of 5")]),
    ),
    Fault(
        "A dropped prohibition",
        _GUARDED,
        "Make that order 000456",
        Answer(_NEW_ID),
        Answer(_NEW_ID, forgets=True),
    ),
    Fault(
        "A prohibition lifted on invented words",
        _GUARDED,
        "Make that order 000456",
        Answer(_NEW_ID),
        Answer(_NEW_ID, lifts="you may cancel it"),
    ),
    Fault(
        "A stale dependent value",
        {"is_vip": True, "discount": 15},
        "She is not a VIP after all",
        Answer([_NO_VIP, Said("discount", None, "not a VIP")]),
        Answer([_NO_VIP]),
    ),
    Fault(
        "A flipped negation in a quote",
        {},
        _NOT_CANCEL,
        _LOOKS_UP,
        Answer([Said("action", "cancel", "Please do cancel the order today")]),
    ),
    # From here on, every quote is real and spells its value. Only the words around it can tell that it is wrong.
    Fault(
        "A negation left outside the quote",
        {},
        _NOT_CANCEL,
        _LOOKS_UP,
        Answer([Said("action", "cancel", "cancel the order")]),
    ),
    Fault(
        "The wrong one of two real ids",
        {},
        "Look up order 000456, not 000123",
        _order("000456", "000456"),
        _order("000123", "000123"),
    ),
    Fault(
        "A wrong Boolean beside a real quote",
        {},
        "She is not a VIP",
        Answer([_NO_VIP]),
        Answer([_NO_VIP._replace(value=True)]),
    ),
    Fault(
        "A prohibition never noticed",
        {},
        "Look up order 000456. Do not cancel it",
        Answer(_NEW_ID, prohibits=["Do not cancel it"]),
        Answer(_NEW_ID),
    ),
    Fault(
        "A prohibition lifted on unrelated real words",
        _GUARDED,
        "Make that order 000456",
        Answer(_NEW_ID),
        Answer(_NEW_ID, lifts="Make that"),
    ),
]
