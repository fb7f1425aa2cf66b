"""One request through an `openai` client, ours or the caller's: the typed call, its errors, and what its reply says.

The client checks nothing in a reply, and status 200 promises nothing. So the body is streamed under the byte limit,
and whatever does not fit the protocol's types is a failure of the provider.
"""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from threading import Event
from typing import Any, cast

import jiter
import openai
from openai import omit
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from ...engine.contract.errors import IntentError, over_limit
from ...engine.contract.model import ModelReply, Usage, lasting_error, report_usage, retry_after_ms
from .failures import (
    SILENT,
    TRY_AGAIN,
    UNREACHABLE,
    Diagnosis,
    TokenLimitError,
    blames_token_limit,
    diagnose,
    diagnose_reported,
)
from .prompts import Prompt
from .settings import CallSettings

Headers = Mapping[str, str | openai.Omit]

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_WRONG_PROTOCOL = Diagnosis("MODEL_REQUEST_FAILED", "Check baseURL and protocol", retryable=True)


async def call(client: openai.AsyncOpenAI, settings: CallSettings, prompt: Prompt, headers: Headers) -> ModelReply:
    response = None
    try:
        async with _create(client, settings, prompt, headers) as response:
            body = await read_body(response.http_response, settings.max_response_bytes)
    except Exception as failure:
        error = _translated(failure, settings, answered=response is not None)
    else:
        return _read_reply(settings, body)
    # Raised out here, so that it has no `__context__`: that would hold the request, with its key.
    raise error


def call_blocking(
    client: openai.OpenAI, settings: CallSettings, prompt: Prompt, headers: Headers, abandoned: Event
) -> ModelReply:
    """As `call`, for a worker thread. A thread cannot be cancelled, so it hangs up once `abandoned` is set."""
    response = None
    try:
        with _create(client, settings, prompt, headers) as response:
            body = _Body(http := response.http_response, settings.max_response_bytes)
            for chunk in () if http.is_stream_consumed else http.iter_raw():
                if abandoned.is_set():
                    return ModelReply(status="incomplete")
                body.add(chunk)
            whole = body.whole()
    except Exception as failure:
        error = _translated(failure, settings, answered=response is not None)
    else:
        return _read_reply(settings, whole)
    raise error


def _create(
    client: openai.OpenAI | openai.AsyncOpenAI, settings: CallSettings, prompt: Prompt, headers: Headers
) -> Any:
    """The call as a context manager, which sends it and gives the response before its body is read."""
    # Not the `instructions` of Responses, where the word "JSON" would not count.
    messages: Any = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
    extra: dict[str, Any] = {**settings.row.extra_body, **settings.extra_body}
    limit = prompt.max_tokens or omit
    shape: Any = {"type": settings.format}
    # Anthropic's compatible endpoint may refuse `strict: false`.
    named = {"name": "intent_candidate", "schema": prompt.schema} | ({"strict": True} if settings.strict else {})
    with_schema = settings.format == "json_schema"
    if settings.protocol == "responses":
        return client.responses.with_streaming_response.create(
            model=settings.model,
            input=messages,
            text=extra.pop("text", {}) | {"format": shape | named if with_schema else shape},
            max_output_tokens=limit,
            store=False,
            extra_body=extra,
            extra_headers=headers,
        )
    if with_schema:
        shape["json_schema"] = named
    return client.chat.completions.with_streaming_response.create(
        model=settings.model,
        messages=messages,
        response_format=omit if settings.format == "text" else shape,
        max_tokens=limit if settings.row.token_field == "max_tokens" else omit,
        max_completion_tokens=limit if settings.row.token_field == "max_completion_tokens" else omit,
        store=False if settings.row.stores_chats else omit,
        extra_body=extra,
        extra_headers=headers,
    )


async def read_body(response: Any, max_bytes: int) -> bytes:
    """The body of a response of httpx or httpx2, or `RESOURCE_LIMIT` as soon as it is known to be too long."""
    body = _Body(response, max_bytes)
    if not response.is_stream_consumed:
        async for chunk in response.aiter_raw():
            body.add(chunk)
    return body.whole()


class _Body:
    """Gathers a response's raw bytes. httpx would inflate a compressed chunk whole, however large it grew."""

    def __init__(self, response: Any, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._bytes = bytearray()
        encoding = response.headers.get("content-encoding", "").lower()
        self._compressed = encoding in ("gzip", "deflate") and not response.is_stream_consumed
        if response.is_stream_consumed:
            self.add(response.content)

    def add(self, chunk: bytes) -> None:
        self._bytes += chunk
        self._check(len(self._bytes))

    def whole(self) -> bytes:
        body = bytes(self._bytes)
        if self._compressed:
            body = zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, self._max_bytes + 1)
            self._check(len(body))
        return body

    def _check(self, size: int) -> None:
        if size > self._max_bytes:
            raise _too_long(self._max_bytes)


