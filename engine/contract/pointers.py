"""JSON Pointers (RFC 6901): how errors, sources and deltas name a place."""

Place = tuple[str | int, ...]
"""A field, then the steps into its value."""


def pointer(*steps: str | int) -> str:
    """`pointer("a/b", 0)` is `/a~1b/0`."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def pointer_steps(text: str) -> list[str]:
    """The steps of a pointer; none for the empty one."""
    return [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]
