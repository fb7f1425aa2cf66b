"""`ApiExecutor`: a model behind an OpenAI-style API. It never switches model or format."""

import weakref
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Self, Unpack

from ...engine.contract.model import ModelReply, ModelTask
from .ambient import AmbientGuard
from .failures import DEFAULT_OUTPUT_TOKENS, Retries, TokenLimitError
from .network import OwnClient
from .prompts import Prompt, plain_text, prompt_for
from .settings import (
    ApiSettings,
    ExecutorSettings,
    bad_setting,
    read_settings,
    settings_for_client,
    settings_from_environment,
    settings_from_table,
)

if TYPE_CHECKING:
    from openai import AsyncOpenAI, OpenAI

_TOKEN_FIELDS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}


class ApiExecutor:
    """A model behind an OpenAI-style API. One executor may serve many instances, threads and event loops.

    Give `provider`, and the executor makes its own connections. Or give `client`, an `openai` client of yours.
    Settings are taken in snake_case or camelCase. A bad one raises `CONFIG_INVALID`.
    """

    def __init__(self, *, client: "OpenAI | AsyncOpenAI | None" = None, **settings: Unpack[ExecutorSettings]) -> None:
        if client is None:
            self.settings = read_settings(settings, ApiSettings)
            if self.settings.lacks_key:
                raise bad_setting("apiKey", f"is missing, and {self.settings.provider} needs one")
            self._client = OwnClient(self.settings)
            # The network thread sees to what is still open at exit.
            weakref.finalize(self, self._client.close_soon).atexit = False
        else:
            from .callers_client import CallersClient, provider_of

            self.settings = settings_for_client(settings, provider_of(client))
            self._client = CallersClient(client, self.settings, AmbientGuard(client, "openai"))
        self._retries = Retries(resends=client is None)
        # Gateways refuse a request with two token limits, so one in `extraBody` takes the place of ours.
        has_limit = not _TOKEN_FIELDS.isdisjoint(self.settings.extra_body)
        self._max_tokens = None if has_limit else self.settings.max_output_tokens or DEFAULT_OUTPUT_TOKENS

    @classmethod
    def from_table(cls, table: Mapping[str, object], environ: Mapping[str, str]) -> Self:
        """From a data file's table, which has `apiKeyEnv` in place of the key and may leave `model` to INTENT_MODEL."""
        return cls(**dict(settings_from_table(table, environ)))

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        """From INTENT_PROVIDER, INTENT_MODEL, INTENT_API_KEY and INTENT_BASE_URL."""
        return cls(**dict(settings_from_environment(environ)))

    async def generate(self, task: ModelTask) -> ModelReply:
        reply = await self._retries.reply(partial(self._ask, prompt_for(task, strict=self.settings.strict)))
        return reply.model_copy(update={"text": plain_text(reply.text)}) if self.settings.strict else reply

    async def aclose(self) -> None:
        """Close the executor's own connections now, rather than when it is collected. A later call opens new ones."""
        await self._client.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return f"ApiExecutor(provider={self.settings.provider!r}, model={self.settings.model!r})"

    async def _ask(self, prompt: Prompt) -> ModelReply:
        """One request, or two if the server refuses the default token limit.

        A server with a small context refuses a limit that would not fit in it, and without one allows what does fit.
        Once that has worked, the limit is left out for good. A limit that the caller chose is always sent.
        """
        limit = self._max_tokens
        try:
            return await self._client.ask(prompt._replace(max_tokens=limit))
        except TokenLimitError:
            if not limit or self.settings.max_output_tokens:
                raise
        reply = await self._client.ask(prompt)
        self._max_tokens = None
        return reply