def _too_long(max_bytes: int) -> IntentError:
    return over_limit("The provider's reply", "maxResponseBytes", max_bytes, None, "bytes", "model")


def _translated(failure: Exception, settings: CallSettings, *, answered: bool) -> Exception:
    """Our error for a call that raised. `answered` says that the response had begun."""
    match failure:
        case IntentError():
            return failure
        case openai.APIStatusError(response=response, status_code=status):
            if len(response.content) > settings.max_response_bytes:
                return _too_long(settings.max_response_bytes)
            diagnosis = diagnose(status, response.text)
            error = diagnosis.error(f"The provider answered HTTP {status}", retry_after_ms(response.headers))
            return TokenLimitError(*error.args, retryable=False) if blames_token_limit(status, response.text) else error
        case openai.APIConnectionError():
            return _network_error(failure.__cause__ or failure)
        case _:
            # What fails before any response is the caller's own code, such as a provider of tokens.
            return _network_error(failure) if answered else failure


def _network_error(cause: BaseException) -> IntentError:
    # Older releases of `openai` wrap whatever their HTTP client raises.
    if isinstance(cause, IntentError):
        return cause
    # A client is built on httpx or on httpx2, whose exceptions share only their names.
    if (name := type(cause).__name__) in ("ReadTimeout", "WriteTimeout"):
        return SILENT.error("The provider stayed silent")
    if lasting := lasting_error(cause):
        return lasting
    if name in ("ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError"):
        return UNREACHABLE.error("The provider cannot be reached")
    return TRY_AGAIN.error(f"The provider's reply broke off or is damaged ({name})")


def _read_reply(settings: CallSettings, body: bytes) -> ModelReply:
    with suppress(ValueError, TypeError, AttributeError):
        document = jiter.from_json(body)
        if settings.protocol == "responses":
            reply = _response_reply(Response.construct(**document))
        else:
            reply = _chat_reply(ChatCompletion.construct(**document))
        if reply:
            return reply
        if document.get("error") or ("output" if settings.protocol == "responses" else "choices") in document:
            raise diagnose_reported(document.get("error")).error("The provider's reply holds no answer")
    # Gateways also report an outage with status 200, as a page.
    raise _WRONG_PROTOCOL.error(f"The provider's reply is not one of the {settings.protocol} protocol")


def _chat_reply(completion: ChatCompletion) -> ModelReply | None:
    usage = _usage(completion.usage, "prompt_tokens", "completion_tokens")
    if not completion.choices:
        report_usage(usage)
        return None
    message, reason = completion.choices[0].message, cast(str | None, completion.choices[0].finish_reason) or ""
    # Gemini writes the filter's name after `content_filter`.
    if reason.startswith("content_filter") or (message and message.refusal):
        return ModelReply(status="refusal", usage=usage)
    if reason == "length":
        return ModelReply(status="incomplete", usage=usage)
    if not message or reason in ("error", "insufficient_system_resource"):
        report_usage(usage)
        return None
    content = cast(str | list[dict[str, Any]] | None, message.content) or ""
    # Mistral's reasoning models answer with a list of parts.
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return ModelReply(text=content, usage=usage)


def _response_reply(response: Response) -> ModelReply | None:
    usage = _usage(response.usage, "input_tokens", "output_tokens")
    # Reasoning and commentary are items of their own. `output_text` would join the commentary to the answer.
    messages = [item for item in response.output or () if item.type == "message"]
    answers = [message for message in messages if getattr(message, "phase", None) != "commentary"]
    parts = (answers[-1].content if answers else None) or []
    filtered = response.incomplete_details and response.incomplete_details.reason == "content_filter"
    if filtered or any(part.type == "refusal" for part in parts):
        return ModelReply(status="refusal", usage=usage)
    if response.status == "incomplete":
        return ModelReply(status="incomplete", usage=usage)
    if not answers or response.status not in ("completed", None):
        report_usage(usage)
        return None
    return ModelReply(text="".join(part.text or "" for part in parts if part.type == "output_text"), usage=usage)


def _usage(reported: object, input_key: str, output_key: str) -> Usage | None:
    """A count that is missing or malformed is no reason to lose the answer."""
    counts = [getattr(reported, key, None) for key in (input_key, output_key)]
    match counts:
        case [int(read), int(written)] if read >= 0 and written >= 0:
            return Usage(input_tokens=int(read), output_tokens=int(written))
        case _:
            return None
