"""Where something was said."""

from typing import Literal, Self

from pydantic import PrivateAttr

from .wire import Omittable, WireModel

SourceRoot = Literal["input", "context", "baseline", "schema", "extensionSchema", "semantics", "referenceTime"]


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
