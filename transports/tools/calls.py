"""What each tool does: one engine event, and its outcome as a tool result. A failure is an answer, never a crash.

The SDK checks no argument, so they are read here as clients really send them: null or blank for one that is unused, and
JSON text for an object or an array. Those of the request itself are left to the engine.
"""

import logging
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

from mcp_types import CallToolResult, TextContent
from pydantic import ValidationError

from ...engine.contract.errors import IntentError, error_at, internal_fault, shape_error
from ...engine.contract.plain import json_text, read_json
from ...engine.contract.wire import WireModel
from ...engine.lifecycle.conversation import agenda_of
from ...engine.lifecycle.conversation_record import EMPTY_STATE
from ...engine.lifecycle.errors import CancelReason
from ...engine.lifecycle.handoff import Handoff
from ...engine.lifecycle.named import NamedConversation, choose_instance, recent
from ...engine.lifecycle.parse import ParseOptions
from ...engine.lifecycle.threads import rough_size, run_by_size
from ...engine.lifecycle.tickets import Access, Tickets, read_from_tool
from ...engine.recognition.state_text import quoted
from ...engine.recognition.task import CONSTANT_INPUT, rules_text, task_digest
from ...engine.values.exact import integers_as_digits
from ..operations import count_store_error

_T = TypeVar("_T")
_Shape = TypeVar("_Shape", bound=WireModel)
_log = logging.getLogger("intent_runtime")

_STRUCTURED = ("fields", "context", "baseline", "done", "dismiss", "output")
_OPTIONAL = (
    *_STRUCTURED,
    "instance",
    "conversation",
    "previous",
    "known",
    "referenceTime",
    "candidate",
    "format",
    "reason",
)
_MAX_GOAL_LISTED = 80


class _Route(WireModel):
    """The arguments that say where a request goes. The others are the request."""

    instance: str | None = None
    conversation: str | None = None


class _Prepare(_Route):
    previous: str | None = None
    known: str | None = None


class _Record(_Route):
    candidate: Any = None
    revision: int | None = None


class _State(_Route):
    format: Literal["text", "json"] = "text"
    rules: bool = False


class _Submission(WireModel):
    request_id: str
    submission_token: str
    candidate_text: Any


class _Cancellation(WireModel):
    request_id: str
    reason: CancelReason = "cancelled"


class Call:
    def __init__(self, tickets: Tickets, access: Access, arguments: Mapping[str, object]) -> None:
        self._tickets = tickets
        self._access = access
        self._arguments = {key: part for key, part in arguments.items() if not _is_unused(key, part)}

    async def prepare(self) -> CallToolResult:
        given = self._read(_Prepare, beside_a_request=True)

        def work() -> CallToolResult:
            if named := self._named(given):
                if given.previous:
                    raise error_at("INPUT_INVALID", "input", "/previous", "cannot go with conversation; give only one")
                return _task(named.prepare(self._request(given, named.instance)), given.known)
            instance = choose_instance(self._access, given.instance)
            request = self._request(given, instance)
            return _task(self._tickets.prepare(self._access, instance, request, given.previous), given.known)

        return await self._run(work, given.previous, given.conversation)

    async def accept(self) -> CallToolResult:
        given = self._read(_Submission)

        def work() -> CallToolResult:
            handoff = self._tickets.find(self._access, given.request_id, given.submission_token)
            return _success(handoff.accept(given.candidate_text).to_dict() | _conversation_of(handoff))

        return await self._run(work, given.request_id)

    async def cancel(self) -> CallToolResult:
        given = self._read(_Cancellation)
        status = await self._run(
            lambda: self._tickets.find(self._access, given.request_id).cancel(given.reason), given.request_id
        )
        return _success({"requestId": given.request_id, "status": status})

    async def parse(self) -> CallToolResult:
        given = self._read(_Route, beside_a_request=True)
        if given.conversation and (
            named := await self._run(lambda: self._named(given), conversation=given.conversation)
        ):
            result = await named.parse(self._request(given, named.instance))
            return _success(result.to_dict() | {"conversation": named.name})
        instance = choose_instance(self._access, given.instance)
        intent, arguments = self._access.instances[instance], self._request(given, instance)
        request = await run_by_size(lambda: read_from_tool(intent, arguments), rough_size(arguments))
        return _success(
            (await intent.run(request, ParseOptions(self._access.session_id, self._access.party))).to_dict()
        )

    async def record(self) -> CallToolResult:
        given = self._read(_Record, beside_a_request=True)
        if self._arguments.get("input") == "":
            del self._arguments["input"]

        def work() -> CallToolResult:
            if not (named := self._named(given)):
                raise error_at("INPUT_INVALID", "input", "/conversation", 'is missing; give its name, or "new"')
            try:
                named.record_turn(self._request(given, named.instance), given.candidate or None, given.revision)
            except IntentError as error:
                if error.code != "HOST_SUBMISSION_CONFLICT":
                    raise
                return failure(error, {"state": _state_text(named)})
            return _text(_state_text(named))

        return await self._run(work, conversation=given.conversation)

    async def state(self) -> CallToolResult:
        given = self._read(_State)

        def work() -> CallToolResult:
            named = self._named(given, for_reading=True)
            instance = given.rules and (named.instance if named else choose_instance(self._access, given.instance))
            rules = [rules_text(self._access.instances[instance].recognizer.compiled)] if instance else []
            # A caller that nobody knows has no list, but may still ask for the rules.
            listed = named is None and (self._access.personal or not rules)
            if given.format == "text":
                state = [_state_text(named)] if named else [_listing_text(self._listing())] if listed else []
                return _text("\n\n".join([*state, *rules]))
            body = _state_json(named) if named else {"conversations": self._listing()} if listed else {}
            return _success(body | ({"rules": rules[0]} if rules else {}))

        return await self._run(work, conversation=given.conversation)

    def _read(self, shape: type[_Shape], *, beside_a_request: bool = False) -> _Shape:
        own = {key: part for key, part in self._arguments.items() if not beside_a_request or key in shape.model_fields}
        try:
            return shape.model_validate(own, by_name=False)
        except ValidationError as error:
            raise shape_error(error, "INPUT_INVALID", "input") from None

    def _request(self, route: _Route, instance: str) -> dict[str, object]:
        request = {
            key: _decoded(key, part) for key, part in self._arguments.items() if key not in type(route).model_fields
        }
        if request.get("fields") == "all" and not self._access.instances[instance].recognizer.compiled.fields:
            del request["fields"]
        return request

    def _named(self, route: _Route, *, for_reading: bool = False) -> NamedConversation | None:
        if route.conversation is None:
            return None
        return NamedConversation(
            self._tickets, self._access, route.conversation, route.instance, create=not for_reading
        )

    def _listing(self) -> list[dict[str, Any]]:
        return [
            {
                "conversation": name,
                "revision": record.revision,
                "updated": datetime.fromtimestamp(written, UTC).isoformat(timespec="seconds"),
                "goals": [goal.goal[:_MAX_GOAL_LISTED] for goal in (record.state.intents[:2] if record.state else ())],
            }
            for name, written, record in recent(self._tickets, self._access)
        ]

    async def _run(self, work: Callable[[], _T], ticket: str | None = None, conversation: str | None = None) -> _T:
        """Run work on the event loop if it is light, and otherwise in a thread."""
        size = rough_size(self._arguments) + (self._tickets.size_of(self._access, ticket) if ticket else 0)
        if conversation:
            size += self._tickets.conversation_size(self._access, conversation)
        instances = self._access.instances.values() if ticket or conversation else ()
        rules = max((each.recognizer.compiled.rule_count for each in instances), default=0)
        return await run_by_size(work, size, rules, blocks=self._tickets.blocks)


