"""Which object an id in a candidate means. The model only labels new objects (`new1`); real ids are the engine's."""

import re
from dataclasses import dataclass

from ..contract.errors import Violations
from ..contract.ids import NewId
from ..contract.result import ObjectKind
from .flat_state import FlatState

_LABEL = re.compile(r"new[0-9]+")
_PREFIXES: dict[ObjectKind, str] = {"intent": "i", "constraint": "c", "relation": "r"}
_NOUNS: dict[ObjectKind | None, str] = {
    "intent": "goal",
    "constraint": "constraint",
    "relation": "relation",
    None: "goal, constraint or relation",
}


@dataclass(frozen=True, slots=True)
class Named:
    kind: ObjectKind
    id: str


class Names:
    def __init__(self, before: FlatState, new_id: NewId, violations: Violations) -> None:
        self._before = before
        self._new_id = new_id
        self._violations = violations
        self._declared: dict[str, Named] = {}

    def declare(self, written: str | None, kind: ObjectKind, path: str) -> str | None:
        """The id of the object that the entry at `path` edits or creates. None, with a violation, if there is none."""
        if written is None:
            return self.fresh(kind)
        if written in self._declared:
            self._violations.add("DUPLICATE_ID", f"{path}/id", "Another entry has this id. Merge the two entries.")
            return None
        found = self._before.kind_of(written)
        if found != kind and (found or not _LABEL.fullmatch(written)):
            hint = f"Use the id of a {_NOUNS[kind]} in the state. For a new one, leave id out or use new1, new2..."
            self._violations.add("REFERENCE_NOT_FOUND", f"{path}/id", hint)
            return None
        self._declared[written] = Named(kind, written if found else self.fresh(kind))
        return self._declared[written].id

    def redirect(self, written: str | None, kind: ObjectKind, object_id: str) -> None:
        """Let the label of an entry that was dropped as a repeat mean the object that it repeats."""
        if written is not None:
            self._declared[written] = Named(kind, object_id)

    def resolve(self, written: str, kind: ObjectKind | None, path: str) -> Named | None:
        """The object that a reference means, of any kind if `kind` is None."""
        found = self._before.kind_of(written)
        named = Named(found, written) if found else self._declared.get(written)
        if named and kind in (None, named.kind):
            return named
        hint = f"Use the id of a {_NOUNS[kind]} in the state, or the label (new1...) of one in this candidate."
        self._violations.add("REFERENCE_NOT_FOUND", path, hint)
        return None

    def fresh(self, kind: ObjectKind) -> str:
        while self._before.kind_of(fresh := self._new_id(_PREFIXES[kind])):
            pass
        return fresh
