"""A field that the user has spoken of, but that has no settled value yet."""

from pydantic import JsonValue

from .wire import Omittable, WireModel


class Draft(WireModel):
    field: str
    status: str
    question: str
    before: Omittable[JsonValue] = None
    proposed: Omittable[JsonValue] = None