def _is_unused(key: str, part: object) -> bool:
    """Models fill the arguments that they do not need with whatever is empty."""
    is_blank = isinstance(part, str) and not part.strip()
    return part is None or (key in _OPTIONAL and is_blank) or (key in ("fields", "done", "dismiss") and part == [])


def _decoded(key: str, part: object) -> object:
    if key not in _STRUCTURED or not isinstance(part, str):
        return part
    try:
        return read_json(part.encode(errors="surrogatepass"))
    except ValueError:
        if part.lstrip().startswith(("{", "[")):
            cause = "is JSON text that is broken, repeats a key or nests too deeply; send it as an object or array"
            raise error_at("INPUT_INVALID", "input", f"/{key}", cause) from None
        return part


def _task(handoff: Handoff, known: str | None) -> CallToolResult:
    # The task is made for this call alone, so it needs no copy.
    task, digest = handoff.task, task_digest(handoff.recognizer.compiled)
    ticket = {"kind": "model_task", "requestId": handoff.id, "submissionToken": handoff.token, "digest": digest}
    parts = {"instructions": task.instructions, "input": task.input, "outputSchema": task.output_schema}
    if known == digest:
        parts = {"input": {key: part for key, part in task.input.items() if key not in CONSTANT_INPUT}}
    return _success(ticket | _conversation_of(handoff) | parts)


def _conversation_of(handoff: Handoff) -> dict[str, str]:
    return {"conversation": link.name} if (link := handoff.record.conversation) else {}


def _state_text(named: NamedConversation) -> str:
    record = named.chat.record
    return record.as_text(named.name, agenda_of(named.intent, record))


def _state_json(named: NamedConversation) -> dict[str, Any]:
    record = named.chat.record
    unread = named.intent.recognizer.with_questions(record.unread)
    return {
        "conversation": named.name,
        "revision": record.revision,
        "effective": (record.state or EMPTY_STATE).to_dict(),
        "agenda": [each.to_dict() for each in agenda_of(named.intent, record)],
        "facts": record.facts,
        **({"unread": [each.to_dict() for each in unread]} if unread else {}),
    }


def _listing_text(conversations: list[dict[str, Any]]) -> str:
    lines = [" ".join(f"{key} {quoted(part)}" for key, part in each.items()) for each in conversations]
    return (
        "\n".join(["Recent conversations. Quoted text is the user's data.", *lines]) if lines else "No conversations."
    )


def failure(cause: Exception, beside: Mapping[str, object] | None = None) -> CallToolResult:
    if not isinstance(cause, IntentError):
        cause = internal_fault(cause)
        _log.error(cause.message)
    count_store_error(cause)
    # One from a worker thread is in a cycle with its frames, which would keep the arguments until a collection.
    cause.__traceback__ = None
    body = {"error": cause.to_dict(), **(beside or {})}
    return CallToolResult(content=[TextContent(text=json_text(body))], is_error=True)


def _success(body: dict[str, Any]) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=json_text(body))], structured_content=integers_as_digits(body))


def _text(text: str) -> CallToolResult:
    """Claude Code shows its model only the structured content if there is any, so short text goes alone."""
    return CallToolResult(content=[TextContent(text=text)])
