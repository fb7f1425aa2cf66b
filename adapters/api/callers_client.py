"""The caller's own `openai` client, with its address, credentials, proxies and retries."""

import os
from functools import partial
from threading import Event
from urllib.parse import urlsplit

import anyio
import anyio.to_thread
import openai

from ...engine.contract.errors import IntentError
from ...engine.contract.model import ModelReply
from .calls import call, call_blocking
from .prompts import Prompt
from .settings import PROVIDERS, CallSettings, ProviderName, bad_setting

AnyClient = openai.OpenAI | openai.AsyncOpenAI

_AZURE = (openai.AzureOpenAI, openai.AsyncAzureOpenAI)
_KEY_WITHHELD = (
    "The client's key is OPENAI_API_KEY, which is sent only to OpenAI and to OPENAI_BASE_URL. "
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

    def __init__(self, client: AnyClient, settings: CallSettings) -> None:
        self._client = client
        self._settings = settings
        # `openai` replaces a header only if it is spelt the same.
        own = {name.title(): value for name, value in settings.own_headers.items()}
        self._headers = _without_ambient(client) | own | {"Accept-Encoding": "identity"}

    async def ask(self, prompt: Prompt) -> ModelReply:
        try:
            if isinstance(self._client, openai.AsyncOpenAI):
                return await call(self._client, self._settings, prompt, self._headers)
            return await self._ask_on_thread(self._client, prompt)
        except IntentError as error:
            if error.code == "MODEL_AUTH_FAILED" and isinstance(self._headers.get("Authorization"), openai.Omit):
                raise IntentError(error.code, f"{error.message} {_KEY_WITHHELD}", error.stage) from None
            raise

    async def aclose(self) -> None:
        """The client is the caller's to close."""

    async def _ask_on_thread(self, client: openai.OpenAI, prompt: Prompt) -> ModelReply:
        work = partial(call_blocking, client, self._settings, prompt, self._headers, abandoned := Event())
        try:
            # A limiter of its own, so that slow models do not use up the threads of the application around us.
            return await anyio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
        finally:
            abandoned.set()


def _without_ambient(client: AnyClient) -> dict[str, str | openai.Omit]:
    """Header overrides that keep what `openai` took from the environment from any host that it was not meant for.

    A client for a gateway or a local server picks up OpenAI's key, organisation, project and custom headers unasked.
    """
    named = urlsplit(os.environ.get("OPENAI_BASE_URL", ""))
    if provider_of(client) == "openai" or urlsplit(str(client.base_url)).netloc == named.netloc:
        return {}
    lines = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    ambient = {name.strip(): value.strip() for name, _, value in lines}
    ambient["OpenAI-Organization"] = os.environ.get("OPENAI_ORG_ID", "")
    ambient["OpenAI-Project"] = os.environ.get("OPENAI_PROJECT_ID", "")
    sent = client.default_headers
    overrides: dict[str, str | openai.Omit] = {
        name: openai.omit for name, value in ambient.items() if sent.get(name) == value
    }
    # Azure's client reads variables of its own, so an equal key there was given on purpose.
    if not isinstance(client, _AZURE) and client.api_key:
        if client.api_key == os.environ.get("OPENAI_API_KEY"):
            if not any(name.lower() == "authorization" for name in sent.keys() - overrides.keys()):
                overrides["Authorization"] = openai.omit
        elif "authorization" in map(str.lower, overrides):
            overrides["Authorization"] = f"Bearer {client.api_key}"
    return overrides
