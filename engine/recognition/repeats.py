"""Saying a thing again adds nothing: a new constraint or relation equal to one that stays is dropped."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from ..contract.constraints import Constraint
from ..contract.result import ObjectKind
from ..contract.snapshot import Relation
from .work import Edit, Work

_T = TypeVar("_T", Constraint, Relation)


class Repeats(Generic[_T]):
    def __init__(self, work: Work, kind: ObjectKind, objects: dict[str, _T], key: Callable[[_T], Hashable]) -> None:
        self._work = work
        self._kind: ObjectKind = kind
        self._objects = objects
        self._key = key
        self._ids: dict[Hashable, str] = {key(each): at for at, each in objects.items() if at not in work.removed}

    def add(self, new: _T, label: str | None, edit: Edit) -> None:
        """Add `new` to the objects, unless it repeats one of them."""
        kept = self._ids.setdefault(self._key(new), new.id)
        if kept == new.id:
            self._objects[kept], self._work.edits[kept] = new, edit
            return
        self._work.names.redirect(label, self._kind, kept)
        twin = self._work.edits.get(kept)
        if twin and not twin.spoken:
            # Whichever of two equal entries came first, the message did say it.
            self._work.edits[kept] = edit
