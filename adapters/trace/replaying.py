"""Runs recorded candidates through today's engine. No model is asked, and no clock is read.

Each recognition starts from its recorded baseline, so a difference shows in the turn that causes it and no later one.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...engine.contract.config import read_config
from ...engine.contract.errors import IntentError
from ...engine.contract.ids import random_id
from ...engine.lifecycle.intent import Intent
from ...engine.recognition.recognizer import Recognizer
from .comparing import differences
from .reading import Recognition
from .records import InstanceRecord

_WORDING = re.compile(r"/\S*/(question|message|explanation|description): |candidate \d+ of ")


class Replayed(NamedTuple):
    recognition: Recognition
    differences: list[str]
    cause: str = ""
    """Why it differs, as far as a replay can tell."""
    comparable: bool = True
    """False if it differs and was redacted: the engine was then given other words than the ones it had judged."""


def replay_all(recognitions: list[Recognition], instances: Mapping[str, Intent] | None = None) -> Iterator[Replayed]:
    """Each recognition with what differs today, under `instances` or else under its recorded configuration."""
    names = {each.instance.name for each in recognitions}
    recorded = _Recognizers(None, names)
    chosen = recorded if instances is None else _Recognizers(instances, names)
    for recognition in recognitions:
        if not (found := _differences(recognition, chosen)):
            yield Replayed(recognition, [])
        elif any(step.redacted for step in recognition.steps):
            yield Replayed(recognition, [], comparable=False)
        else:
            # What also differs under the recorded configuration cannot be the doing of the given one.
            anyway = found if chosen is recorded else _differences(recognition, recorded)
            yield Replayed(recognition, found, _cause(recognition, found, anyway, configured=chosen is not recorded))


def _cause(recognition: Recognition, found: list[str], anyway: list[str], *, configured: bool) -> str:
    rule = "a rule of the engine has changed since this was recorded"
    if not anyway:
        return "the configuration differs from the recorded one"
    if recognition.instance.classes:
        if configured:
            return f"the configuration or a class differs from the recorded one, or {rule}"
        return f"a class's validators did not run, since a trace cannot hold them (give --config), or {rule}"
    if anyway != found:
        return f"the configuration differs from the recorded one, and {rule}"
    return f"{rule} (only in its wording)" if all(map(_WORDING.match, found)) else rule


def _differences(recognition: Recognition, recognizers: "_Recognizers") -> list[str]:
    try:
        return list(_replay(recognition, recognizers))
    except IntentError as error:
        return ["was: the request was taken", f"now: it is refused with {error}"]


class _Recognizers:
    def __init__(self, instances: Mapping[str, Intent] | None, recorded_names: set[str]) -> None:
        if instances and len(instances) == len(recorded_names) == 1:
            # With one on each side there is no doubt, and a library's trace rarely has the server's name for it.
            instances = dict(zip(recorded_names, instances.values(), strict=True))
        self._instances = instances
        self._built: dict[tuple[str, str], Recognizer] = {}

    def of(self, record: InstanceRecord) -> Recognizer:
        if self._instances is None:
            return self._as_recorded(record)
        if record.name not in self._instances:
            raise IntentError("CONFIG_INVALID", f"The configuration has no instance {record.name}.", "config")
        return self._instances[record.name].recognizer

    def _as_recorded(self, record: InstanceRecord) -> Recognizer:
        key = (record.run, record.name)
        if key not in self._built:
            self._built[key] = Recognizer(read_config(record.settings), random_id)
        return self._built[key]


def _replay(recognition: Recognition, recognizers: _Recognizers) -> Iterator[str]:
    is_parse, attempts = recognition.steps[0].machine == "parse", recognition.attempts
    if not attempts:
        recognizers.of(recognition.instance).read(recognition.request.to_dict())
    for count, attempt in enumerate(attempts, 1):
        step, recognizer = attempt.step, recognizers.of(attempt.instance)
        request, config = recognizer.read(attempt.request.to_dict()), recognizer.config
        if count > (config.corrections + 1 if is_parse else config.limits.max_submissions):
            limit = "corrections" if is_parse else "maxSubmissions"
            yield f"candidate {count} is now past {limit}, so it is never judged"
            return
        text, recorded = step.exact_candidate or "", step.result or step.error
        today = recognizer.attempt(request, text, lambda: 0, model_calls=count if is_parse else 0)
        outcome = today.to_body() if isinstance(today, IntentError) else today
        if recorded and (found := differences(recorded, outcome, request.baseline)):
            if len(attempts) > 1:
                yield f"candidate {count} of {len(attempts)}:"
            yield from found
