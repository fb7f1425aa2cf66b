"""What is sent to a provider. All but the user's message is the same on every call, so that it can be cached."""

from typing import Any

from ...engine.contract.model import ModelTask
from ...engine.contract.plain import json_text
from .settings import ApiSettings
from .strict import STRICT_NOTE, strict_schema

# `json_object` is refused unless a message holds the word "JSON".
_SCHEMA_NOTE = "Answer with one JSON object and nothing else. Its JSON Schema:"
_TOKEN_FIELDS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}


class RequestWriter:
    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._prepared: tuple[dict[str, Any], str, dict[str, Any]] | None = None

    def body(self, task: ModelTask) -> bytes:
        note, options = self._for_schema(task.output_schema)
        # Not the `instructions` of Responses, where the word "JSON" would not count.
        messages = [
            {"role": "system", "content": f"{task.instructions}\n\n{note}"},
            {"role": "user", "content": task.input_text},
        ]
        key = "input" if self._settings.protocol == "responses" else "messages"
        return json_text(options | {key: messages}).encode()

    def _for_schema(self, schema: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        prepared = self._prepared
        if prepared is None or prepared[0] != schema:
            strict = self._settings.strict
            sent = strict_schema(schema) if strict else schema
            # Only a strict provider is sure to show its model the schema. Others enforce it unseen, or not at all.
            note = STRICT_NOTE if strict else f"{_SCHEMA_NOTE}\n{json_text(sent)}"
            prepared = self._prepared = schema, note, _options(self._settings, sent)
        return prepared[1:]


def _options(settings: ApiSettings, schema: dict[str, Any]) -> dict[str, Any]:
    extra: dict[str, Any] = settings.extra_body
    options = {"model": settings.model} | extra
    shape = {"type": settings.format}
    named = {"name": "intent_candidate", "strict": settings.strict, "schema": schema}
    with_schema = settings.format == "json_schema"
    if settings.protocol == "responses":
        token_field = "max_output_tokens"
        options["store"] = False
        options["text"] = extra.get("text", {}) | {"format": shape | named if with_schema else shape}
    else:
        token_field = settings.row.token_field
        if settings.row.stores_chats:
            options["store"] = False
        if settings.format != "text":
            options["response_format"] = shape | {"json_schema": named} if with_schema else shape
    # Gateways refuse a request with two token limits, so one in `extraBody` takes the place of ours.
    if _TOKEN_FIELDS.isdisjoint(extra):
        options[token_field] = settings.max_output_tokens
    return options
