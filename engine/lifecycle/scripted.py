"""A stand-in for a model, for tests and examples."""

from collections import deque
from collections.abc import Iterable, Mapping

from ..contract.errors import IntentError
from ..contract.model import ModelReply, ModelTask
from ..recognition.reading import candidate_text

ScriptedReply = ModelReply | Mapping[str, object] | str | Exception


class ScriptedExecutor:
    """Gives its replies in order: a candidate as an object or as text, a `ModelReply`, or an exception to raise.

    `tasks` records what it was asked. Append to `replies` for an answer that needs an id from an earlier result.
    """

    def __init__(self, replies: Iterable[ScriptedReply] = ()) -> None:
        self.replies = deque(replies)
        self.tasks: list[ModelTask] = []

    async def generate(self, task: ModelTask) -> ModelReply:
        self.tasks.append(task)
        if not self.replies:
            message = "The ScriptedExecutor has no reply left. Give it one for each model call, corrections included."
            if correction := task.input.get("correction"):
                rules = ", ".join(dict.fromkeys(each["rule"] for each in correction["violations"]))
                message += f" Its last was rejected ({rules}): tasks[-1].input['correction'] has the violations."
            raise IntentError("MODEL_REQUEST_FAILED", message, "model", retryable=False)
        reply = self.replies.popleft()
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, ModelReply) else ModelReply(text=candidate_text(reply))
