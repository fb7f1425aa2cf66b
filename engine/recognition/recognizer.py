"""The one recognition path that both modes share. A candidate is applied whole or not at all."""

from collections.abc import Callable, Mapping

from ..contract.config import IntentConfig
from ..contract.errors import IntentError, internal_fault
from ..contract.ids import NewId
from ..contract.model import ModelTask
from ..contract.request import Request, read_request
from ..contract.result import Diagnostics, IntentResult
from .compiled_config import CompiledConfig
from .constraints import edit_constraints
from .decisions import find_removals, read_decisions, remove_withdrawn
from .fields import settle_fields
from .goals import edit_goals
from .questions import raise_questions, settle_questions
from .reading import read_candidate
from .relations import edit_relations
from .report import report
from .task import build_task
from .transaction import Transaction


class Recognizer:
    def __init__(self, config: IntentConfig, new_id: NewId) -> None:
        self.config = config
        self.compiled = CompiledConfig(config)
        self._new_id = new_id

    def read(self, arguments: Mapping[str, object]) -> Request:
        request = read_request(arguments, self.config.limits)
        self.compiled.check_selection(request)
        return request

    def task(self, request: Request) -> ModelTask:
        return build_task(self.compiled, request)

    def recognise(self, request: Request, text: str) -> IntentResult:
        """The result of a candidate, without diagnostics. Each step notes its violations and goes on."""
        txn = Transaction(self.compiled, request, read_candidate(text, self.config.limits), self._new_id)
        edit_goals(txn)
        find_removals(txn)
        edit_constraints(txn)
        edit_relations(txn)
        read_decisions(txn)
        raise_questions(txn)
        settle_fields(txn)
        txn.violations.raise_any()
        remove_withdrawn(txn)
        settle_questions(txn)
        return report(txn)

    def attempt(
        self, request: Request, text: str, elapsed: Callable[[], float], model_calls: int
    ) -> IntentResult | IntentError:
        """`recognise` for a state machine: any failure comes back as an error, to become an event."""
        try:
            result = self.recognise(request, text)
        except IntentError as error:
            return error
        except Exception as fault:
            return internal_fault(fault)
        if not self.compiled.output_for(request).diagnostics:
            return result
        diagnostics = Diagnostics(duration_ms=round(elapsed() * 1000), model_call_count=model_calls)
        return result.model_copy(update={"diagnostics": diagnostics})
