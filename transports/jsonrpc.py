"""From a client's bytes to a JSON-RPC message. What cannot be read exactly is answered with an error, never mended.

The SDK's own reader replaces bad UTF-8, keeps the last of two equal keys, and leaves a broken line unanswered.
"""

import json
import re
from typing import Any, cast

from mcp_types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    RequestId,
    jsonrpc_message_adapter,
)
from pydantic import ValidationError

from ..engine.contract.config import MIB
from ..engine.contract.errors import IntentError
from ..engine.contract.plain import NotPlainError, plain_copy

MAX_MESSAGE_BYTES = 4 * MIB
BATCH_VERSION = "2025-03-26"
"""The one protocol that has batches. The SDK agrees to it but reads none, so the transports take them apart."""
MAX_BATCH_MESSAGES = 64
EDGE_BYTES = 1024
"""How much of each end of a message is searched for its id."""

_MAX_ENVELOPE_DEPTH = 128
_BATCH = re.compile(rb"(?:\xef\xbb\xbf)?[ \t\r\n]*\[")
# A request's only nested member is `params`, so its id stands at one end or the other, among plain members.
_ID = rb'"id"\s*:\s*(-?\d{1,100}|"(?:[^"\\]|\\.)*")\s*'
_PLAIN_MEMBER = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*'
_ID_FIRST = re.compile(rb"\A[^{\[]*\{\s*(?:%s,\s*)*%s[,}]" % (_PLAIN_MEMBER, _ID))
_ID_LAST = re.compile(rb",\s*%s(?:,\s*%s)*\}\s*\Z" % (_ID, _PLAIN_MEMBER))


class UnreadableError(Exception):
    """`reply` answers the message, under its id if that can be made out, so that the client does not wait for ever."""

    def __init__(self, data: bytes, code: int, problem: str) -> None:
        super().__init__(problem)
        error = ErrorData(code=code, message=f"The message {problem}.")
        self.reply = JSONRPCError(jsonrpc="2.0", id=_id_in(data), error=error)


class _RepeatedKeyError(Exception):
    pass


def is_batch(data: bytes) -> bool:
    return _BATCH.match(data) is not None


def split_batch(data: bytes) -> list[bytes]:
    """Each message of a batch, as if it had been sent alone."""
    messages = cast("list[Any]", _decode(data))
    if not 0 < len(messages) <= MAX_BATCH_MESSAGES:
        raise UnreadableError(b"", INVALID_REQUEST, f"is a batch, so it should hold 1 to {MAX_BATCH_MESSAGES} messages")
    if any(isinstance(each, dict) and cast("dict[str, Any]", each).get("method") == "initialize" for each in messages):
        raise UnreadableError(b"", INVALID_REQUEST, "is a batch that holds `initialize`, which must be sent alone")
    try:
        # A lone surrogate goes back to being an escape, for the reader of that one message to refuse.
        texts = [json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in messages]
    except RecursionError:
        raise UnreadableError(b"", PARSE_ERROR, "nests too deeply") from None
    return [text.encode(errors="backslashreplace") for text in texts]


def join_batch(replies: list[bytes]) -> bytes:
    return b"[%b]" % b",".join(replies)


def read_message(data: bytes) -> JSONRPCMessage:
    document = _decode(data)
    try:
        _check_envelope(document)
        message = jsonrpc_message_adapter.validate_python(document, by_name=False)
    except NotPlainError as fault:
        raise UnreadableError(data, PARSE_ERROR, f"holds {fault}") from None
    except IntentError:
        raise UnreadableError(data, PARSE_ERROR, "nests too deeply") from None
    except ValidationError:
        raise UnreadableError(data, INVALID_REQUEST, "is not one JSON-RPC 2.0 request or notification") from None
    # The SDK would take it for a notification, and never answer.
    if isinstance(message, JSONRPCNotification) and "id" in document and "notifications/" not in message.method:
        raise UnreadableError(data, INVALID_REQUEST, "has an id that is neither a string nor an integer")
    return message


def _decode(data: bytes) -> Any:
    """Of a message that is too long, `data` need only have the start and the end."""
    if len(data) > MAX_MESSAGE_BYTES:
        raise UnreadableError(data, INVALID_REQUEST, f"is over {MAX_MESSAGE_BYTES // MIB} MiB. Send less at once")
    try:
        return json.loads(data.decode("utf-8-sig"), object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        problem = "is not UTF-8"
    except json.JSONDecodeError as fault:
        problem = f"is not JSON (character {fault.pos + 1}: {fault.msg})"
    except ValueError:
        problem = "holds an integer of too many digits"
    except RecursionError:
        problem = "nests too deeply"
    except _RepeatedKeyError:
        problem = "repeats a key in one object"
    raise UnreadableError(data, PARSE_ERROR, problem)


def _without_repeats(members: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(members)) < len(members):
        raise _RepeatedKeyError
    return found


def _check_envelope(document: Any) -> None:
    """The SDK echoes parts of a message, and dies of what it cannot write. A tool's arguments are left to the tool,
    whose error names the place."""
    match document:
        case {"method": "tools/call", "params": {"arguments": dict()}}:
            document = document | {"params": document["params"] | {"arguments": None}}
        case _:
            pass
    # A number may grow as it is written again, so the size is no test here.
    room = 8 * MAX_MESSAGE_BYTES
    plain_copy(document, what="", limit="", max_bytes=room, max_depth=_MAX_ENVELOPE_DEPTH, stage="transport")


def _id_in(data: bytes) -> RequestId | None:
    if not (found := _ID_FIRST.search(data[:EDGE_BYTES]) or _ID_LAST.search(data[-EDGE_BYTES:])):
        return None
    try:
        request_id = json.loads(found[1].decode())
        str(request_id).encode()  # A lone surrogate could not be sent back.
    except ValueError:
        return None
    return request_id
