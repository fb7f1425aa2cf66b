"""The agenda: for each goal, whether it can be acted on now, and if not, what to ask or to wait for.

It is a function of the state alone, so it is as right for a goal that no turn has touched for hours as for a new one.
"""

from collections.abc import Callable, Sequence

from ..contract.result import AgendaEntry, AgendaQuestion, Unread
from ..contract.snapshot import Goal, Snapshot
from ..fields.wording import Wording
from .compiled_config import CompiledConfig


def agenda_of(
    compiled: CompiledConfig, state: Snapshot, selected: Callable[[Goal], Sequence[str]], unread: Sequence[Unread]
) -> list[AgendaEntry]:
    entries: list[AgendaEntry] = []
    for goal in state.walk():
        questions = [AgendaQuestion(question=each.question, field=each.field) for each in goal.drafts]
        if schema := compiled.schema:
            missing = [name for name in selected(goal) if name in schema.required and name not in goal.inputs]
            wording = Wording(schema, compiled.config.chinese)
            questions += [AgendaQuestion(question=wording.ask_for(name), field=name) for name in missing]
        waits = [each.id for each in state.constraints_for(goal.id) if each.kind == "precondition"]
        waits += [each.from_id for each in state.relations if each.kind == "before" and each.to_id == goal.id]
        waits += [each.to_id for each in state.relations if each.kind == "depends_on" and each.from_id == goal.id]
        waits += [each.id for each in unread]
        kind = "asking" if questions or goal.understanding != "clear" else "waiting" if waits else "ready"
        entries.append(AgendaEntry(intent_id=goal.id, state=kind, questions=questions, waits_for=waits))
    return entries
