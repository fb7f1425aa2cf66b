"""Executor mode: wait for a model slot, ask the model, and show it a rejected candidate so that it can mend it.

However a parse ends, it frees its slot, and only an accepted one changes its base.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Lock

import anyio

from ..contract.errors import ErrorDetails, IntentError, internal_fault
from ..contract.model import Executor, ModelReply, ModelTask, Usage, executor_error, reported_usage, total_usage
from ..contract.plain import json_size
from ..contract.request import Request
from ..contract.result import IntentResult
from ..recognition.recognizer import Recognizer
from ..recognition.task import with_correction
from . import errors
from .fair_queue import FairQueue
from .machine import Clock, Life, OnTransition, Stateful, Transition, decide, tell
from .submission import Base, Submission
from .tables import PARSE
from .threads import on_this_loop, run_by_size

MAX_WAITING = 1024
"""For one caller. Past four times as many in all, only a caller with none waiting is admitted."""


@dataclass(frozen=True)
class ParseOptions:
    session_id: str | None = None
    caller: Hashable = None
    """Callers take turns at the model."""
    load_base: Callable[[], Base] = Base
    blocks: bool = False
    """Whether loading and committing the base waits for a disk or a network."""


@dataclass
class _Facts(Submission):
    disposed: bool = False

    @property
    def mendable(self) -> bool:
        return self.candidate_valid or bool(self.error.violations)


class Parse(Stateful):
    table = PARSE

    def __init__(
        self,
        life: Life,
        request: Request,
        recognizer: Recognizer,
        clock: Clock,
        observers: Sequence[OnTransition],
        options: ParseOptions,
    ) -> None:
        super().__init__(life, clock, options.session_id)
        self.recognizer = recognizer
        self.usage: Usage | None = None
        """The tokens that the model reported, summed over the rounds."""
        self._request = request
        self._observers = observers
        self._options = options
        self._calls = 0
        self._lock = Lock()
        timeout_ms = recognizer.config.timeout_ms
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + (timeout_ms / 1000 or math.inf))
        self._interrupt = on_this_loop(self._scope.cancel)
        self._disposed = False

    def dispose(self) -> None:
        self._disposed = True
        self._interrupt()

    async def run(self, executor: Executor, queue: FairQueue) -> IntentResult:
        _require_room(*queue.waiting(self._options.caller))
        tell(self._observers, [self.transition(request=self._request)])
        step = None
        try:
            with self._scope, queue.join(self._options.caller) as granted:
                await granted.wait()
                step = await self._generate(executor)
            step = step or self._fire("interrupt")
        except Exception as fault:
            step = self._fire("fail", error=fault if isinstance(fault, IntentError) else internal_fault(fault))
        except BaseException:
            self._fire("cancel", error=errors.cancelled())
            raise
        if step and step.result:
            return step.result
        raise (step and step.error) or errors.cancelled()

    async def _generate(self, executor: Executor) -> Transition | None:
        """Go on until the table ends the parse, and return that last step."""
        step = self._fire("start")
        size, rules = json_size(self._request), self.recognizer.compiled.rule_count
        first_task = task = await run_by_size(partial(self.recognizer.task, self._request), size)
        while step and not self.table.is_final(step.target):
            if step.error and step.candidate is not None:
                task = with_correction(first_task, step.candidate, step.error.violations)
            text = await self._ask(executor, task)
            submit = partial(self._fire, "submit", text, load_base=self._options.load_base)
            step = await run_by_size(submit, size + len(text), rules, blocks=self._options.blocks)
        return step

    async def _ask(self, executor: Executor, task: ModelTask) -> str:
        with reported_usage() as reported:
            try:
                reply = await executor.generate(task)
            except IntentError:
                raise
            except Exception as fault:
                raise executor_error(fault) from fault
            finally:
                self.usage = total_usage(self.usage, *reported)
        if not isinstance(reply, ModelReply):  # pyright: ignore[reportUnnecessaryIsInstance]
            message = f"The executor returned {type(reply).__name__}. Make it return ModelReply(text=...)."
            raise IntentError("MODEL_REQUEST_FAILED", message, "model", retryable=False)
        self._calls += 1
        # A reply that was refused or cut short has cost tokens too.
        self.usage = total_usage(self.usage, reply.usage)
        if reply.status != "completed":
            raise errors.cancelled(reply.status)
        return reply.text

    def _fire(
        self, trigger: str, text: str = "", *, error: IntentError | None = None, load_base: Callable[[], Base] = Base
    ) -> Transition | None:
        while True:
            old, base = self._life, load_base()
            left = self._calls <= self.recognizer.config.corrections
            facts = _Facts(
                self.recognizer,
                base,
                lambda: self._request,
                text,
                self.age,
                left,
                self._calls,
                self.usage,
                self._disposed,
            )
            if (row := decide(self.table, old.state, trigger, facts)) is None:
                return None
            carried = facts.carried(row, error)
            new = old.after(row, self._clock(), carried.get("error"))
            step = self.transition(new, **carried)
            writes = base.follow(step) if step.result else []
            # A caller's cancellation can arrive while a worker thread is still checking the candidate.
            with self._lock:
                if self._life is not old or not base.commit(writes):
                    continue
                self._life = new
            tell(self._observers, [step, *base.steps])
            return step


def _require_room(own: int, total: int) -> None:
    if own >= MAX_WAITING or (own and total >= 4 * MAX_WAITING):
        message = f"{own} parses of this caller are already waiting. Try again, or raise maxConcurrentParses."
        details = ErrorDetails(limit="maxWaitingParses", allowed=MAX_WAITING, unit="calls")
        raise IntentError("RESOURCE_LIMIT", message, "model", details, retryable=True)
