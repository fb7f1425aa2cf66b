"""What the engine asks of a model, and what it takes back."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from email.utils import parsedate_to_datetime
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import NonNegativeInt

from .errors import ErrorCode, ErrorDetails, IntentError
from .plain import json_text
from .wire import Omittable, WireModel

_STATUS_CODES: dict[int, ErrorCode] = {401: "MODEL_AUTH_FAILED", 403: "MODEL_AUTH_FAILED", 429: "MODEL_RATE_LIMITED"}
_TRANSIENT_CLASSES = {
    *("TimeoutError", "ConnectionError", "URLError", "gaierror", "IncompleteRead"),  # the standard library
    *("TimeoutException", "NetworkError", "RemoteProtocolError", "ProxyError"),  # httpx
    *("Timeout", "ChunkedEncodingError"),  # requests
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    "HTTPClientError",  # botocore, which like requests also has a ConnectionError
    "APIConnectionError",  # openai, anthropic and the clients modelled on them
}
# Clients report each of these as a failed connection, but none of them passes.
_LASTING_CAUSES = {
    "CERTIFICATE_VERIFY_FAILED": "The provider's certificate is not trusted. For a private one, set SSL_CERT_FILE.",
    "UnsupportedProtocol": "The provider's address cannot be used. Start it with https:// or http://.",
    "Illegal header": "A header cannot be sent. Check the key and the headers for a line break or a stray space.",
}
_RETRY_HEADERS: list[tuple[str, Callable[[str], float]]] = [
    ("retry-after-ms", float),
    ("retry-after", lambda seconds: float(seconds) * 1000),
    ("retry-after", lambda date: (parsedate_to_datetime(date).timestamp() - time.time()) * 1000),
]
_MAX_CAUSES = 8


class ModelTask(WireModel):
    """`instructions` and `output_schema` never vary between an instance's calls, so that providers can cache them.

    In a correction round, `input["correction"]` holds the rejected candidate and its violations.
    """

    instructions: str
    input: dict[str, Any]
    output_schema: dict[str, Any]

    @property
    def input_text(self) -> str:
        """`input` as JSON text, to send as the user's message."""
        return json_text(self.input)


class Usage(WireModel):
    """Tokens as the provider counted them. Cached input and reasoning are included."""

    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0


def total_usage(*parts: Usage | None) -> Usage | None:
    """The sum, or None if no part was reported."""
    if not (known := [part for part in parts if part]):
        return None
    return Usage(
        input_tokens=sum(part.input_tokens for part in known), output_tokens=sum(part.output_tokens for part in known)
    )


_reported: ContextVar[list[Usage] | None] = ContextVar("reported_usage", default=None)


def report_usage(usage: Usage | None) -> None:
    """Count tokens towards the running parse that no reply will carry, because the call fails or is cancelled."""
    if usage and (reported := _reported.get()) is not None:
        reported.append(usage)


@contextmanager
def reported_usage() -> Generator[list[Usage]]:
    """Gathers what the calls inside it give to `report_usage`."""
    reported: list[Usage] = []
    token = _reported.set(reported)
    try:
        yield reported
    finally:
        _reported.reset(token)


class ModelReply(WireModel):
    """A model's answer. `incomplete` means that it was cut short."""

    text: str = ""
    status: Literal["completed", "refusal", "incomplete"] = "completed"
    usage: Omittable[Usage] = None


@runtime_checkable
class Executor(Protocol):
    """Any object that can put a task to a model. It reports a provider's failure as an `IntentError`."""

    async def generate(self, task: ModelTask) -> ModelReply: ...


def executor_error(fault: Exception) -> IntentError:
    """An executor's exception as our error, retryable only if it shows a cause that may pass.

    Such a cause is a timeout, a lost connection, or an HTTP status that asks for another try. The engine imports no
    HTTP client, so these are known by the attributes and class names that the common clients share. The exception's
    text is never copied, since it may hold a key.
    """
    failed = f"The executor failed with {type(fault).__name__}"
    if lasting := lasting_error(fault):
        return lasting
    for cause in _causes(fault):
        if status := _http_status(cause):
            wait = retry_after_ms(getattr(getattr(cause, "response", cause), "headers", None))
            code = _STATUS_CODES.get(status, "MODEL_REQUEST_FAILED")
            details = None if wait is None else ErrorDetails(retry_after_ms=wait)
            return IntentError(code, f"{failed} (HTTP {status}).", "model", details, retryable=is_transient(status))
        if not _TRANSIENT_CLASSES.isdisjoint(kind.__name__ for kind in type(cause).__mro__):
            return IntentError("MODEL_REQUEST_FAILED", f"{failed}. Check the model's service and try again.", "model")
    message = f"{failed}. This error's __cause__ has the traceback."
    return IntentError("MODEL_REQUEST_FAILED", message, "model", retryable=False)


def lasting_error(fault: BaseException) -> IntentError | None:
    """Our error for a request that failed in a way that looks like an outage, but needs a change of settings."""
    causes = list(_causes(fault))
    # A request that was answered did get through, and the answer may echo any words.
    if any(map(_http_status, causes)):
        return None
    text = " ".join(f"{type(cause).__name__} {cause}" for cause in causes)
    message = next((message for sign, message in _LASTING_CAUSES.items() if sign in text), None)
    return IntentError("MODEL_REQUEST_FAILED", message, "model", retryable=False) if message else None


def is_transient(status: int) -> bool:
    """Whether a request that got this HTTP status may succeed unchanged later."""
    return status in (408, 409, 429) or (status >= 500 and status not in (501, 505))


def retry_after_ms(headers: Any) -> int | None:
    """How long a response's headers ask us to wait. `Retry-After` is seconds or a date, and OpenAI adds its own."""
    for name, milliseconds in _RETRY_HEADERS:
        with suppress(AttributeError, TypeError, ValueError, OverflowError):
            return max(0, math.ceil(milliseconds(headers.get(name))))
    return None


def _causes(fault: BaseException | None) -> Iterator[BaseException]:
    """The exception and those it was raised from. A bug in an `except` block is no outage, so context is left out."""
    for _ in range(_MAX_CAUSES):
        if fault is None:
            return
        yield fault
        fault = fault.exceptions[0] if isinstance(fault, BaseExceptionGroup) else fault.__cause__  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]


def _http_status(fault: BaseException) -> int | None:
    response: Any = getattr(fault, "response", None)
    found: list[object] = [
        getattr(each, name, None) for each in (fault, response) for name in ("status_code", "status")
    ]
    with suppress(TypeError, LookupError):
        found.append(response["ResponseMetadata"]["HTTPStatusCode"])  # botocore
    return next((status for status in found if isinstance(status, int) and 400 <= status < 600), None)
