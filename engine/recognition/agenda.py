"""The agenda: for each goal, whether it can be acted on now, and if not, what to ask or to wait for.

It is a function of the state alone, so it is as right for a goal that no turn has touched for hours as for a new one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice

from pydantic import JsonValue

from ..contract.constraints import Constraint
from ..contract.drafts import Draft
from ..contract.request import Request
from ..contract.result import AgendaEntry, AgendaQuestion, Unread, open_questions
from ..contract.snapshot import Goal, Snapshot
from ..fields.asking import Asking
from ..fields.check_budget import CheckBudget
from ..fields.judge import Judgement
from ..fields.parts import members
from ..rules.verdict import holds_back
from ..schema.business import BusinessSchema
from .compiled_config import CompiledConfig
from .wording import CHINESE, ENGLISH, is_chinese

# A condition that holds for thousands of goals would otherwise be listed thousands of times over.
_MAX_WAITS = 64


class Judgements:
    """Holds stored values against today's schema, once for each goal that a turn leaves as it was."""

    def __init__(self, max_checks: int) -> None:
        self.check_budget = CheckBudget(max_checks)
        self._made: dict[int, tuple[object, Judgement]] = {}

    def of(self, schema: BusinessSchema, values: Mapping[str, JsonValue], drafts: Sequence[Draft]) -> Judgement:
        # The values are kept beside their judgement, so that no other object can come to have their id.
        if id(values) not in self._made:
            declared = {field: value for field, value in values.items() if field in schema.own}
            judgement = Judgement(schema, declared, {}, self.check_budget, may_be_complete=not drafts)
            self._made[id(values)] = values, judgement
        return self._made[id(values)][1]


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
    has_secrets = bool(compiled.schema and compiled.schema.secret)
    asked: list[Unread] = []
    for each in unread:
        wording = CHINESE if asks_in_chinese(compiled, Request.model_construct(input=each.text)) else ENGLISH
        asked.append(each.model_copy(update={"question": wording.ask_again(None if has_secrets else each.text)}))
    return asked


class Agenda:
    def __init__(self, compiled: CompiledConfig, request: Request, judgements: Judgements, *, chinese: bool) -> None:
        self._compiled = compiled
        self._request = request
        self._judgements = judgements
        self._chinese = chinese

    def of(self, state: Snapshot, unread: Sequence[Unread]) -> list[AgendaEntry]:
        """`unread` comes from `with_questions`. Every goal repeats the first one's question."""
        opened: dict[str | None, list[AgendaQuestion]] = defaultdict(list)
        for goal_id, question in open_questions(state):
            opened[goal_id].append(question)
        again = [AgendaQuestion(question=each.question, id=each.id) for each in unread[:1] if each.question]
        entries: list[AgendaEntry] = []
        for goal, waits in _waits(state):
            questions = opened.get(goal.id, [])
            if goal.understanding != "clear" and not questions:
                questions = opened.get(None, [])[:1] or [self._about_unclear(goal)]
            questions = [*questions, *self._about_fields(goal)]
            waits_for = [*(each.id for each in unread), *islice(waits, _MAX_WAITS)]
            kind = "asking" if questions else "waiting" if waits_for else "ready"
            entries.append(AgendaEntry(intent_id=goal.id, state=kind, questions=again + questions, waits_for=waits_for))
        return entries

    def _about_unclear(self, goal: Goal) -> AgendaQuestion:
        return AgendaQuestion(question=(CHINESE if self._chinese else ENGLISH).ask_more(goal.goal))

    def _about_fields(self, goal: Goal) -> list[AgendaQuestion]:
        """Drafts come first, since they are what the user has just spoken of."""
        asked = {each.field: (each.question, each.options) for each in goal.drafts}
        if schema := self._compiled.schema_for(goal.action):
            asking, selected = Asking(schema, self._chinese), self._compiled.goal_fields(self._request, goal.action)
            judgement = self._judgements.of(schema, goal.inputs, goal.drafts)
            # A turn has moved these into drafts. They are left only in a state that no turn has seen since.
            for field, objection in judgement.fallen.items():
                asked.setdefault(field, (asking.ask_anew(field, goal.inputs[field], objection), []))
            for field, objection in judgement.wanted.items():
                asked.setdefault(field, (asking.ask_about(field, None, objection), []))
            for field in selected:
                if field not in goal.inputs and field not in asked and judgement.requires(field):
                    asked[field] = asking.ask_for(field), []
            if not asked and schema.rules and (alternatives := judgement.alternatives(set(selected))):
                asked[alternatives[0]] = asking.ask_for_any(alternatives), []
            self._judgements.check_budget.spend(len(asked) + len(selected) // 64)
            asked = {field: (text, offers or asking.choices(field)) for field, (text, offers) in asked.items()}
        return [
            AgendaQuestion(question=text, field=field, options=each or None) for field, (text, each) in asked.items()
        ]


def _waits(state: Snapshot) -> Iterator[tuple[Goal, Iterator[str]]]:
    """Each goal in the order of `walk`, with what it waits for. What holds a goal up also holds up its parts."""
    earlier: dict[str, list[str]] = defaultdict(list)
    for relation in state.relations:
        if relation.kind in ("before", "conditional"):
            earlier[relation.to_id].append(relation.from_id)
        elif relation.kind == "depends_on":
            earlier[relation.from_id].append(relation.to_id)

    def under(goals: list[Goal], rules: list[_Rules], above: list[Goal]) -> Iterator[tuple[Goal, Iterator[str]]]:
        for goal in goals:
            in_force, lineage = [_Rules(goal.constraints), *rules] if goal.constraints else rules, [goal, *above]
            yield goal, chain(*(each.holding_up(goal) for each in in_force), _earlier_goals(earlier, lineage))
            if goal.children:
                yield from under(goal.children, in_force, lineage)

    return under(state.intents, [_Rules(state.constraints)], [])


def _earlier_goals(earlier: Mapping[str, list[str]], lineage: list[Goal]) -> Iterator[str]:
    """A parent may wait for its own parts. Those must not inherit that wait, or none of them could start."""
    for depth, goal in enumerate(lineage):
        if waited := earlier.get(goal.id):
            parts = _descendants(goal) if depth else set[str]()
            yield from (each for each in waited if each not in parts)


def _descendants(goal: Goal) -> set[str]:
    return {each for child in goal.children for each in (child.id, *_descendants(child))}


class _Rules:
    """The constraints of one owner that can make a goal wait."""

    def __init__(self, constraints: list[Constraint]) -> None:
        self._preconditions = [each.id for each in constraints if each.kind == "precondition"]
        self._not_yet = [each for each in constraints if each.forbids and each.not_yet]

    def holding_up(self, goal: Goal) -> Iterator[str]:
        yield from self._preconditions
        yield from (each.id for each in self._not_yet if holds_back(each, goal))
