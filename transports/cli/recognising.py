"""What `parse` and `chat` share: their options, and the instance and request that those describe."""

from collections.abc import Generator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

import click

from ...adapters.data_file import read_object
from ...engine.contract.errors import IntentError
from ...engine.contract.plain import has_surrogate
from ...engine.contract.request import TurnOptions
from ...engine.lifecycle.intent import Intent
from .instance import FILE, instance_options, instance_settings, tracing, with_options

recognition_options = with_options(
    click.option("--schema", type=FILE, help="A JSON Schema of the fields to extract."),
    click.option("--fields", metavar="A,B", help="The fields to extract. Default: all."),
    click.option("--context", type=FILE, help="A JSON object of material that the model may quote."),
    click.option("--language", metavar="TAG", help="The language of explanations and questions, such as zh-CN."),
    click.option("--reference-time", metavar="TIME", help='What "today" means: an ISO date-time with offset, or now.'),
    instance_options,
)


@dataclass(frozen=True)
class Recognition:
    schema: Path | None
    fields: str | None
    context: Path | None
    language: str | None
    reference_time: str | None
    config: Path | None
    instance: str | None
    trace: Path | None

    @contextmanager
    def intent(self) -> Generator[Intent]:
        name, settings = instance_settings(self.config, self.instance, with_model=True)
        if self.schema:
            settings["schema"] = read_object(self.schema)
        if self.language is not None:
            settings["language"] = self.language
        with tracing(self.trace) as watch, closing(Intent(**settings)) as intent:
            watch(intent, name)
            yield intent

    def options(self, intent: Intent) -> TurnOptions:
        options: TurnOptions = {"context": self.context and read_object(self.context), "reference_time": self.time()}
        if self.fields not in (None, "all"):
            options["fields"] = [name for part in self.fields.replace("，", ",").split(",") if (name := part.strip())]
        elif self.fields or intent.recognizer.compiled.schema:
            options["fields"] = "all"
        return options

    def time(self) -> str | None:
        if self.reference_time == "now":
            return datetime.now().astimezone().isoformat(timespec="seconds")
        return self.reference_time


def standard_input() -> IO[str]:
    return click.open_file("-", encoding="utf-8-sig", errors="surrogateescape")


def decoded(message: str) -> str:
    """Python hands on the bytes that it could not decode as lone surrogates."""
    if has_surrogate(message):
        raise IntentError("INPUT_INVALID", "The message is not UTF-8 text. Convert it to UTF-8.", "input")
    return message
