"""Saying a thing again adds nothing: a new constraint or relation equal to one that stays is dropped."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from ..contract.constraints import Constraint
from ..contract.result import ObjectKind
from ..contract.snapshot import Relation
from .transaction import ObjectEdit, Transaction

_T = TypeVar("_T", Constraint, Relation)


class Repeats(Generic[_T]):
    def __init__(
        self, txn: Transaction, kind: ObjectKind, objects: dict[str, _T], key: Callable[[_T], Hashable]
    ) -> None:
        self._txn = txn
        self._kind: ObjectKind = kind
        self._objects = objects
        self._key = key
        self._ids: dict[Hashable, str] = {key(each): at for at, each in objects.items() if at not in txn.removed}

    def add(self, new: _T, label: str | None, edit: ObjectEdit) -> None:
        """Add `new` to the objects, unless it repeats one of them."""
        kept = self._ids.setdefault(self._key(new), new.id)
        if kept == new.id:
            self._objects[kept], self._txn.edits[kept] = new, edit
            return
        self._txn.names.redirect(label, self._kind, kept)
        twin = self._txn.edits.get(kept)
        if twin and not twin.spoken:
            # Whichever of two equal entries came first, the message did say it.
            self._txn.edits[kept] = edit
