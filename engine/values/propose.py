"""From an owner's value entries to one proposal for each field that they speak of.

What is wrong with an entry is a violation, which the model can mend. A value that its quote does not support is not:
the proposal says which parts are in doubt, and the user is asked.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import JsonValue

from ..contract.budgets import CheckBudget
from ..contract.candidate import Proposal, ValueEntry
from ..contract.drafts import Draft
from ..contract.errors import Violations
from ..contract.plain import same_json
from ..contract.sources import Place, SourceRef, pointer
from ..fields.parts import (
    IN_DOUBT,
    accepted_parts,
    digest,
    in_doubt,
    masked,
    new_leaves,
    parts_at,
    unconfirmed_leaves,
)
from ..quotes.material import Material
from ..rules.clauses import assents, denies, negates, says_empty
from ..schema.business import BusinessSchema
from .edits import EditError, ValueEdit, apply, clashes, resolve
from .support import Role, Support, hold_value

_NEEDS_MESSAGE = (
    "Words from the context or the state change a goal only if its entry has a `quote` from the current message that "
    "asks for it. Add that, or leave this value out."
)
_REPLACES_FACT = "Only words of the current message can change a fact. Quote them, or leave this entry out."
_IN_REJECTION = (
    "A rejection takes no value from the context. Leave this entry out. If the user refuses a draft's value, give the "
    "state unchanged; if they choose another option, the kind is answer."
)
_MAX_SPELLINGS_TRIED = 32
_MAX_PARTS_HELD = 256


@dataclass(frozen=True, slots=True)
class Owner:
    """The goal, or the set of facts, that some entries speak of."""

    kind: Literal["goal", "facts"]
    schema: BusinessSchema | None
    labels: BusinessSchema | None
    stored: Mapping[str, JsonValue]
    drafts: Mapping[str, Draft]
    quote: str | None = None
    """The words of the message that the goal's own entry quotes."""


@dataclass(frozen=True, slots=True)
class Proposing:
    """What all the entries of one candidate share."""

    answering: bool
    rejecting: bool
    material: Material
    violations: Violations
    check_budget: CheckBudget
    declined: Collection[str]
    """The digests of what the user has removed or refused."""
    secret: Collection[str]
    copy: Callable[[ValueEntry], tuple[JsonValue, SourceRef]]
    """What an entry's `from` names. Raises `EditError`."""


class _Held(NamedTuple):
    """An entry, resolved and held against its quote."""

    entry: ValueEntry
    path: str
    edit: ValueEdit
    written_at: Place
    """Where the edit's own value will stand."""
    support: Support | None = None
    """None where no quote is needed: for a restated value, or a `not_applicable` on an empty field."""
    doubts: Sequence[Place] = ()
    """The parts of the edit's value that nothing supports."""
    origin: SourceRef | None = None
    """Where a copied value came from."""

    def is_from_context(self, support: Support) -> bool:
        return self.origin.root == "context" if self.origin else not support.citation.in_input


def propose(entries: Sequence[ValueEntry], path: str, owner: Owner, turn: Proposing) -> dict[str, Proposal]:
    """The proposals by field. They are complete only if no violation was added."""
    turn.check_budget.begin_container()
    checker = _Checker(owner, turn, entries)
    by_field: defaultdict[str, list[_Held]] = defaultdict(list)
    for index, entry in enumerate(entries):
        try:
            if held := checker.hold(entry, f"{path}/{index}"):
                by_field[entry.field].append(held)
        except EditError as fault:
            turn.violations.add(fault.rule, f"{path}/{index}/{fault.key}", fault.hint)
    proposals = (checker.combine(by_field[field]) for field in sorted(by_field))
    return {proposal.field: proposal for proposal in proposals if proposal}


