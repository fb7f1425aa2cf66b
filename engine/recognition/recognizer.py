"""The one recognition path that both modes share. A candidate is applied whole or not at all."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from ..contract.config import IntentConfig
from ..contract.errors import IntentError, internal_fault
from ..contract.ids import NewId
from ..contract.model import ModelTask, Usage
from ..contract.request import Request, read_request
from ..contract.result import AgendaEntry, Diagnostics, IntentResult, Unread
from ..contract.snapshot import Goal, Snapshot
from ..schema.business import BusinessSchema
from ..values.exact import with_integers
from .agenda import Agenda, Judgements, asks_in_chinese, with_questions
from .compiled_config import CompiledConfig
from .constraints import edit_constraints
from .decisions import find_removals, read_decisions, remove_withdrawn
from .fields import settle_fields
from .goals import edit_goals
from .noticing import check_noticing
from .questions import raise_questions, settle_questions
from .reading import read_candidate
from .relations import edit_relations
from .report import report
from .task import build_task
from .texts import check_texts
from .transaction import Transaction


class Recognizer:
    def __init__(self, config: IntentConfig, new_id: NewId) -> None:
        self.config = config
        self.compiled = CompiledConfig(config)
        self._new_id = new_id

    def read(self, arguments: Mapping[str, object]) -> Request:
        request = read_request(arguments, self.config.limits)
        self.compiled.check_selection(request)
        if isinstance(request.fields, list) and len(distinct := list(dict.fromkeys(request.fields))) < len(
            request.fields
        ):
            # The selection is read again for each goal, so repeats would multiply the work.
            request = request.model_copy(update={"fields": distinct})
        return with_integers(request, self._schemas_of) if self.compiled.schema or self.compiled.labels else request

    def _schemas_of(self, goal: Goal | None) -> list[BusinessSchema]:
        schemas = (self.compiled.schema_for(goal.action), self.compiled.labels) if goal else (self.compiled.schema,)
        return [each for each in schemas if each]

    def task(self, request: Request) -> ModelTask:
        return build_task(self.compiled, request)

    def agenda(
        self,
        state: Snapshot,
        fields: Sequence[str] | Literal["all"] | None = None,
        unread: Sequence[Unread] = (),
        text: str = "",
        baseline: Snapshot | None = None,
    ) -> list[AgendaEntry]:
        """The agenda of a state outside a turn. With no language set, its questions follow the script of `text`."""
        request = Request.model_construct(input=text, fields=fields if fields in (None, "all") else list(fields or ()))
        judgements = Judgements(self.config.limits.max_validation_checks)
        agenda = Agenda(self.compiled, request, judgements, chinese=asks_in_chinese(self.compiled, request, state))
        return agenda.of(state, self.with_questions(unread), baseline)

    def with_questions(self, unread: Sequence[Unread]) -> list[Unread]:
        """Unread messages, each with the question that asks for it again."""
        return with_questions(self.compiled, unread)

    def recognise(self, request: Request, text: str, new_id: NewId | None = None) -> IntentResult:
        """The result of a candidate, without diagnostics. Each step notes its violations and goes on."""
        candidate = read_candidate(text, self.config.limits)
        txn = Transaction(self.compiled, request, candidate, new_id or self._new_id)
        edit_goals(txn)
        find_removals(txn)
        edit_constraints(txn)
        edit_relations(txn)
        read_decisions(txn)
        raise_questions(txn)
        settle_fields(txn)
        check_texts(txn)
        check_noticing(txn)
        txn.violations.raise_any()
        remove_withdrawn(txn)
        settle_questions(txn)
        return self.compiled.conceal(report(txn))

    def attempt(
        self,
        request: Request,
        text: str,
        elapsed: Callable[[], float],
        model_calls: int,
        *,
        usage: Usage | None = None,
        new_id: NewId | None = None,
    ) -> IntentResult | IntentError:
        """`recognise` for a state machine: any failure comes back as an error, to become an event."""
        try:
            result = self.recognise(request, text, new_id)
        except IntentError as error:
            return error
        except Exception as fault:
            return internal_fault(fault)
        if not self.compiled.output_for(request).diagnostics:
            return result
        diagnostics = Diagnostics(
            duration_ms=round(elapsed() * 1000),
            model_call_count=model_calls,
            input_tokens=usage.input_tokens if usage else None,
            output_tokens=usage.output_tokens if usage else None,
        )
        return result.model_copy(update={"diagnostics": diagnostics})
