"""A provider's failures, in our own words. Its error body may echo the key or the user's text, so none is copied."""

import re

from ...engine.contract.errors import ErrorCode, IntentError

_BAD_KEY: tuple[ErrorCode, str] = "MODEL_AUTH_FAILED", "Check the key, and that it may use this model"
_BY_STATUS: dict[int, tuple[ErrorCode, str]] = {
    401: _BAD_KEY,
    402: ("MODEL_REQUEST_FAILED", "Check the account's balance"),
    403: _BAD_KEY,
    404: ("MODEL_REQUEST_FAILED", "Check model, baseURL and protocol"),
    413: ("RESOURCE_LIMIT", "The request is too large for it. Send less"),
    429: ("MODEL_RATE_LIMITED", "Wait and try again, or check the account's quota"),
}
# Providers answer 400 to all of these. Sending the same request again cannot help, so each needs its own code.
_BY_WORDS: list[tuple[re.Pattern[bytes], tuple[ErrorCode, str]]] = [
    (re.compile(rb"API_KEY_INVALID|API key not valid|Incorrect API key|valid API key"), _BAD_KEY),
    (
        re.compile(rb"context_length_exceeded|exceed_context_size|maximum context length"),
        ("RESOURCE_LIMIT", "The task does not fit the model's context. Send less, or lower maxOutputTokens"),
    ),
    (
        re.compile(rb"content_filter|data_inspection_failed|Content Exists Risk"),
        ("MODEL_REFUSED", "Its content filter refused the message"),
    ),
    (
        re.compile(rb"max_tokens|max_completion_tokens|max_output_tokens"),
        ("MODEL_REQUEST_FAILED", "Lower maxOutputTokens, or give the token field that it wants in extraBody"),
    ),
    (
        re.compile(rb"response_format|json_schema|text\.format"),
        ("MODEL_REQUEST_FAILED", "This model may lack the format. Try json_object or text"),
    ),
]


def request_failed(cause: str, *, retryable: bool) -> IntentError:
    return IntentError("MODEL_REQUEST_FAILED", f"{cause}.", "model", retryable=retryable)


def status_error(status: int, body: bytes) -> IntentError:
    code, advice = _BY_STATUS.get(status) or _diagnosis(status, body)
    return IntentError(code, f"The provider answered HTTP {status}. {advice}.", "model", retryable=_may_pass(status))


def _may_pass(status: int) -> bool:
    return status >= 500 or status in (408, 409, 429)


def _diagnosis(status: int, body: bytes) -> tuple[ErrorCode, str]:
    if status < 400:
        return "MODEL_REQUEST_FAILED", "Redirects are not followed: set baseURL to the final address"
    if _may_pass(status):
        return "MODEL_REQUEST_FAILED", "The fault is on its side. Try again later"
    found = (verdict for words, verdict in _BY_WORDS if words.search(body))
    return next(found, ("MODEL_REQUEST_FAILED", "Check model, protocol, format and extraBody"))