class _Checker:
    def __init__(self, owner: Owner, turn: Proposing, entries: Sequence[ValueEntry]) -> None:
        self._entries = entries
        self._owner = owner
        self._turn = turn
        self._appended = Counter[Place]()
        drafts = owner.drafts.values()
        self._before = {**owner.stored, **{each.field: each.before for each in drafts if each.has_before}}
        self._base = self._before | {each.field: each.proposed for each in drafts if each.has_proposed}
        """What an edit applies to: a draft's proposed value, or else the value before."""
        self._accepted = self._before | {each.field: accepted_parts(each) for each in drafts if each.has_proposed}
        """The same, with the parts that are in doubt masked."""

    def hold(self, entry: ValueEntry, path: str) -> _Held | None:
        """None for an entry that says nothing, or whose quote is a violation."""
        if self._is_filler(entry):
            return None
        field, schema = entry.field, self._schema_of(entry.field)
        _check_keys(entry)
        if entry.state == "unchanged" and not self._may_go_back(entry):
            return None
        copied, origin = self._turn.copy(entry) if entry.from_ is not None else (entry.value, None)
        edit = resolve(entry.model_copy(update={"value": copied}) if origin else entry, self._base, schema)
        if self._restates(edit):
            return _Held(entry, path, edit, edit.place)
        if entry.quote is None:
            if entry.state != "not_applicable" or field in self._base or field in self._owner.drafts:
                raise EditError("MISSING_REQUIRED", "quote", "Add `quote`: the words that say this, copied exactly.")
            return _Held(entry, path, edit, edit.place)
        assenting = field in self._owner.drafts and self._assents(entry.quote)
        edit = self._as_confirmation(entry, edit, schema, assenting=assenting) or edit
        place = edit.place
        if edit.operation == "append":
            place = (*place, edit.length + self._appended[edit.place])
            self._appended[edit.place] += 1
        return self._supported(_Held(entry, path, edit, place, origin=origin), entry.quote, assenting=assenting)

    def combine(self, held: list[_Held]) -> Proposal | None:
        if clashing := clashes([each.edit for each in held]):
            hint = "Another entry sets this place, or one inside or around it. Keep one entry, with the final value."
            for index in sorted(clashing):
                self._turn.violations.add("DUPLICATE_ID", held[index].path, hint)
            return None
        if self._owner.kind == "goal" and all(self._restates(each.edit) for each in held):
            return None
        held.sort(key=lambda each: each.edit.place)
        first = held[0].entry
        field, state = first.field, None if first.at else first.state
        value, unconfirmed = (None, []) if state else (self._value(held), self._unconfirmed(held))
        if state == "unchanged" and field in self._before:
            state, value = None, self._before[field]
        elif state == "unchanged" and (rest := _without_doubts(self._owner.drafts[field])):
            state, value = None, rest
        for each in held:
            if hint := self._against_history(each):
                self._turn.violations.add("SOURCE_INVALID", f"{each.path}/quote", hint)
        supports = [each.support for each in held if each.support]
        doubted = [each.support for each in held if each.support and each.doubts]
        sources = [*(support.citation.ref for support in supports), *(each.origin for each in held if each.origin)]
        return Proposal(
            field=field,
            state=state,
            value=value,
            unconfirmed=tuple(pointer(*place) for place in unconfirmed),
            only_appends=self._owner.kind == "facts" and all(each.edit.operation == "append" for each in held),
            this_turn=any(map(self._is_this_turn, held)),
            sources=tuple(dict.fromkeys(sources)),
            raw_text=next((support.citation.words for support in doubted or supports), None),
            note="; ".join(dict.fromkeys(each.entry.note for each in held if each.entry.note)) or None,
            lacks_reference_time=any(support.lacks_reference_time for support in doubted),
        )

    def _schema_of(self, field: str) -> BusinessSchema:
        for schema in (self._owner.schema, self._owner.labels):
            if schema is not None and field in schema.own:
                return schema
        hint = "This is no field of the schema, or of this goal's action. Use one that is, or drop the entry."
        raise EditError("FIELD_OWNERSHIP", "field", hint)

    def _is_filler(self, entry: ValueEntry) -> bool:
        """Models write an empty value for a field that nobody spoke of. It counts only if the user said "none"."""
        schema, labels = self._owner.schema, self._owner.labels
        is_alone = (entry.add, entry.times, entry.from_, entry.state) == (None, None, None, None)
        if not (is_alone and entry.gives_value and entry.value in ("", [], {}, None)):
            return False
        draft = self._owner.drafts.get(entry.field)
        if (labels and entry.field in labels.own) or (
            draft and draft.options and same_json(draft.proposed, entry.value)
        ):
            return False
        rules = [schema.document, *schema.subschemas([entry.field])] if schema else []
        return not any(rule.get("x-derived") is True for rule in rules) and not says_empty(entry.quote or "")

    def _may_go_back(self, entry: ValueEntry) -> bool:
        """With no value to go back to, `unchanged` only drops the question. A yes or another answer must not."""
        if (draft := self._owner.drafts.get(entry.field)) is None:
            return False
        if draft.has_before or negates(quote := entry.quote or ""):
            return True
        return not (self._assents(quote) or any(each.quote == quote for each in self._about_others(entry.field)))

    def _about_others(self, field: str) -> list[ValueEntry]:
        return [each for each in self._entries if each.field != field]

    def _restates(self, edit: ValueEdit) -> bool:
        stored = parts_at([dict(self._owner.stored)], edit.place) if edit.operation == "set" else []
        return any(same_json(edit.value, each) for each in stored)

    def _assents(self, quote: str) -> bool:
        first = next(self._turn.material.occurrences(quote), None)
        return first is not None and first.root == "input" and assents(first.passage.text, first.start, first.end)

    def _as_confirmation(
        self, entry: ValueEntry, edit: ValueEdit, schema: BusinessSchema, *, assenting: bool
    ) -> ValueEdit | None:
        """An `add` or `times` that repeats the one in doubt confirms it. Applied again, it would count twice."""
        if entry.field not in self._owner.drafts:
            return None
        if edit.operation == "append":
            for index in range(edit.length):
                place = (*edit.place, index)
                [item], [accepted] = parts_at([self._base], place), parts_at([self._accepted], place)
                if same_json(item, edit.value) and in_doubt(accepted):
                    return ValueEdit("set", place, item)
        elif assenting and edit.operation in ("sum", "product"):
            with suppress(EditError):
                [proposed] = parts_at([self._base], edit.place)
                if same_json(resolve(entry, self._before, schema).value, proposed):
                    return ValueEdit("set", edit.place, proposed)
        return None

    def _supported(self, held: _Held, quote: str, *, assenting: bool) -> _Held | None:
        """Hold an entry against its quote, and find the parts that are left in doubt."""
        entry, edit = held.entry, held.edit
        roles: dict[str, tuple[JsonValue, Role]] = {"sum": (entry.add, "addend"), "product": (entry.times, "factor")}
        written, role = roles.get(edit.operation, (edit.value, "value"))
        support = self._hold(held, None if held.origin else written, (), quote, self._turn.violations, role)
        if support is None or edit.operation == "remove":
            return support and held._replace(support=support)
        if edit.operation in roles:
            is_sure = support.supported and parts_at([self._accepted], edit.place)[0] is not IN_DOUBT
            return held._replace(support=support._replace(spellings={}), doubts=[] if is_sure else [()])
        from_context = held.is_from_context(support)
        if self._adopts_a_refusal(held, quote, support):
            return None
        if support.supported and not from_context:
            return held._replace(support=support)
        # Earlier words may rightly give the old value back, but not in passing, beside another field's answer.
        in_passing = not support.supported or self._about_others(entry.field)
        if in_passing and not held.origin and self._only_echoes(held, quote, assenting=assenting):
            return None
        new = dict(new_leaves(written, self._known(held, assenting=assenting)))
        doubts = self._barred(entry.field, new) if from_context else []
        if not support.supported:
            support, unsupported = self._hold_parts(held, new, quote, support)
            doubts += unsupported
        return held._replace(support=support, doubts=doubts)

    def _hold(
        self, held: _Held, value: JsonValue, steps: Place, quote: str, violations: Violations, role: Role = "value"
    ) -> Support | None:
        schema = self._owner.schema
        return hold_value(
            value,
            (*held.written_at, *steps),
            quote,
            f"{held.path}/quote",
            role=role,
            schema=schema if schema and held.entry.field in schema.own else None,
            material=self._turn.material,
            violations=violations,
        )

    def _known(self, held: _Held, *, assenting: bool) -> list[JsonValue]:
        """The values whose parts need no new quote: what is stored or accepted, and after a yes what was offered."""
        is_agreed = assenting and self._owner.drafts[held.entry.field].options
        return parts_at([self._before, self._base if is_agreed else self._accepted], held.written_at)

    def _adopts_a_refusal(self, held: _Held, quote: str, support: Support) -> bool:
        """ "Not 19.99" spells the offered value, and any words pass for an enum's member. Neither is a yes."""
        draft = self._owner.drafts.get(held.entry.field)
        if not (draft and draft.options and support.citation.in_input and same_json(held.edit.value, draft.proposed)):
            return False
        material = self._turn.material
        places = material.places(quote)
        return bool(places) and all(denies(material.request.input, *place) for place in places)

    def _only_echoes(self, held: _Held, quote: str, *, assenting: bool) -> bool:
        """Repeating the value before must not close a question that the user has yet to answer."""
        draft = self._owner.drafts.get(held.entry.field)
        if not (draft and draft.has_before and len(held.edit.place) == 1 and same_json(held.edit.value, draft.before)):
            return False
        return not (self._turn.rejecting or negates(quote) or (assenting and not draft.options))

    def _hold_parts(
        self, held: _Held, new: dict[Place, JsonValue], quote: str, whole: Support
    ) -> tuple[Support, list[Place]]:
        """The quote does not support the whole value, so ask it about each new part alone."""
        if () in new or len(new) > _MAX_PARTS_HELD:
            return whole, list(new)
        parts = {steps: self._hold(held, leaf, steps, quote, Violations()) for steps, leaf in new.items()}
        unsupported = [steps for steps, part in parts.items() if not (part and part.supported)]
        if not unsupported and len(new) == sum(1 for _ in new_leaves(held.edit.value, [])):
            return whole, [()]
        spellings = {place: text for part in parts.values() if part for place, text in part.spellings.items()}
        return whole._replace(spellings=spellings), unsupported

    def _barred(self, field: str, new: Mapping[Place, JsonValue]) -> list[Place]:
        """The parts that words from the context may not give, because the user refused them or has yet to agree."""
        draft, secret = self._owner.drafts.get(field), self._turn.secret
        offered = {digest(field, leaf, secret) for leaf in unconfirmed_leaves(draft)} if draft else set[str]()
        barred = offered.union(self._turn.declined)
        if offered and self._turn.answering and not negates(self._owner.quote or ""):
            barred -= offered
        return [steps for steps, leaf in new.items() if digest(field, leaf, secret) in barred] if barred else []

    def _is_this_turn(self, held: _Held) -> bool:
        return self._owner.quote is not None or (held.support is not None and held.support.citation.in_input)

    def _against_history(self, held: _Held) -> str | None:
        """Why an entry may not rest on earlier words. So no document can ever change a value unseen."""
        entry, support = held.entry, held.support
        if support is None:
            return None
        if held.origin and not support.citation.in_input:
            return "With `from`, quote the words of the current message that ask for the copy."
        if held.is_from_context(support) and entry.state is None and self._turn.rejecting:
            return _IN_REJECTION
        if self._is_this_turn(held):
            return None
        is_empty = entry.field not in self._base and entry.field not in self._owner.drafts
        if self._owner.kind == "facts":
            return None if is_empty and entry.state in (None, "not_applicable") else _REPLACES_FACT
        return None if is_empty and entry.state == "not_applicable" else _NEEDS_MESSAGE

    def _unconfirmed(self, held: list[_Held]) -> list[Place]:
        """Where doubts stand in the new value: the draft's that no edit replaced, and the edits' own."""
        edits = [
            each.edit._replace(value=masked(each.edit.value, {pointer(*steps) for steps in each.doubts}))
            for each in held
        ]
        return in_doubt(apply(self._accepted.get(held[0].entry.field), edits))

    def _value(self, held: list[_Held]) -> JsonValue:
        """The whole new value, with each scalar in the user's spelling unless only the model's is legal."""
        field, schema, check_budget = held[0].entry.field, self._owner.schema, self._turn.check_budget

        def spelled(spellings: Mapping[Place, JsonValue]) -> JsonValue:
            return apply(self._base.get(field), [_respelled(each, spellings) for each in held])

        def allowed(value: JsonValue) -> bool:
            return schema is not None and schema.allows(field, value, check_budget.spend)

        wanted = {place: text for each in held if each.support for place, text in each.support.spellings.items()}
        users = spelled(wanted)
        if not wanted or allowed(users) or not allowed(spelled({})):
            return users
        kept: dict[Place, JsonValue] = {}
        for place in list(wanted)[:_MAX_SPELLINGS_TRIED]:
            if check_budget.may_search and allowed(spelled(tried := kept | {place: wanted[place]})):
                kept = tried
        return spelled(kept)


def _without_doubts(draft: Draft) -> JsonValue:
    """A no to one part of an object or list leaves the parts that were accepted. None if that is not what was asked."""
    doubts = in_doubt(accepted_parts(draft))
    if not doubts or () in doubts:
        return None
    return apply(draft.proposed, [ValueEdit("remove", (draft.field, *steps), None) for steps in doubts])


def _check_keys(entry: ValueEntry) -> None:
    others = {"add": entry.add, "times": entry.times, "from": entry.from_, "state": entry.state}
    given = [key for key, value in others.items() if value is not None]
    if not given and not entry.gives_value:
        raise EditError("MISSING_REQUIRED", "value", "Give one of `value`, `add`, `times`, `from` and `state`.")
    if len(given) + entry.gives_value > 1:
        raise EditError("STRUCTURE", given[-1], "Give only one of `value`, `add`, `times`, `from` and `state`.")


def _respelled(held: _Held, spellings: Mapping[Place, JsonValue]) -> ValueEdit:
    own = held.support.spellings if held.support else {}
    changes = [ValueEdit("set", place, spellings[place]) for place in own if place in spellings]
    return held.edit._replace(value=apply(held.edit.value, changes, len(held.written_at))) if changes else held.edit
