"""The agenda: for each goal, whether it can be acted on now, and if not, what to ask or to wait for.

It is a function of the state alone, so it is as right for a goal that no turn has touched for hours as for a new one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from pydantic import JsonValue

from ..contract.budgets import CheckBudget
from ..contract.constraints import Constraint
from ..contract.drafts import Draft
from ..contract.request import Request
from ..contract.result import AgendaEntry, AgendaQuestion, Unread, open_questions
from ..contract.snapshot import Goal, Snapshot
from ..fields.asking import Asking
from ..fields.judge import Judgement
from ..fields.parts import members
from ..rules.verdict import beyond, holds_back
from ..schema.business import BusinessSchema
from .compiled_config import CompiledConfig
from .wording import CHINESE, ENGLISH, is_chinese

# A condition that holds for thousands of goals would otherwise be listed thousands of times over.
_MAX_WAITS = 64
_MAX_COMPARISONS = 100_000
_MAX_COMPARISONS_ACROSS = 4096


class Judgements:
    """Holds stored values against today's schema, once for each goal that a turn leaves as it was."""

    def __init__(self, max_checks: int) -> None:
        self.check_budget = CheckBudget(max_checks)
        self._made: dict[tuple[int, BusinessSchema, bool], tuple[object, Judgement]] = {}

    def of(self, schema: BusinessSchema, values: Mapping[str, JsonValue], drafts: Sequence[Draft]) -> Judgement:
        # The values are kept beside their judgement, so that no other object can come to have their id.
        if (key := (id(values), schema, bool(drafts))) not in self._made:
            declared = {field: value for field, value in values.items() if field in schema.own}
            self._made[key] = values, Judgement(schema, declared, {}, self.check_budget, may_be_complete=not drafts)
        return self._made[key][1]


def asks_in_chinese(compiled: CompiledConfig, request: Request, state: Snapshot | None = None) -> bool:
    """With no language set, questions follow the message's script. Where that is only "A100", earlier words decide."""
    if compiled.config.language_set:
        return compiled.config.chinese
    earlier = [each for _, each in members((request.context or {}).get("previousMessages")) if isinstance(each, dict)]
    texts = chain(
        [request.input],
        (str(each.get("text")) for each in reversed(earlier) if each.get("role") == "user"),
        (text for goal in (state.walk() if state else ()) for text in (*(d.question for d in goal.drafts), goal.goal)),
    )
    return next((verdict for text in texts if (verdict := is_chinese(text)) is not None), False)


def with_questions(compiled: CompiledConfig, unread: Sequence[Unread]) -> list[Unread]:
    """Each unread message with the question that asks for it again, which quotes it unless it may be secret."""
    asked: list[Unread] = []
    for each in unread:
        wording = CHINESE if asks_in_chinese(compiled, Request.model_construct(input=each.text)) else ENGLISH
        asked.append(each.model_copy(update={"question": wording.ask_again(None if compiled.secret else each.text)}))
    return asked


