"""What the engine asks of a model, and what it takes back."""

from typing import Any, Literal, Protocol, runtime_checkable

from .plain import json_text
from .wire import WireModel


class ModelTask(WireModel):
    """`instructions` and `output_schema` never vary between calls, so that providers can cache them.

    In a correction round, `input["correction"]` holds the rejected candidate and its violations.
    """

    instructions: str
    input: dict[str, Any]
    output_schema: dict[str, Any]

    @property
    def input_text(self) -> str:
        """`input` as JSON text, to send as the user's message."""
        return json_text(self.input)


class ModelReply(WireModel):
    """A model's answer. `incomplete` means that it was cut short."""

    text: str = ""
    status: Literal["completed", "refusal", "incomplete"] = "completed"


@runtime_checkable
class Executor(Protocol):
    """Any object that can put a task to a model. It reports a provider's failure as an `IntentError`."""

    async def generate(self, task: ModelTask) -> ModelReply: ...
