"""What a model writes in its own words must agree with the user's: nothing invented, and nothing out of date."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from ..caching import cached_property
from ..contract.candidate import ConstraintEntry, Proposal, ValueEntry
from ..contract.constraints import Forbids
from ..contract.plain import json_text, strings_and_numbers
from ..quotes.material import Occurrence
from ..values.support import numbers_in_words, spells
from .transaction import GoalEdit, Transaction

_Scalar = str | int | float

_TOKEN = re.compile(r"[A-Za-z0-9_](?:(?:[._/\\@:-]{0,3}+|(?<=\d),(?=\d{3}))[A-Za-z0-9_])*+")
_NUMBER = re.compile(r"(\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?)(?:-?[A-Za-z]{1,9})?")
_PROSE = re.compile(r"(?i)[a-z]+(?:[-:][a-z]+)*|and/or|either/or|n/a|w/o|(?:[a-z]\.)+[a-z]")
_NO_WORD = "The quote has no word in it. Copy the words that this entry rests on from the message."


def check_texts(txn: Transaction) -> None:
    """Run after the fields are settled, since a wording may repeat a value as it was read: a date for "tomorrow"."""
    known = _Known(txn)
    for path, quote in _wordless_quotes(txn):
        txn.violations.add("SOURCE_INVALID", f"{path}/quote", _NO_WORD + f" It was {json_text(quote[:20])}.")
    for edit in txn.goal_edits:
        written = {"goal": edit.entry.goal, "target": edit.entry.target, "outputs": "\n".join(edit.entry.outputs or ())}
        for key, text in written.items():
            _refuse_invented(txn, known, text, f"{edit.path}/{key}")
    for path, entry in _constraint_entries(txn):
        _refuse_invented(txn, known, entry.text, f"{path}/text", quote=entry.quote)
        if entry.forbids:
            _check_forbids(txn, known, entry.forbids, f"{path}/forbids")


def _constraint_entries(txn: Transaction) -> Iterator[tuple[str, ConstraintEntry]]:
    for path, owner in (*((edit.path, edit.entry) for edit in txn.goal_edits), ("", txn.candidate)):
        yield from ((f"{path}/constraints/{index}", entry) for index, entry in enumerate(owner.constraints))


def _wordless_quotes(txn: Transaction) -> Iterator[tuple[str, str]]:
    candidate = txn.candidate
    entries = [
        *((edit.path, edit.entry) for edit in txn.goal_edits),
        *_constraint_entries(txn),
        *((f"/relations/{index}", entry) for index, entry in enumerate(candidate.relations)),
        *((f"/decisions/{index}", entry) for index, entry in enumerate(candidate.decisions)),
    ]
    yield from ((path, each.quote) for path, each in entries if each.quote and not any(map(str.isalnum, each.quote)))
    values: list[tuple[str, ValueEntry]] = [(f"/facts/{index}", entry) for index, entry in enumerate(candidate.facts)]
    values += ((f"{edit.path}/values/{n}", each) for edit in txn.goal_edits for n, each in enumerate(edit.entry.values))
    # A symbol can be a value or stand for one, as € does. A sentence's punctuation only stands for itself.
    for path, each in values:
        if each.quote and not each.quote.strip(" .,;:!?。，；：！？、…") and each.quote != each.value:
            yield path, each.quote


class _Known:
    """What a wording may name: the material, the values read from it, and the application's own names."""

    def __init__(self, txn: Transaction) -> None:
        self._txn = txn

    def has_token(self, token: str) -> bool:
        if self.has_text(token):
            return True
        if number := _NUMBER.fullmatch(token):
            digits = number[1].replace(",", "")
            is_code = digits[0] == "0" and digits[1:2].isdigit()
            return not is_code and self.has_number(float(digits) if "." in digits else int(digits))
        # "Import/export" and "9-5" join things that the user named apart.
        parts = token.split("/") if re.fullmatch(r"[A-Za-z]+/[A-Za-z]+|[\d.]+[A-Za-z]*/[A-Za-z]+", token) else None
        parts = parts or (token.split("-") if re.fullmatch(r"\d{1,4}-\d{1,4}", token) else None)
        return parts is not None and all(map(self.has_token, parts))

    def has_text(self, text: str) -> bool:
        if any(map(_is_whole, self._txn.material.occurrences(text))):
            return True
        whole = re.compile(rf"(?<![A-Za-z0-9]){re.escape(text)}(?![A-Za-z0-9])", re.IGNORECASE)
        self._txn.material.budget.spend(1 + len(self._values) / 4096)
        return bool(whole.search(self._values) or (not text[0].isdigit() and whole.search(self._names)))

    def has_number(self, number: float) -> bool:
        messages = (self._txn.request.context or {}).get("previousMessages")
        texts = (self._txn.request.input, *(each for each in strings_and_numbers(messages) if isinstance(each, str)))
        return self.has_text(json_text(number)) or any(_spells(self._txn, each, number) for each in texts)

    @cached_property
    def _values(self) -> str:
        goals = [self._txn.after.goals[each] for each in self._txn.touched]
        held = [
            self._txn.facts,
            *(goal.inputs for goal in goals),
            *(each.proposed for goal in goals for each in goal.drafts),
        ]
        return "\n".join(str(each) for value in held for each in strings_and_numbers(value))

    @cached_property
    def _names(self) -> str:
        return json_text(self._txn.compiled.settings())


