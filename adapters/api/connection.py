"""The `openai` client, with its defaults undone: no retry, no redirect, no `OPENAI_*` header, no unbounded reply.

Importing this module takes a second, so it is imported on the network thread, at the first call.
"""

import zlib
from contextlib import aclosing
from typing import Any, cast

import httpx
import openai

from ...engine.contract.errors import IntentError, over_limit
from .failures import request_failed, status_error
from .pool import Pool
from .settings import ApiSettings

SILENCE_SECONDS = 600
_CONNECT_SECONDS = 30
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_PATHS = {"responses": "/responses", "chat-completions": "/chat/completions"}


class Connection:
    """The way to one provider. It belongs to the event loop that first uses it."""

    def __init__(self, settings: ApiSettings) -> None:
        self._path = _PATHS[settings.protocol]
        # This client is never given the key, so neither its logs nor its exceptions can show it.
        self._client = openai.AsyncOpenAI(
            api_key="unused",
            base_url=settings.base_url,
            max_retries=0,
            timeout=openai.Timeout(SILENCE_SECONDS, connect=_CONNECT_SECONDS),
            http_client=cast(Any, _GuardedClient(settings)),
        )

    async def post(self, body: bytes) -> bytes:
        return await self._client.post(self._path, cast_to=bytes, content=body)

    async def aclose(self) -> None:
        await self._client.close()


class _GuardedClient(httpx.AsyncClient):
    """Takes no header from `openai`, and gives it back nothing but a whole, successful reply."""

    def __init__(self, settings: ApiSettings) -> None:
        super().__init__(transport=httpx.AsyncBaseTransport())  # Never used: the pool does the sending.
        self._pool = Pool(settings)
        self._own_headers = _headers(settings)
        self._max_bytes = settings.max_response_bytes

    async def send(self, request: httpx.Request, **_: Any) -> httpx.Response:
        status, body = await self._exchange(request)
        if len(body) > self._max_bytes:
            raise over_limit("The provider's reply", "maxResponseBytes", self._max_bytes, None, "bytes", "model")
        if not httpx.codes.is_success(status):
            raise status_error(status, body)
        return httpx.Response(status, content=body, request=request)

    async def aclose(self) -> None:
        await self._pool.aclose()

    async def _exchange(self, theirs: httpx.Request) -> tuple[int, bytes]:
        ours = httpx.Request(
            "POST", theirs.url, headers=self._own_headers, content=theirs.content, extensions=theirs.extensions
        )
        try:
            async with self._pool.lane() as lane, aclosing(await lane.send(ours)) as response:
                return response.status_code, await _body_up_to(self._max_bytes + 1, response)
        except IntentError:
            raise
        except Exception as failure:  # httpx lets the errors of ssl and socksio through unwrapped.
            error = _network_error(failure)
        # Raised out here, so that it has no `__context__`: that would hold the request, with its key.
        raise error


def _headers(settings: ApiSettings) -> dict[str, str]:
    headers = {
        "accept": "application/json",
        "accept-encoding": "identity",
        "content-type": "application/json",
        "user-agent": "intent-runtime",
    }
    if settings.api_key:
        headers["authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
    return headers | {name.lower(): value.get_secret_value() for name, value in settings.headers.items()}


async def _body_up_to(size: int, response: httpx.Response) -> bytes:
    """The body. Reading and inflating both stop once there are `size` bytes."""
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) >= size:
            return bytes(body)
    # Some gateways compress unasked. httpx would inflate a chunk whole, however large it grew.
    if response.headers.get("content-encoding", "").lower() in ("gzip", "deflate"):
        return zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, size)
    return bytes(body)


def _network_error(failure: Exception) -> IntentError:
    if isinstance(failure, httpx.ReadTimeout | httpx.WriteTimeout):
        return IntentError("MODEL_TIMEOUT", f"The provider was silent for {SILENCE_SECONDS} seconds.", "model")
    if "CERTIFICATE_VERIFY_FAILED" in str(failure):
        cause = "The provider's certificate is not trusted. For a private authority, set SSL_CERT_FILE"
        return request_failed(cause, retryable=False)
    if isinstance(failure, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        cause = "The provider cannot be reached. Check that it is running, and check baseURL and proxy"
    else:
        cause = f"The provider's reply broke off or is damaged ({type(failure).__name__}). Try again"
    return request_failed(cause, retryable=True)
