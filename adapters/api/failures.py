"""A provider's failures in our own words, and the few that are worth another request at once.

A provider's error body may echo the key or the user's text, so it is searched but never copied.
"""

import math
import random
import re
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import anyio

from ...engine.contract.errors import ErrorCode, ErrorDetails, IntentError
from ...engine.contract.model import ModelReply, Usage, is_transient, report_usage, total_usage
from ...engine.contract.plain import json_text

DEFAULT_OUTPUT_TOKENS = 8192
EMPTY_REPLIES = 3
# A longer `Retry-After` is left to the caller, who may have a person waiting.
MAX_WAIT_SECONDS = 10
# A quota can be raised at any time, so even a `Retry-After` of hours is put to the test this often.
MAX_HOLD_SECONDS = 60
# The pauses between resends double from the first to the last, as those of `openai` do.
_FIRST_PAUSE_SECONDS, _LAST_PAUSE_SECONDS = 0.5, 8


class Diagnosis(NamedTuple):
    code: ErrorCode
    advice: str
    retryable: bool = False

    def error(self, what: str, wait_ms: int | None = None) -> IntentError:
        details = None if wait_ms is None else ErrorDetails(retry_after_ms=wait_ms)
        return IntentError(self.code, f"{what}. {self.advice}.", "model", details, retryable=self.retryable)


BAD_KEY = Diagnosis("MODEL_AUTH_FAILED", "Check the key, and that it may use this model")
RATE_LIMITED = Diagnosis("MODEL_RATE_LIMITED", "Wait and try again, or check the account's quota", retryable=True)
NO_QUOTA = Diagnosis("MODEL_RATE_LIMITED", "The account's quota is spent. Check its plan and balance")
OVERFLOW = Diagnosis("RESOURCE_LIMIT", "The task does not fit the model's context. Send less, or lower maxOutputTokens")
FILTERED = Diagnosis("MODEL_REFUSED", "Its content filter refused the message")
OUTAGE = Diagnosis("MODEL_REQUEST_FAILED", "The fault is on its side. Try again later", retryable=True)
UNREACHABLE = Diagnosis(
    "MODEL_REQUEST_FAILED", "Check that it is running, and check its address and any proxy", retryable=True
)
SILENT = Diagnosis("MODEL_TIMEOUT", "Try again later", retryable=True)
TRY_AGAIN = Diagnosis("MODEL_REQUEST_FAILED", "Try again", retryable=True)
_BAD_REQUEST = Diagnosis("MODEL_REQUEST_FAILED", "Check model, protocol, format and extraBody")
_REDIRECTED = Diagnosis("MODEL_REQUEST_FAILED", "Redirects are not followed: set baseURL to the final address")

_BY_STATUS = {
    401: BAD_KEY,
    402: Diagnosis("MODEL_REQUEST_FAILED", "Check the account's balance"),
    403: BAD_KEY,
    404: Diagnosis("MODEL_REQUEST_FAILED", "Check model, baseURL and protocol"),
    413: Diagnosis("RESOURCE_LIMIT", "The request is too large for it. Send less"),
    429: RATE_LIMITED,
}
# The HTTP status that an error stands for when a reply with status 200 reports it.
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "insufficient_quota": 429, "server_error": 500}
_OVERFLOW_WORDS = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|prompt|model) length|max_model_len"
    r"|(longer than|exceeds?) (the |its )?([\w']+ ){0,2}context (length|window|size)"
    r"|input token count.{0,40} exceeds|(prompt|input) is too long|range of input length",
    re.IGNORECASE,
)
_TOKEN_FIELD = r"max_tokens|max_completion_tokens|max_output_tokens"
_TOKEN_LIMIT_WORDS = re.compile(rf"{_TOKEN_FIELD}|\b{DEFAULT_OUTPUT_TOKENS}\b")
# Providers answer 400 to all of these. Sending the same request again cannot help, so each needs its own code.
_BY_WORDS = {
    r"API_KEY_INVALID|API key not valid|Incorrect API key|valid API key": BAD_KEY,
    r"content_filter|data_inspection_failed|Content Exists Risk": FILTERED,
    r"invalid_prompt": Diagnosis("MODEL_REQUEST_FAILED", "It refuses this prompt. Reword the message"),
    _TOKEN_FIELD: Diagnosis(
        "MODEL_REQUEST_FAILED", "Lower maxOutputTokens, or give the token field that it wants in extraBody"
    ),
    r"response_format|json_schema|text\.format": Diagnosis(
        "MODEL_REQUEST_FAILED", "This model may lack the format. Try json_object or text"
    ),
}


