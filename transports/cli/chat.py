"""`intent-runtime chat`: one line, one turn. A turn that fails or is interrupted leaves the state as it was.

Only a line that a person types can be a command. A piped line is someone's text, whatever it starts with.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from ...engine.contract.errors import IntentError
from ...engine.contract.plain import clipped
from ...engine.lifecycle.conversation import Conversation
from .recognising import Recognition, decoded, recognition_options, standard_input
from .screen import Screen
from .tree import result_tree

_COMMANDS = (
    "/reply TEXT: the assistant said this   /done [ID]: a goal, or all, is carried out",
    "/dismiss ID: drop a question, draft, condition, prohibition or unread message   /skip   /quit",
)


@click.command()
@recognition_options
def chat(as_json: bool, **given: Any) -> None:
    """Recognise one message a line, carrying the state from turn to turn."""
    recognition = Recognition(**given)
    with recognition.intent() as intent:
        talk = _Talk(Conversation(intent, **recognition.options(intent)), recognition, Screen(as_json))
        if sys.stdin.isatty():
            talk.with_person()
        else:
            outcomes = [talk.send(line.removesuffix("\n")) for line in standard_input() if line.strip()]
            sys.exit(0 if all(outcomes) else 1)


class _Talk:
    def __init__(self, conversation: Conversation, recognition: Recognition, screen: Screen) -> None:
        self._conversation, self._recognition, self._screen = conversation, recognition, screen

    def send(self, message: str) -> bool:
        """Run one turn, show its outcome, and say whether it succeeded."""
        try:
            with self._screen.waiting():
                result = self._conversation.send_sync(decoded(message), reference_time=self._recognition.time())
        except IntentError as error:
            self._screen.fail(error.to_body())
            self._show_agenda()
            return False
        if self._screen.as_json:
            self._screen.print_json(result.to_dict(), one_line=True)
        else:
            self._screen.draw(result_tree(result))
        return True

    def with_person(self) -> None:
        self._help()
        for line in _typed_lines():
            try:
                self._take(line)
            except IntentError as error:
                self._screen.fail(error.to_body())
            except KeyboardInterrupt:
                self._screen.note("Interrupted.")
                continue
            if waiting := len(self._conversation.pending):
                self._screen.note(f"Not applied yet: {waiting}. Your next message retries first; /skip gives up.")

    def _help(self) -> None:
        for line in _COMMANDS:
            self._screen.note(line)

    def _show_agenda(self) -> None:
        """What a command or a failed turn has changed. No result comes with those."""
        for message in self._conversation.unread:
            self._screen.note(f"Unread: {message.id}  {clipped(message.text)}")
        if agenda := self._conversation.agenda:
            self._screen.note("   ".join(f"{entry.intent_id}: {entry.state}" for entry in agenda))

    def _take(self, line: str) -> None:
        command, _, rest = line.strip().partition(" ")
        match command:
            case "/reply":
                self._conversation.reply(decoded(rest))
            case "/done":
                state = self._conversation.effective
                for goal_id in rest.split() or [goal.id for goal in (state.intents if state else ())]:
                    self._conversation.complete(goal_id)
                    self._screen.note(f"Done: {goal_id}")
                self._show_agenda()
            case "/dismiss" if rest:
                self._conversation.dismiss(*rest.split())
                self._screen.note(f"Dismissed: {rest}")
                self._show_agenda()
            case "/skip":
                self._conversation.skip()
                self._show_agenda()
            case "/help" | "/dismiss":
                self._help()
            case _:
                self.send(line)


def _typed_lines() -> Iterator[str]:
    # With readline loaded, `input` has history, and a backspace takes a whole Chinese character.
    with suppress(ImportError):
        import_module("readline")
    # `input` writes its prompt to stdout, which a program may be reading.
    prompt = "\n> " if sys.stdout.isatty() else ""
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input(prompt)).strip() != "/quit":
            if line.strip():
                yield line
    click.echo(err=True)
