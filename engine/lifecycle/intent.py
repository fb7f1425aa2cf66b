"""One configured recogniser, and the way into both modes. It keeps no history between calls."""

import time
from collections.abc import Mapping
from threading import Lock, RLock
from typing import Self, Unpack
from weakref import WeakSet

import anyio.lowlevel

from ..contract.config import IntentConfig, IntentSettings, read_config
from ..contract.errors import IntentError
from ..contract.ids import NewId, random_id, secret_id
from ..contract.request import Request, RequestOptions, wire_arguments
from ..contract.result import IntentResult
from ..recognition.recognizer import Recognizer
from . import endings
from .handoff import Handoff, HandoffRecord
from .machine import Clock, Life, OnTransition
from .parse import Parse
from .slots import Slots
from .tables import HANDOFF, PARSE
from .threads import run_blocking


class Intent:
    """Turns messages into checked intent: `prepare` for a model that you call, `parse` for the `executor`.

    It is safe to share between tasks and threads. `clock` and `new_id` are there for tests to replace.
    """

    def __init__(
        self,
        *,
        on_transition: OnTransition | None = None,
        clock: Clock = time.monotonic,
        new_id: NewId = random_id,
        **settings: Unpack[IntentSettings],
    ) -> None:
        self.config: IntentConfig = read_config(settings)
        self.recognizer = Recognizer(self.config, new_id)
        self.new_id = new_id
        self._clock = clock
        self._observers = [on_transition] if on_transition else []
        self._slots = Slots(self.config.limits.max_concurrent_parses)
        self._lock = Lock()
        # Weak, so that a handoff which its caller abandons is simply collected.
        self._live: WeakSet[Handoff | Parse] = WeakSet()
        self._disposed = False

    def prepare(self, input: str, **options: Unpack[RequestOptions]) -> Handoff:
        """Start a recognition for a model of your own. It does no I/O."""
        request = self.read(wire_arguments(input, options))
        handoff = self.hand_off(request)
        handoff.announce(request=request)
        return handoff

    async def parse(self, input: str, **options: Unpack[RequestOptions]) -> IntentResult:
        """Recognise a message with the executor. Cancelling the calling task cancels the model request."""
        return await self.run(self.read(wire_arguments(input, options)))

    def parse_sync(self, input: str, **options: Unpack[RequestOptions]) -> IntentResult:
        """`parse` for code that is not asynchronous, notebooks included."""
        return run_blocking(self.parse(input, **options))

    def observe(self, callback: OnTransition) -> None:
        """Add an `on_transition` callback. It runs inside the transition, so it should be quick."""
        self._observers.append(callback)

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

    # The steps that `prepare` and `parse` are made of. Sessions and conversations use them one by one.

    def read(self, arguments: Mapping[str, object]) -> Request:
        """Check a request, given under its wire names, against this instance."""
        if self._disposed:
            raise endings.disposed()
        return self.recognizer.read(arguments)

    def hand_off(
        self,
        request: Request,
        *,
        keeper: OnTransition | None = None,
        lock: "RLock | None" = None,
        session_id: str | None = None,
        previous: str | None = None,
    ) -> Handoff:
        """A handoff that is yet to be announced. `keeper` sees its steps too, under the `lock` that it shares."""
        record = HandoffRecord(
            id=secret_id("h"),
            state=HANDOFF.initial,
            born=self._clock(),
            request=request.to_json().encode(),
            token=secret_id("t"),
            session_id=session_id,
            previous=previous,
        )
        observers = [*self._observers, keeper] if keeper else self._observers
        handoff = Handoff(record, self.recognizer, self._clock, observers, lock or RLock())
        self._adopt(handoff)
        return handoff

    async def run(self, request: Request, *, session_id: str | None = None) -> IntentResult:
        """Parse a request that `read` has checked."""
        if self.config.executor is None:
            message = "parse needs a model. Give Intent an executor, or use prepare with a model of your own."
            raise IntentError("EXECUTOR_NOT_CONFIGURED", message, "config")
        life = Life(self.new_id("p"), PARSE.initial, self._clock())
        parse = Parse(life, self.recognizer, self._clock, self._observers, session_id)
        self._adopt(parse)
        return await parse.run(request, self.config.executor, self._slots)

    def _adopt(self, work: Handoff | Parse) -> None:
        with self._lock:
            if self._disposed:
                raise endings.disposed()
            self._live.add(work)
