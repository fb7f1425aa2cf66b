"""`ApiExecutor`: one task, one request. It never retries, and never switches model or format."""

import weakref
from collections.abc import Mapping
from typing import Self, Unpack

from ...engine.contract.model import ModelReply, ModelTask
from .environment import settings_from_environment, settings_from_table
from .network import Line
from .replies import read_reply
from .requests import RequestWriter
from .settings import ExecutorSettings, bad_setting, read_settings
from .strict import plain_text


class ApiExecutor:
    """A model behind an OpenAI-style API. One executor may serve many instances, threads and event loops.

    Settings are taken in snake_case or camelCase. A bad one raises `CONFIG_INVALID`.
    """

    def __init__(self, **settings: Unpack[ExecutorSettings]) -> None:
        self.settings = read_settings(settings)
        if self.settings.lacks_key:
            raise bad_setting("apiKey", f"is missing, and {self.settings.provider} needs one")
        self._writer = RequestWriter(self.settings)
        self._line = Line(self.settings)
        # The network thread sees to what is still open at exit.
        weakref.finalize(self, self._line.close_soon).atexit = False

    @classmethod
    def from_table(cls, table: Mapping[str, object], environ: Mapping[str, str]) -> Self:
        """From a data file's table, which has `apiKeyEnv` in place of the key and may leave `model` to INTENT_MODEL."""
        return cls(**dict(settings_from_table(table, environ)))

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        """From INTENT_PROVIDER, INTENT_MODEL, INTENT_API_KEY and INTENT_BASE_URL."""
        return cls(**dict(settings_from_environment(environ)))

    async def generate(self, task: ModelTask) -> ModelReply:
        reply = read_reply(self.settings.protocol, await self._line.post(self._writer.body(task)))
        return ModelReply(text=plain_text(reply.text), status=reply.status) if self.settings.strict else reply

    async def aclose(self) -> None:
        """Close the connections now, rather than when the executor is collected. A later call opens new ones."""
        await self._line.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __repr__(self) -> str:
        return f"ApiExecutor(provider={self.settings.provider!r}, model={self.settings.model!r})"
