"""What the user requires, forbids or prefers, and how far that reaches.

The engine writes no expression and no target scope. It carries those of a baseline from the Node package.
"""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, cast

from pydantic import Discriminator, JsonValue, Tag

from .sources import SourceRef
from .wire import Items, JsonObject, Omittable, WireModel

ConstraintKind = Literal["requirement", "prohibition", "precondition", "preference"]


def _tag_of(value: Any) -> str:
    """Tags are written `<type x>`, so that an error's place can tell them from keys."""
    kind = cast(dict[str, Any], value).get("type") if isinstance(value, dict) else getattr(value, "type", None)
    return f"<type {'intent' if kind == 'phase' else 'all' if kind == 'any' else kind}>"


_BY_TYPE = Discriminator(_tag_of)


class GlobalScope(WireModel):
    type: Literal["global"]


class GoalScope(WireModel):
    """The whole of a goal (`intent`), or only its present `phase`."""

    type: Literal["intent", "phase"]
    intent_id: str


class TargetScope(WireModel):
    type: Literal["target"]
    intent_id: str
    reference_id: str


Scope = Annotated[
    Annotated[GlobalScope, Tag("<type global>")]
    | Annotated[GoalScope, Tag("<type intent>")]
    | Annotated[TargetScope, Tag("<type target>")],
    _BY_TYPE,
]


class LiteralOperand(WireModel):
    type: Literal["literal"]
    value: JsonValue


class InputOperand(WireModel):
    type: Literal["input"]
    intent_id: str
    path: str


class SourceOperand(WireModel):
    type: Literal["source"]
    ref: SourceRef


Operand = Annotated[
    Annotated[LiteralOperand, Tag("<type literal>")]
    | Annotated[InputOperand, Tag("<type input>")]
    | Annotated[SourceOperand, Tag("<type source>")],
    _BY_TYPE,
]


class Comparison(WireModel):
    type: Literal["comparison"]
    left: Operand
    operator: Literal["eq", "neq", "gt", "gte", "lt", "lte"]
    right: Operand


class Junction(WireModel):
    type: Literal["all", "any"]
    items: Items["Expression"]


class Negation(WireModel):
    type: Literal["not"]
    item: "Expression"


Expression = Annotated[
    Annotated[Comparison, Tag("<type comparison>")]
    | Annotated[Junction, Tag("<type all>")]
    | Annotated[Negation, Tag("<type not>")],
    _BY_TYPE,
]


class Forbids(WireModel):
    """The model's reading of what a prohibition rules out. It can only restrict."""

    action: Omittable[str] = None
    values: Omittable[JsonObject] = None
    paths: Omittable[Items[str]] = None
    commands: Omittable[Items[str]] = None


class Origin(WireModel):
    """The finished goal that a prohibition came with, so that "don't cancel it" still says which order."""

    intent_id: str
    goal: str
    values: Omittable[JsonObject] = None
    phase: Omittable[bool] = None
    """True if the prohibition was a "not yet"."""


class Constraint(WireModel):
    id: str
    kind: ConstraintKind
    text: str
    scope: Scope
    expression: Omittable[Expression] = None
    forbids: Omittable[Forbids] = None
    origin: Omittable[Origin] = None
    suspended: Omittable[bool] = None
    """True for a prohibition that the user has set aside for one time. It holds again from the next message."""

    @property
    def not_yet(self) -> bool:
        """Whether it holds only until the user says to go on."""
        return self.scope.type == "phase" or bool(self.origin and self.origin.phase)


def wording_of(text: str) -> str:
    """A constraint's text without what does not tell two apart: letter case, spacing and the closing stop."""
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(".!。！")


def goals_read_by(expression: Expression | None) -> Iterator[str]:
    """The ids of the goals whose inputs an expression reads."""
    if isinstance(expression, Comparison):
        yield from (side.intent_id for side in (expression.left, expression.right) if isinstance(side, InputOperand))
    elif isinstance(expression, Junction):
        for item in expression.items:
            yield from goals_read_by(item)
    elif isinstance(expression, Negation):
        yield from goals_read_by(expression.item)
