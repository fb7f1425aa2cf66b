"""What a candidate says of one field of one owner, after its entries have been held against their quotes."""

from dataclasses import dataclass

from pydantic import JsonValue

from .candidate import ValueState
from .sources import SourceRef


@dataclass(frozen=True, slots=True)
class Proposal:
    field: str
    state: ValueState | None
    """What is said of the whole field in place of a value. None when `value` is proposed."""
    value: JsonValue
    """The field's whole new value, with any part edits applied."""
    supported: bool
    """Whether the quotes support every scalar that the candidate wrote."""
    only_appends: bool
    """Whether every entry appends to a list, which then stays as it was if the proposal is not accepted."""
    this_turn: bool
    """False when the proposal only corrects history."""
    sources: tuple[SourceRef, ...]
    raw_text: str | None
    """The quoted words, in the source's own characters."""
    note: str | None
