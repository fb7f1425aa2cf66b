"""Where something was said."""

from typing import Literal

from .wire import Omittable, WireModel

SourceRoot = Literal["input", "context", "baseline", "schema", "extensionSchema", "semantics", "referenceTime"]


class SourceRef(WireModel):
    """A place in the request. `quote` is an exact substring of it, given only where the place holds a string."""

    root: SourceRoot
    pointer: str
    quote: Omittable[str] = None