def _is_whole(found: Occurrence) -> bool:
    """5 does not stand in 50 or in 0.5, though it does in "5kg". Nor does src/legacy stand in src/legacy2."""
    text, words = found.passage.text, found.words
    before, after = text[max(found.start - 2, 0) : found.start], text[found.end : found.end + 2]
    cuts_start = words[0].isdigit() and re.search(r"\d\.?$", before)
    cuts_end = re.match(r"\.?\d", after) if words[-1].isdigit() else "/" in words[:-1] and after[:1].isdigit()
    return not (found.inside_word or cuts_start or cuts_end)


def _refuse_invented(txn: Transaction, known: _Known, text: str | None, path: str, *, quote: str | None = None) -> None:
    tokens = dict.fromkeys(each for each in _TOKEN.findall(text or "") if not _PROSE.fullmatch(each))
    invented = [json_text(each[:80]) for each in tokens if not known.has_token(each)]
    # A limit that the user wrote out must not become another: 五千 for 五百.
    read = partial(numbers_in_words, budget=txn.material.budget, language=txn.material.language)
    if text and quote and text not in txn.request.input and read(quote):
        in_words = read(text)
        invented += [json_text(words[:80]) for words, number in in_words if not known.has_number(number)]
    if invented:
        hint = (
            f"The user did not write {', '.join(invented[:8])}. "
            "Copy numbers, paths and identifiers exactly as they stand, or leave them out of this wording."
        )
        txn.violations.add("SOURCE_INVALID", path, hint)


def _check_forbids(txn: Transaction, known: _Known, forbids: Forbids, path: str) -> None:
    if hint := txn.compiled.undeclared(forbids.action or None):
        txn.violations.add("REFERENCE_NOT_FOUND", f"{path}/action", hint)
    elif txn.compiled.actions:
        fields = (txn.compiled.actions.get(forbids.action or "") or txn.compiled).fields
        if any(field not in fields for field in forbids.values or ()):
            hint = f"No call has such a field, so this would forbid nothing. Use: {', '.join(fields)[:400]}."
            txn.violations.add("FIELD_OWNERSHIP", f"{path}/values", hint)
    for index, pattern in enumerate(forbids.paths or ()):
        pieces = [piece.removeprefix("./").strip("/\\ ") for piece in re.split(r"[*?]+", pattern)]
        if not all(known.has_text(piece) for piece in pieces if piece.strip(".")):
            hint = "The user did not write this path. Copy it as it stands (* and ** may be added), or leave it out."
            txn.violations.add("SOURCE_INVALID", f"{path}/paths/{index}", hint)
    for each in strings_and_numbers(forbids.values):
        if not (each.strip() and known.has_text(each) if isinstance(each, str) else known.has_number(each)):
            hint = f"The user did not write {json_text(each)[:80]}. Copy the value as it stands, or leave it out."
            txn.violations.add("SOURCE_INVALID", f"{path}/values", hint)


def refuse_stale_texts(txn: Transaction, edit: GoalEdit, goal_id: str, proposals: Mapping[str, Proposal]) -> None:
    """A goal's text must not keep a value that the user has replaced: "order 000123" beside `orderId: 000456`."""
    old, new = txn.before.goals.get(goal_id), txn.after.goals[goal_id]
    if old is None:
        return
    held = set(strings_and_numbers(new.inputs))
    for name in proposals:
        gone = dict.fromkeys(each for each in strings_and_numbers(old.inputs.get(name)) if each not in held)
        successors = dict.fromkeys(strings_and_numbers(new.inputs.get(name)))
        others = [each for each in held if isinstance(each, str) and each not in successors] if gone else []
        for key, before, text in (("goal", old.goal, new.goal), ("target", old.target, new.target)):
            if not text or (stale := _first_stale(txn, text, gone, others)) is None:
                continue
            # A reworded text may spell the old value in another sense: "3 seats at 2" after "2 seats at 2".
            if text == before or (successors and _first_spelled(txn, text, successors) is None):
                hint = (
                    f"The goal's {key} still spells {json_text(stale)[:80]}, which {name} no longer holds. "
                    f"Reword {key} in this entry, and give the entry a quote from the message."
                )
                txn.violations.add("SEMANTIC_INVARIANT", f"{edit.path}/{key}", hint)


def _first_stale(txn: Transaction, text: str, gone: Iterable[_Scalar], others: list[str]) -> _Scalar | None:
    """The 2 of "Dune 2" belongs to the film, if that is another stored value, and not to the seats that were 2."""
    for each in gone:
        if _spells(txn, text, each):
            owners = [other for other in others if not isinstance(each, str) and _spells(txn, other, each)]
            rest = re.sub("|".join(map(re.escape, owners)), " ", text, flags=re.IGNORECASE) if owners else text
            if not owners or (rest != text and _spells(txn, rest, each)):
                return each
    return None


def _first_spelled(txn: Transaction, text: str, scalars: Iterable[_Scalar]) -> _Scalar | None:
    return next((each for each in scalars if _spells(txn, text, each)), None)


def _spells(txn: Transaction, text: str, scalar: _Scalar) -> bool:
    return spells(text, scalar, txn.material.budget, txn.material.language)