class TokenLimitError(IntentError):
    """The provider refused a request in words that point at its limit on output tokens."""


def blames_token_limit(status: int, body: str) -> bool:
    return status in (400, 422) and _TOKEN_LIMIT_WORDS.search(body) is not None


def diagnose(status: int, body: str) -> Diagnosis:
    if status < 400:
        return _REDIRECTED
    if status == 429 and "insufficient_quota" in body:
        return NO_QUOTA
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    # Local servers report an overflow with status 500 as well as with 400.
    if _OVERFLOW_WORDS.search(body):
        return OVERFLOW
    if is_transient(status):
        return OUTAGE
    return next((diagnosis for words, diagnosis in _BY_WORDS.items() if re.search(words, body)), _BAD_REQUEST)


def diagnose_reported(reported: object) -> Diagnosis:
    """For a reply with status 200 and no answer. `reported` is its `error`, if it has one."""
    match reported:
        case {"code": int(status)} if 400 <= status < 600:
            pass
        case {"code": str(code)} if code in _STATUS_OF_CODE:
            status = _STATUS_OF_CODE[code]
        case {"code": str(code)} if code.startswith(("invalid_", "content_filter")):
            status = 400
        case _:
            status = 500
    return diagnose(status, json_text(reported))


async def with_resends(ask: Callable[[], Awaitable[ModelReply]], resends: int) -> ModelReply:
    """Ask again after a passing failure, up to `resends` times, unless the pause would be long or pass the deadline."""
    pause = _FIRST_PAUSE_SECONDS
    for _ in range(resends):
        try:
            return await ask()
        except IntentError as error:
            asked_ms = error.details and error.details.retry_after_ms
            seconds = asked_ms / 1000 if asked_ms else pause * random.uniform(0.75, 1)
            if not (error.retryable and _can_wait(seconds)):
                raise
        await anyio.sleep(seconds)
        pause = min(2 * pause, _LAST_PAUSE_SECONDS)
    return await ask()


class Retries:
    """Asks again after an empty reply, and keeps an executor's calls back for as long as `Retry-After` said.

    With `resends`, a request that was told to wait a short time is sent once more. A caller's own client has its own
    rule for that.
    """

    def __init__(self, *, resends: bool) -> None:
        self._resends = resends
        self._held: tuple[float, float, ErrorCode] | None = None

    async def reply(self, ask: Callable[[], Awaitable[ModelReply]]) -> ModelReply:
        usage: Usage | None = None
        try:
            for _ in range(EMPTY_REPLIES):
                reply = await self._answer(ask, self._resends)
                usage = total_usage(usage, reply.usage)
                if reply.status != "completed" or reply.text.strip():
                    return ModelReply(text=reply.text, status=reply.status, usage=usage)
            raise TRY_AGAIN.error(f"The model's reply was empty {EMPTY_REPLIES} times")
        except BaseException:
            report_usage(usage)
            raise

    async def _answer(self, ask: Callable[[], Awaitable[ModelReply]], resend: bool) -> ModelReply:
        await self._wait_if_held()
        try:
            return await ask()
        except IntentError as error:
            if not (error.retryable and error.details and error.details.retry_after_ms is not None):
                raise
            now, seconds = time.monotonic(), error.details.retry_after_ms / 1000
            self._held = now + min(seconds, MAX_HOLD_SECONDS), now + seconds, error.code
            if not (resend and _can_wait(seconds)):
                raise
        return await self._answer(ask, resend=False)

    async def _wait_if_held(self) -> None:
        while self._held and (now := time.monotonic()) < self._held[0]:
            _, until, code = self._held
            if not _can_wait(seconds := until - now):
                held = Diagnosis(code, f"Try again in {math.ceil(seconds)} seconds", retryable=True)
                raise held.error("The provider has asked for a pause", math.ceil(seconds * 1000))
            await anyio.sleep(seconds)


def _can_wait(seconds: float) -> bool:
    return seconds <= MAX_WAIT_SECONDS and anyio.current_time() + seconds < anyio.current_effective_deadline()
