"""What a client's model reads about the tools. It may have no other guide, so these texts cover a whole conversation.

Some clients cut a long description short, so the steps come first and the list of instances last.
"""

from collections.abc import Mapping

from ...engine.contract.plain import json_text
from ...engine.lifecycle.intent import Intent

_MAX_FIELDS_LISTED = 200

_PURPOSE = "Turn the user's message into checked, structured intent: goals, prohibitions and exact field values."
_LATER = """\
Give `fields` again on every turn: a new value for a field that is not selected is not stored. Give the ids of the \
goals that you have carried out as `done`; they leave the state with their own constraints, and global ones stay."""
_READING = """\
In the result, `effective` holds the goals, values and constraints now in force, `turn` what this message changed, \
and `issues` what to ask the user. Keep to every prohibition. A recognised goal is no permission to act."""

PREPARE = f"""\
{_PURPOSE} This is step 1 of 2. Give the message as `input`, exactly as written, and the business fields to \
extract as `fields`.

It returns a task for you, not the result. Follow the task's `instructions` on its `input`, write one JSON object \
that fits its `outputSchema`, and send that to {{prefix}}intent_accept.

For each later message of the conversation, give the `requestId` of the last accepted turn as `previous`: the server \
then carries the state, so never retype it. {_LATER}"""

ACCEPT = f"""\
Step 2 of 2: submit your answer to a task from {{prefix}}intent_prepare. The server checks it against the user's own \
words and returns the result.

On MODEL_OUTPUT_INVALID nothing has changed: mend every entry of `error.details.violations` and send the whole \
candidate again, with the same `requestId` and `submissionToken`. Once it is accepted, this `requestId` is the next \
turn's `previous`.

{_READING}"""

CANCEL = """\
Give up a task from {prefix}intent_prepare that you will not answer. The conversation's state stays as it was."""

PARSE = f"""\
{_PURPOSE} Give the message as `input`, exactly as written, and the business fields to extract as `fields`. The \
server's own model reads it.

For each later message of the conversation, give the last result's `effective`, unchanged, as `baseline`. \
{_LATER}

{_READING}"""


def describe_instances(instances: Mapping[str, Intent]) -> str:
    lines = [_line(name, intent) for name, intent in instances.items()]
    return "\n".join(["\n\nInstances:", *lines]) if lines else ""


def _line(name: str, intent: Intent) -> str:
    compiled, semantics = intent.recognizer.compiled, intent.config.semantics
    about = semantics and (semantics.description or semantics.domain)
    line = f"- {name} ({' '.join(about.split())})" if about else f"- {name}"
    line += f": fields {_listed(compiled.fields)}" if compiled.fields else ": no fields"
    return f"{line}; with output.extensions, labels {_listed(compiled.labels.fields)}" if compiled.labels else line


def _listed(names: tuple[str, ...]) -> str:
    more = len(names) - _MAX_FIELDS_LISTED
    return json_text(names[:_MAX_FIELDS_LISTED]) + (f" and {more} more" if more > 0 else "")