class Agenda:
    def __init__(self, compiled: CompiledConfig, request: Request, judgements: Judgements, *, chinese: bool) -> None:
        self._compiled = compiled
        self._request = request
        self._judgements = judgements
        self._chinese = chinese

    def of(self, state: Snapshot, unread: Sequence[Unread], baseline: Snapshot | None = None) -> list[AgendaEntry]:
        """`unread` comes from `with_questions`. Every goal repeats the first one's question."""
        opened: dict[str | None, list[AgendaQuestion]] = defaultdict(list)
        for goal_id, question in open_questions(state, baseline):
            opened[goal_id].append(question)
        again = [AgendaQuestion(question=each.question, id=each.id) for each in unread[:1] if each.question]
        entries: list[AgendaEntry] = []
        for goal, waits in _Waits(state).by_goal():
            questions = opened.get(goal.id, [])
            if goal.understanding != "clear" and not questions:
                questions = opened.get(None, [])[:1] or [self._about_unclear(goal)]
            questions = [*questions, *self._about_fields(goal)]
            waits_for = [*(each.id for each in unread), *waits]
            kind = "asking" if questions else "waiting" if waits_for else "ready"
            entries.append(AgendaEntry(intent_id=goal.id, state=kind, questions=again + questions, waits_for=waits_for))
        return entries

    def _about_unclear(self, goal: Goal) -> AgendaQuestion:
        return AgendaQuestion(question=(CHINESE if self._chinese else ENGLISH).ask_more(goal.goal))

    def _about_fields(self, goal: Goal) -> list[AgendaQuestion]:
        """Drafts come first, since they are what the user has just spoken of."""
        asked = {each.field: (each.question, each.options) for each in goal.drafts}
        schema = self._compiled.schema_for(goal.action)
        # No answer can settle the draft of a field that the schema no longer has, so it comes with its id to dismiss.
        orphans = {each.field: each.id for each in goal.drafts if not (schema and each.field in schema.own)}
        if schema:
            asking, selected = Asking(schema, self._chinese), self._compiled.goal_fields(self._request, goal.action)
            judgement = self._judgements.of(schema, goal.inputs, goal.drafts)
            # A turn has moved these into drafts. They are left only in a state that no turn has seen since.
            for field, objection in judgement.fallen.items():
                asked.setdefault(field, (asking.ask_anew(field, goal.inputs[field], objection), []))
            for field, objection in judgement.wanted.items():
                if field not in schema.own:
                    # A class with no fields has none to ask about, so its own words are shown.
                    return [AgendaQuestion(question=str(objection.breach(None).operand))]
                asked.setdefault(field, (asking.ask_about(field, None, objection), []))
            for field in selected:
                if field not in goal.inputs and field not in asked and judgement.requires(field):
                    asked[field] = asking.ask_for(field), []
            if not asked and schema.rules and (alternatives := judgement.alternatives(set(selected))):
                asked[alternatives[0]] = asking.ask_for_any(alternatives), []
            self._judgements.check_budget.spend(len(asked) + len(selected) // 64)
            asked |= {
                field: (text, asking.choices(field))
                for field, (text, offers) in asked.items()
                if not offers and field not in orphans
            }
        return [
            AgendaQuestion(question=text, field=field, options=each or None, id=orphans.get(field))
            for field, (text, each) in asked.items()
        ]


class _Waits:
    """What each goal waits for. Whatever holds a goal up also holds up its parts."""

    def __init__(self, state: Snapshot) -> None:
        self._state = state
        self._comparisons_left = _MAX_COMPARISONS
        self._earlier: dict[str, list[str]] = defaultdict(list)
        for first, then in filter(None, (each.order for each in state.relations)):
            self._earlier[then].append(first)
        # A goal's "not yet" also holds up another goal that would do the same thing, as `verdict` forbids its call.
        self._of_goals = [beyond(rule, goal) for goal in state.walk() for rule in _holding(goal.constraints)[1]]
        self._across_left = _MAX_COMPARISONS_ACROSS

    def by_goal(self) -> Iterator[tuple[Goal, list[str]]]:
        """The goals in the order of `walk`."""
        return self._under(self._state.intents, *_holding(self._state.constraints))

    def _under(
        self, goals: list[Goal], inherited: list[str], not_yet: list[Constraint]
    ) -> Iterator[tuple[Goal, list[str]]]:
        for goal in goals:
            conditions, own_not_yet = _holding(goal.constraints)
            rules = own_not_yet + not_yet if own_not_yet else not_yet
            waits = [*conditions, *self._earlier.get(goal.id, ()), *inherited[:_MAX_WAITS]]
            forbidding = islice((each.id for each in rules if self._holds_back(each, goal)), _MAX_WAITS)
            yield goal, list(dict.fromkeys([*forbidding, *self._held_by_others(goal), *waits]))[:_MAX_WAITS]
            if goal.children:
                # A parent may wait for its own parts. Those must not inherit that wait, or none of them could start.
                parts = _descendants(goal) if goal.id in self._earlier else set[str]()
                yield from self._under(goal.children, [each for each in waits if each not in parts], rules)

    def _held_by_others(self, goal: Goal) -> list[str]:
        """Past its bound this is left to `verdict`, since most goals' rules have nothing to do with the others."""
        self._across_left -= len(self._of_goals)
        return [each.id for each in self._of_goals if holds_back(each, goal)] if self._across_left >= 0 else []

    def _holds_back(self, rule: Constraint, goal: Goal) -> bool:
        """Past the bound on comparisons a goal waits unchecked, which is the safe way to be wrong."""
        self._comparisons_left -= 1
        return self._comparisons_left < 0 or holds_back(rule, goal)


def _holding(constraints: list[Constraint]) -> tuple[list[str], list[Constraint]]:
    """The ids of the preconditions, and the "not yet" prohibitions that say what they forbid."""
    not_yet = [each for each in constraints if each.forbids and each.not_yet]
    return [each.id for each in constraints if each.kind == "precondition"], not_yet


def _descendants(goal: Goal) -> set[str]:
    return {each for child in goal.children for each in (child.id, *_descendants(child))}
