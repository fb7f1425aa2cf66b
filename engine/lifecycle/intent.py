"""One configured recogniser, and the way into both modes. It keeps no history between calls."""

import time
from collections.abc import Callable, Mapping
from threading import Lock
from typing import Any, Self, Unpack
from weakref import WeakSet

import anyio.lowlevel

from ..contract.config import IntentConfig, IntentSettings, read_config
from ..contract.errors import IntentError
from ..contract.ids import NewId, random_id
from ..contract.request import Request, RequestOptions, wire_arguments
from ..contract.result import IntentResult
from ..contract.snapshot import Goal
from ..recognition.recognizer import Recognizer
from . import errors
from .fair_queue import FairQueue
from .handoff import Handoff, HandoffRecord, Keeper, LocalKeeper
from .machine import Clock, Life, OnTransition, tell
from .parse import Parse, ParseOptions
from .submission import Base
from .tables import PARSE
from .threads import reset_after_fork, run_blocking


class Intent:
    """Turns messages into checked intent: `prepare` for a model that you call, `parse` for the `executor`.

    It is safe to share between tasks and threads. `clock` and `new_id` are there for tests to replace.
    """

    def __init__(
        self,
        *,
        on_transition: OnTransition | None = None,
        clock: Clock = time.time,
        new_id: NewId = random_id,
        **settings: Unpack[IntentSettings],
    ) -> None:
        self.config: IntentConfig = read_config(settings)
        self.recognizer = Recognizer(self.config, new_id)
        self.new_id = new_id
        self.clock = clock
        self.observers = [on_transition] if on_transition else []
        self._queue = FairQueue(self.config.limits.max_concurrent_parses)
        self._disposed = False
        # Weak, so that a handoff which its caller abandons is simply collected.
        self._live: WeakSet[Handoff | Parse] = WeakSet()
        self._lock = Lock()
        reset_after_fork(self)

    def prepare(self, input: str, **options: Unpack[RequestOptions]) -> Handoff:
        """Start a recognition for a model of your own. It does no I/O."""
        return self.hand_off(self.read(wire_arguments(input, options)))

    async def parse(self, input: str, **options: Unpack[RequestOptions]) -> IntentResult:
        """Recognise a message with the executor. Cancelling the calling task cancels the model request."""
        return await self.run(self.read(wire_arguments(input, options)))

    def parse_sync(self, input: str, **options: Unpack[RequestOptions]) -> IntentResult:
        """`parse` for code that is not asynchronous, notebooks included."""
        return run_blocking(self.parse(input, **options))

    def typed(self, goal: Goal) -> Any:
        """A goal's values as its action's own type. It never fails on a ready goal, and is None with no action."""
        return self.recognizer.compiled.typed(goal)

    def observe(self, callback: OnTransition) -> None:
        """Add an `on_transition` callback. It runs after each step is committed, and the caller waits for it."""
        self.observers.append(callback)

    def close(self) -> None:
        """`dispose` for code that is not asynchronous."""
        with self._lock:
            self._disposed = True
            live = list(self._live)
        for each in live:
            each.dispose()

    async def dispose(self) -> None:
        """Cancel every open handoff and parse, and refuse new ones. The executor stays its owner's to close."""
        self.close()
        await anyio.lowlevel.cancel_shielded_checkpoint()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.dispose()

    # The steps that `prepare` and `parse` are made of. Servers and conversations use them one by one.

    def read(self, arguments: Mapping[str, object]) -> Request:
        """Check a request, given under its wire names, against this instance."""
        self.require_open()
        return self.recognizer.read(arguments)

    def hand_off(
        self, request: Request, load_base: Callable[[], Base] = Base, session_id: str | None = None
    ) -> Handoff:
        """Open a handoff that the caller holds, for a request that `read` has checked."""
        record = HandoffRecord.new(request, self.clock()).changed(session_id=session_id)
        handoff = self.handle(record, LocalKeeper(record, load_base))
        self._adopt(handoff)
        tell(self.observers, [handoff.transition(request=request)])
        return handoff

    def handle(self, record: HandoffRecord, keeper: Keeper) -> Handoff:
        """A handle on one of this instance's handoffs, wherever its record is kept."""
        return Handoff(record, keeper, self.recognizer, self.clock, self.observers)

    async def run(self, request: Request, options: ParseOptions | None = None) -> IntentResult:
        """Parse a request that `read` has checked."""
        if self.config.executor is None:
            message = "parse needs a model. Give Intent an executor, or use prepare with a model of your own."
            raise IntentError("EXECUTOR_NOT_CONFIGURED", message, "config")
        life = Life.begin(PARSE, self.new_id("p"), self.clock())
        parse = Parse(life, request, self.recognizer, self.clock, self.observers, options or ParseOptions())
        self._adopt(parse)
        return await parse.run(self.config.executor, self._queue)

    def require_open(self) -> None:
        if self._disposed:
            raise errors.disposed()

    def reset(self) -> None:
        """In a forked child, the lock may be held by a thread that is not there."""
        self._lock = Lock()

    def _adopt(self, recognition: Handoff | Parse) -> None:
        with self._lock:
            self.require_open()
            self._live.add(recognition)
