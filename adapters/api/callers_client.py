"""The caller's own `openai` client, with its address, credentials, proxies and retries."""

from functools import partial
from threading import Event
from urllib.parse import urlsplit

import anyio
import anyio.to_thread
import openai

from ...engine.contract.errors import IntentError
from ...engine.contract.model import ModelReply
from .ambient import AmbientGuard
from .calls import Headers, call, call_blocking
from .failures import with_resends
from .prompts import Prompt
from .settings import PROVIDERS, CallSettings, ProviderName, bad_setting

AnyClient = openai.OpenAI | openai.AsyncOpenAI

_AZURE = (openai.AzureOpenAI, openai.AsyncAzureOpenAI)
_KEY_WITHHELD = (
    "The client's key is OPENAI_API_KEY or another of OpenAI's, which is sent only to OpenAI and to OPENAI_BASE_URL. "
    "To send it to this address, give it to ApiExecutor as api_key."
)


def provider_of(client: object) -> ProviderName:
    """The row of defaults that fits a client."""
    if not isinstance(client, AnyClient):
        raise bad_setting("client", "should be an OpenAI, AsyncOpenAI, AzureOpenAI or AsyncAzureOpenAI object")
    if isinstance(client, _AZURE):
        return "azure"
    # OpenAI's regional addresses are subdomains of its own.
    host = f".{client.base_url.host}"
    for name, row in PROVIDERS.items():
        if row.needs_key and row.base_url and host.endswith(f".{urlsplit(row.base_url).hostname}"):
            return name
    return "compatible"


class CallersClient:
    """An async client runs on the caller's event loop, which owns its connections. A blocking one runs on a thread."""

    def __init__(self, client: AnyClient, settings: CallSettings, guard: AmbientGuard) -> None:
        self._client = client
        self._settings = settings
        self._guard = guard
        # `openai` replaces a header only if it is spelt the same.
        own = {name.title(): value for name, value in settings.own_headers.items()}
        self._own_headers = own | {"Accept-Encoding": "identity"}
        self._copy: tuple[object, openai.OpenAI] | None = None

    async def ask(self, prompt: Prompt) -> ModelReply:
        client = self._without_retries(self._client) if isinstance(self._client, openai.OpenAI) else self._client
        headers = self._without_ambient(client) | self._own_headers
        try:
            if isinstance(client, openai.AsyncOpenAI):
                return await call(client, self._settings, prompt, headers)
            return await with_resends(partial(self._ask_on_thread, client, prompt, headers), self._client.max_retries)
        except IntentError as error:
            if error.code == "MODEL_AUTH_FAILED" and isinstance(headers.get("Authorization"), openai.Omit):
                raise IntentError(error.code, f"{error.message} {_KEY_WITHHELD}", error.stage) from None
            raise

    async def aclose(self) -> None:
        """The client is the caller's to close."""

    async def _ask_on_thread(self, client: openai.OpenAI, prompt: Prompt, headers: Headers) -> ModelReply:
        work = partial(call_blocking, client, self._settings, prompt, headers, abandoned := Event())
        try:
            # A limiter of its own, so that slow models do not use up the threads of the application around us.
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
        finally:
            abandoned.set()

    def _without_retries(self, client: openai.OpenAI) -> openai.OpenAI:
        """Nothing can stop a blocking client's own retries at the deadline, so a copy sends each request once.

        The copy is kept until the caller changes the client, since it may hold a token that was slow to get.
        """
        if not client.max_retries:
            return client
        state = (client.base_url, client.api_key, client.organization, client.project, client.timeout)
        if self._copy is None or self._copy[0] != state:
            copy = client.with_options(max_retries=0)
            # A copy fills these from the environment, even where the caller has cleared them.
            copy.api_key, copy.organization, copy.project = client.api_key, client.organization, client.project
            self._copy = state, copy
        return self._copy[1]

    def _without_ambient(self, client: AnyClient) -> dict[str, str | openai.Omit]:
        """Header overrides that keep what `openai` took from the environment from a host that it was not meant for."""
        address = str(client.base_url)
        stray = self._guard.stray_headers(client, address)
        overrides: dict[str, str | openai.Omit] = dict.fromkeys(stray, openai.omit)
        if self._guard.has_stray_key(client, address):
            if "authorization" not in map(str.lower, client.default_headers.keys() - stray.keys()):
                overrides["Authorization"] = openai.omit
        elif "authorization" in map(str.lower, stray) and client.api_key and not isinstance(client, _AZURE):
            overrides["Authorization"] = f"Bearer {client.api_key}"
        return overrides
