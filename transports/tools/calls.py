"""What each tool does: one engine event, and its outcome as a tool result. A failure is an answer, never a crash."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from mcp_types import CallToolResult, TextContent

from ...engine.contract.errors import IntentError, internal_fault
from ...engine.contract.plain import json_text
from ...engine.lifecycle import endings
from ...engine.lifecycle.handoff import Handoff
from ...engine.lifecycle.intent import Intent
from ...engine.lifecycle.load import rough_size, run_by_size
from ...engine.lifecycle.session import Session
from .arguments import Cancellation, Submission, instance_in, read_as, request_in, text_in

_T = TypeVar("_T")
_log = logging.getLogger("intent_runtime")


@dataclass(frozen=True, slots=True)
class Call:
    session: Session
    instances: Mapping[str, Intent]
    """Those that this caller may use."""
    arguments: Mapping[str, object]

    async def prepare(self) -> CallToolResult:
        intent, previous = instance_in(self.arguments, self.instances), text_in(self.arguments, "previous")

        def work() -> CallToolResult:
            request = request_in(self.arguments, apart_from=("instance", "previous"))
            handoff = self.session.prepare(intent, request, previous)
            ticket = {"kind": "model_task", "requestId": handoff.id, "submissionToken": handoff.record.token}
            # The task is made for this call alone, so it needs no copy.
            task = handoff.task
            parts = {"instructions": task.instructions, "input": task.input, "outputSchema": task.output_schema}
            return _success(ticket | parts)

        return await self._run(work, self._handoff(previous, "previous") if previous else None)

    async def accept(self) -> CallToolResult:
        given = read_as(Submission, self.arguments)

        def work() -> CallToolResult:
            result = self.session.accept(given.request_id, given.submission_token, given.candidate_text)
            return _success(result.to_dict())

        return await self._run(work, self._handoff(given.request_id))

    async def cancel(self) -> CallToolResult:
        given = read_as(Cancellation, self.arguments)
        self._handoff(given.request_id)
        return _success({"requestId": given.request_id, "status": self.session.cancel(given.request_id, given.reason)})

    async def parse(self) -> CallToolResult:
        intent = instance_in(self.arguments, self.instances)
        request = await self._run(lambda: intent.read(request_in(self.arguments, apart_from=("instance",))))
        return _success((await intent.run(request, session_id=self.session.id)).to_dict())

    async def _run(self, work: Callable[[], _T], handoff: Handoff | None = None) -> _T:
        size = rough_size(self.arguments)
        if handoff is None:
            return await run_by_size(work, size)
        return await run_by_size(work, size + handoff.size, handoff.recognizer.compiled)

    def _handoff(self, request_id: str, key: str = "requestId") -> Handoff | None:
        """One of an instance that this caller may not use does not exist for it."""
        handoff = self.session.shelf.peek(request_id)
        if handoff and all(each.recognizer is not handoff.recognizer for each in self.instances.values()):
            raise endings.not_found(key)
        return handoff


def failure(cause: Exception) -> CallToolResult:
    if not isinstance(cause, IntentError):
        cause = internal_fault(cause)
        _log.error(cause.message)
    # One from a worker thread is in a cycle with its frames, which would keep the arguments until a collection.
    cause.__traceback__ = None
    return CallToolResult(content=[TextContent(text=json_text({"error": cause.to_dict()}))], is_error=True)


def _success(body: dict[str, Any]) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=json_text(body))], structured_content=body)
