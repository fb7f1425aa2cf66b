"""Executor mode: wait for a model slot, ask the model, and show it a rejected candidate so that it can mend it.

However a parse ends, it frees its slot and leaves the caller's state as it was.
"""

import math
from collections.abc import Sequence
from functools import partial

import anyio

from ..contract.errors import ErrorDetails, IntentError, internal_fault
from ..contract.model import Executor, ModelReply, ModelTask
from ..contract.plain import json_size
from ..contract.request import Request
from ..contract.result import IntentResult
from ..recognition.recognizer import Recognizer
from ..recognition.task import with_correction
from . import endings
from .load import run_by_size
from .machine import Clock, Life, OnTransition, Stateful
from .slots import Slots, Ticket
from .tables import PARSE
from .threads import on_this_loop

MAX_WAITING = 1024


class Parse(Stateful):
    table = PARSE

    def __init__(
        self,
        life: Life,
        recognizer: Recognizer,
        clock: Clock,
        observers: Sequence[OnTransition],
        session_id: str | None,
    ) -> None:
        super().__init__(life, clock, observers)
        self.recognizer = recognizer
        self.session_id = session_id
        timeout_ms = recognizer.config.timeout_ms
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + (timeout_ms / 1000 or math.inf))
        self._interrupt = on_this_loop(self._scope.cancel)
        self._disposed = False

    def dispose(self) -> None:
        self._disposed = True
        self._interrupt()

    async def run(self, request: Request, executor: Executor, slots: Slots) -> IntentResult:
        if slots.waiting >= MAX_WAITING:
            message = f"{MAX_WAITING} parses are already waiting for a model. Try again, or raise maxConcurrentParses."
            details = ErrorDetails(limit="maxWaitingParses", allowed=MAX_WAITING, unit="calls")
            raise IntentError("RESOURCE_LIMIT", message, "model", details, retryable=True)
        self.announce(request=request)
        try:
            with self._scope, Ticket(slots) as ticket:
                await ticket.granted.wait()
                if not self._interrupted():
                    self.fire("start")
                    if result := await self._generate(request, executor):
                        return result
        except IntentError:
            raise
        except Exception as fault:
            raise self._end("fail", internal_fault(fault)) from fault
        except BaseException:
            self._end("cancel", endings.cancelled())
            raise
        if self._disposed:
            raise self._end("dispose", endings.disposed())
        raise self._end("time_out", endings.timed_out(self.recognizer.config.timeout_ms))

    async def _generate(self, request: Request, executor: Executor) -> IntentResult | None:
        """The result, or None if the parse was interrupted."""
        size = json_size(request)
        first_task = task = await run_by_size(partial(self.recognizer.task, request), size)
        calls = 0
        while True:
            text = await self._ask(executor, task)
            calls += 1
            attempt = partial(self.recognizer.attempt, request, text, lambda: self.age, calls)
            outcome = await run_by_size(attempt, size + len(text), self.recognizer.compiled)
            if self._interrupted():
                return None
            if isinstance(outcome, IntentResult):
                self.fire("accept", candidate=text, result=outcome)
                return outcome
            if not outcome.violations:
                raise self._end("fail", outcome, text)
            if calls > self.recognizer.config.corrections:
                raise self._end("exhaust", outcome, text)
            self.fire("reject", candidate=text, error=outcome)
            task = with_correction(first_task, text, outcome.violations)

    async def _ask(self, executor: Executor, task: ModelTask) -> str:
        try:
            reply = await executor.generate(task)
        except IntentError as error:
            self._end("fail", error)
            raise
        except Exception as fault:
            # Its text is left to the chained exception, since it may hold a key.
            message = f"The executor failed with {type(fault).__name__}. Check the model's service and try again."
            raise self._end("fail", IntentError("MODEL_REQUEST_FAILED", message, "model")) from fault
        if not isinstance(reply, ModelReply):  # pyright: ignore[reportUnnecessaryIsInstance]
            message = f"The executor returned {type(reply).__name__}. Make it return ModelReply(text=...)."
            raise self._end("fail", IntentError("MODEL_REQUEST_FAILED", message, "model", retryable=False))
        if reply.status != "completed":
            raise self._end("fail", endings.cancelled(reply.status))
        return reply.text

    def _interrupted(self) -> bool:
        timeout_ms = self.recognizer.config.timeout_ms
        return self._disposed or 0 < timeout_ms <= self.age * 1000

    def _end(self, event: str, error: IntentError, candidate: str | None = None) -> IntentError:
        self.fire(event, candidate=candidate, error=error)
        return error
