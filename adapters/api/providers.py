"""What differs between providers, as one row each. A row only gives defaults: nothing is probed or switched."""

from dataclasses import dataclass
from typing import Literal

ProviderName = Literal["openai", "xai", "deepseek", "qwen", "gemini", "ollama", "compatible"]
ProtocolName = Literal["responses", "chat-completions"]
Format = Literal["json_schema", "json_object", "text"]


@dataclass(frozen=True)
class Provider:
    base_url: str | None
    format: Format
    protocol: ProtocolName = "chat-completions"
    needs_key: bool = True
    # Whether `json_schema` is sent in the strict form.
    strict: bool = False
    # These two are about Chat Completions. Gemini answers 400 to `store`, so only those that store are told not to.
    token_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    stores_chats: bool = False


PROVIDERS: dict[ProviderName, Provider] = {
    "openai": Provider(
        "https://api.openai.com/v1",
        "json_schema",
        "responses",
        strict=True,
        token_field="max_completion_tokens",
        stores_chats=True,
    ),
    "xai": Provider(
        "https://api.x.ai/v1", "json_schema", "responses", strict=True, token_field="max_completion_tokens"
    ),
    "deepseek": Provider("https://api.deepseek.com/v1", "json_object"),
    "qwen": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1", "json_object"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "json_object"),
    "ollama": Provider("http://127.0.0.1:11434/v1", "json_schema", needs_key=False),
    "compatible": Provider(None, "json_schema", needs_key=False),
}
