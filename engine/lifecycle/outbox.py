"""A conversation's messages that are not applied yet. None vanishes: it is applied, waits, or is set aside."""

from dataclasses import dataclass

from ..contract.errors import IntentError
from ..contract.plain import without_surrogates
from ..contract.request import Request
from ..contract.result import IntentResult
from . import endings
from .carry import MAX_MESSAGES
from .saved import Message, SetAside

MAX_STRANDED = 64
MAX_SET_ASIDE = 32


@dataclass(eq=False)
class Queued:
    message: Message
    awaited: bool
    """Whether a `send` is waiting for it. If not, it failed for a passing reason and is stranded."""
    outcome: IntentResult | IntentError | None = None


class Outbox:
    def __init__(self, max_input_bytes: int) -> None:
        self.queue: list[Queued] = []
        self.replies: list[str] = []
        """What the assistant has said since the last message."""
        self.set_aside: list[SetAside] = []
        self._max_input_bytes = max_input_bytes

    @property
    def stranded(self) -> list[Queued]:
        return [each for each in self.queue if not each.awaited]

    def add_reply(self, text: str) -> None:
        self.replies = [*self.replies, text][-MAX_MESSAGES:]

    def add(self, request: Request) -> Queued:
        """Queue a message. One that repeats the message that has just failed is its retry: "one more" counts once."""
        if self.queue and not (last := self.queue[-1]).awaited and last.message.request.input == request.input:
            last.awaited = True
            return last
        if len(stranded := self.stranded) >= MAX_STRANDED:
            self.settle(stranded[0], endings.cancelled())
        self.queue.append(Queued(Message(request=request, replies=self.replies), awaited=True))
        self.replies = []
        return self.queue[-1]

    def settle(self, queued: Queued, outcome: IntentResult | IntentError) -> bool:
        """Take a message out of the queue, setting it aside if it failed. Says whether it was still there."""
        if queued.outcome is not None:
            return False
        queued.outcome = outcome
        index = self.queue.index(queued)
        del self.queue[index]
        if isinstance(outcome, IntentError):
            self.put_aside(queued.message.request.input, outcome)
            later_replies = self.queue[index].message.replies if index < len(self.queue) else self.replies
            later_replies[:] = [*queued.message.replies, *later_replies][-MAX_MESSAGES:]
        return True

    def put_aside(self, input: str, error: IntentError) -> None:
        # Only a message that was refused for its size is cut.
        text = without_surrogates(input[: self._max_input_bytes])
        self.set_aside = [*self.set_aside, SetAside(input=text, error=error.to_body())][-MAX_SET_ASIDE:]
