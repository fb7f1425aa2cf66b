"""What a provider's reply says. The `openai` client checks none of it, and status 200 promises nothing."""

from pydantic import BaseModel, ConfigDict, ValidationError

from ...engine.contract.model import ModelReply
from .failures import request_failed
from .providers import ProtocolName


class _Lenient(BaseModel):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)


class _Part(_Lenient):
    type: str
    text: str | None = None


def _text_of(parts: list[_Part]) -> str:
    return "".join(part.text or "" for part in parts if part.type in ("text", "output_text"))


class _Message(_Lenient):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(_Lenient):
    message: _Message | None = None
    finish_reason: str | None = None


class _ChatCompletion(_Lenient):
    choices: list[_Choice]

    def reply(self) -> ModelReply | None:
        choice = self.choices[0] if self.choices else _Choice()
        message, reason = choice.message, choice.finish_reason or ""
        # Gemini writes the filter's name after `content_filter`.
        if reason.startswith("content_filter") or (message and message.refusal):
            return ModelReply(status="refusal")
        if reason == "length":
            return ModelReply(status="incomplete")
        if message is None or reason in ("error", "insufficient_system_resource"):
            return None
        content = message.content or ""
        return ModelReply(text=content if isinstance(content, str) else _text_of(content))


class _Item(_Lenient):
    type: str
    phase: str | None = None
    content: list[_Part] | None = None


class _Cut(_Lenient):
    reason: str | None = None


class _Response(_Lenient):
    status: str = "completed"
    incomplete_details: _Cut | None = None
    output: list[_Item]

    def reply(self) -> ModelReply | None:
        # Reasoning and commentary are items of their own, and no part of the answer.
        answers = [item for item in self.output if item.type == "message" and item.phase != "commentary"]
        parts = (answers[-1].content if answers else None) or []
        filtered = self.incomplete_details and self.incomplete_details.reason == "content_filter"
        if filtered or any(part.type == "refusal" for part in parts):
            return ModelReply(status="refusal")
        if self.status == "incomplete":
            return ModelReply(status="incomplete")
        return ModelReply(text=_text_of(parts)) if answers and self.status == "completed" else None


def read_reply(protocol: ProtocolName, body: bytes) -> ModelReply:
    shape = _Response if protocol == "responses" else _ChatCompletion
    try:
        if reply := shape.model_validate_json(body).reply():
            return reply
        cause = "The provider's reply holds no answer. Try again"
    except ValidationError:
        cause = f"The provider's reply is not one of the {protocol} protocol. Check baseURL and protocol"
    # Gateways also report an outage with status 200, as a page or an error object.
    raise request_failed(cause, retryable=True)
