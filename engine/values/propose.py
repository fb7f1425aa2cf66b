"""From an owner's value entries to one proposal for each field that they speak of.

What is wrong with an entry is a violation, which the model can mend. A value that its quote does not support is not:
the proposal says so, and the user is asked.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..contract.candidate import ValueEntry
from ..contract.errors import Violations
from ..contract.plain import same_json
from ..contract.proposal import Proposal
from ..fields.check_budget import CheckBudget
from ..quotes.material import Material
from ..schema.business import BusinessSchema
from .edits import EditError, ValueEdit, apply, clashes, resolve
from .readings import Claim, Place, claims_in
from .support import Support, hold

_HISTORY_HINT = (
    "Words from the context or the state can only give a value to a field that has none. To do more, quote the "
    "current message, here or in the goal's own `quote`."
)
_MAX_SPELLINGS_TRIED = 32


class _Held(NamedTuple):
    """An entry, resolved and held against its quote."""

    entry: ValueEntry
    path: str
    edit: ValueEdit
    written_at: Place
    """Where the entry's own `value` or `add` will stand."""
    support: Support | None
    """None for a `not_applicable` that needs no quote."""

    @property
    def is_doubted(self) -> bool:
        return self.entry.state is None and not (self.support and self.support.supported)


def propose(
    entries: Sequence[ValueEntry],
    path: str,
    *,
    schema: BusinessSchema | None,
    labels: BusinessSchema | None,
    stored: Mapping[str, JsonValue],
    material: Material,
    owner: Literal["goal", "facts"],
    goal_quotes_input: bool,
    violations: Violations,
    check_budget: CheckBudget,
) -> dict[str, Proposal]:
    """The proposals by field. They are complete only if no violation was added."""
    check_budget.begin_container()
    checker = _Checker(schema, labels, stored, material, owner, goal_quotes_input, violations, check_budget, Counter())
    by_field: defaultdict[str, list[_Held]] = defaultdict(list)
    for index, entry in enumerate(entries):
        try:
            if held := checker.hold(entry, f"{path}/{index}"):
                by_field[entry.field].append(held)
        except EditError as fault:
            violations.add(fault.rule, f"{path}/{index}/{fault.key}", fault.hint)
    proposals = (checker.combine(by_field[field]) for field in sorted(by_field))
    return {proposal.field: proposal for proposal in proposals if proposal}


@dataclass(slots=True)
class _Checker:
    schema: BusinessSchema | None
    labels: BusinessSchema | None
    stored: Mapping[str, JsonValue]
    material: Material
    owner: Literal["goal", "facts"]
    goal_quotes_input: bool
    violations: Violations
    check_budget: CheckBudget
    appended: Counter[Place]

    def hold(self, entry: ValueEntry, path: str) -> _Held | None:
        schema = self._schema_of(entry.field)
        _check_keys(entry, has_value=entry.field in self.stored)
        edit = resolve(entry, self.stored, schema)
        place = edit.place
        if edit.operation == "append":
            place = (*place, edit.length + self.appended[edit.place])
            self.appended[edit.place] += 1
        if entry.quote is None:
            return _Held(entry, path, edit, place, None)
        claims: list[Claim] = []
        if schema is self.schema:
            claims = claims_in(entry.value if entry.add is None else entry.add, place, schema, self.material.budget)
        support = hold(
            claims,
            entry.quote,
            f"{path}/quote",
            any_sign=edit.operation == "sum",
            material=self.material,
            violations=self.violations,
        )
        return support and _Held(entry, path, edit, place, support)

    def combine(self, held: list[_Held]) -> Proposal | None:
        if clashing := clashes([each.edit for each in held]):
            hint = "Another entry sets this place, or one inside or around it. Keep one entry, with the final value."
            for index in sorted(clashing):
                self.violations.add("DUPLICATE_ID", held[index].path, hint)
            return None
        held.sort(key=lambda each: each.edit.place)
        first = held[0].entry
        state = None if first.at else first.state
        value = None if state else self._value(held)
        for each in held:
            if not self._is_this_turn(each) and not self._may_correct_history(each, value):
                self.violations.add("SOURCE_INVALID", f"{each.path}/quote", _HISTORY_HINT)
        supports = [each.support for each in held if each.support]
        doubted = [each.support for each in held if each.support and each.is_doubted]
        return Proposal(
            field=first.field,
            state=state,
            value=value,
            supported=not doubted,
            only_appends=all(each.edit.operation == "append" for each in held),
            this_turn=any(map(self._is_this_turn, held)),
            sources=tuple(dict.fromkeys(support.citation.ref for support in supports)),
            raw_text=next((support.citation.words for support in doubted or supports), None),
            note="; ".join(dict.fromkeys(each.entry.note for each in held if each.entry.note)) or None,
        )

    def _schema_of(self, field: str) -> BusinessSchema:
        for schema in (self.schema, self.labels):
            if schema is not None and field in schema.fields:
                return schema
        hint = "This field is not declared, or is a label outside a goal. Use a field of the schema, or drop the entry."
        raise EditError("FIELD_OWNERSHIP", "field", hint)

    def _is_this_turn(self, held: _Held) -> bool:
        return self.goal_quotes_input or (held.support is not None and held.support.citation.in_input)

    def _may_correct_history(self, held: _Held, value: JsonValue) -> bool:
        """So a document in the context can never overwrite or remove a value unseen."""
        field = held.entry.field
        if held.entry.state is not None:
            return held.entry.state == "not_applicable" and field not in self.stored
        if self.owner == "facts" or field not in self.stored:
            return True
        return not held.is_doubted and same_json(value, self.stored[field])

    def _value(self, held: list[_Held]) -> JsonValue:
        """The whole new value, with each string in the user's letter case unless only the model's is legal."""
        field = held[0].entry.field

        def spelled(spellings: Mapping[Place, str]) -> JsonValue:
            return apply(self.stored.get(field), [_respelled(each, spellings) for each in held])

        def allowed(value: JsonValue) -> bool:
            return self.schema is not None and self.schema.allows(field, value, self.check_budget.spend)

        wanted = {place: text for each in held if each.support for place, text in each.support.spellings.items()}
        users = spelled(wanted)
        if not wanted or allowed(users) or not allowed(spelled({})):
            return users
        kept: dict[Place, str] = {}
        for place in list(wanted)[:_MAX_SPELLINGS_TRIED]:
            if self.check_budget.may_search and allowed(spelled(tried := kept | {place: wanted[place]})):
                kept = tried
        return spelled(kept)


def _check_keys(entry: ValueEntry, *, has_value: bool) -> None:
    given = [key for key, value in (("add", entry.add), ("state", entry.state)) if value is not None]
    if not given and not entry.gives_value:
        raise EditError("MISSING_REQUIRED", "value", "Give one of `value`, `add` and `state`.")
    if len(given) + entry.gives_value > 1:
        raise EditError("STRUCTURE", given[-1], "Give only one of `value`, `add` and `state`.")
    if entry.quote is None and (has_value or entry.state != "not_applicable"):
        raise EditError("MISSING_REQUIRED", "quote", "Add `quote`: the words that say this, copied exactly.")


def _respelled(held: _Held, spellings: Mapping[Place, str]) -> ValueEdit:
    own = held.support.spellings if held.support else {}
    changes = [ValueEdit("set", place, spellings[place]) for place in own if place in spellings]
    return held.edit._replace(value=apply(held.edit.value, changes, len(held.written_at))) if changes else held.edit
