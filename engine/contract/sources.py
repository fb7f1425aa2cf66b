"""Naming a place: the JSON Pointers (RFC 6901) of errors and deltas, and where something was said."""

from typing import Literal, Self

from pydantic import PrivateAttr

from .wire import Omittable, WireModel

SourceRoot = Literal["input", "context", "baseline", "schema", "extensionSchema", "semantics", "referenceTime"]

Place = tuple[str | int, ...]
"""A field, then the steps into its value."""


def pointer(*steps: str | int) -> str:
    """`pointer("a/b", 0)` is `/a~1b/0`."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def pointer_steps(text: str) -> list[str]:
    """The steps of a pointer; none for the empty one."""
    return [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]


class SourceRef(WireModel):
    """A place in the request. `quote` is an exact substring of it, given only where the place holds a string."""

    root: SourceRoot
    pointer: str
    quote: Omittable[str] = None
    _start: int | None = PrivateAttr(default=None)

    @property
    def start(self) -> int | None:
        """Where the engine found `quote`, in code points. A trace records it; the wire and equality leave it out."""
        return self._start

    def found_at(self, start: int) -> Self:
        self._start = start
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SourceRef) and self._place == other._place

    def __hash__(self) -> int:
        return hash(self._place)

    @property
    def _place(self) -> tuple[str, str, str | None]:
        return self.root, self.pointer, self.quote
