"""Runs recorded candidates through today's engine. No model is asked, and no clock is read.

Each recognition starts from its recorded baseline, so a difference shows in the turn that causes it and no later one.
"""

from collections.abc import Iterator, Mapping

from ...engine.contract.config import read_config
from ...engine.contract.errors import IntentError
from ...engine.contract.ids import random_id
from ...engine.lifecycle.intent import Intent
from ...engine.recognition.recognizer import Recognizer
from .comparing import differences
from .reading import Recognition
from .records import InstanceRecord


def replay_all(
    recognitions: list[Recognition], instances: Mapping[str, Intent] | None = None
) -> Iterator[tuple[Recognition, list[str]]]:
    """Each recognition with what differs today, under `instances` or else under its recorded configuration."""
    recognizers = _Recognizers(instances, {each.instance.name for each in recognitions})
    for recognition in recognitions:
        try:
            found = list(_replay(recognition, recognizers.of(recognition.instance)))
        except IntentError as error:
            found = ["was: the request was taken", f"now: it is refused with {error}"]
        yield recognition, found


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


def _replay(recognition: Recognition, recognizer: Recognizer) -> Iterator[str]:
    request = recognizer.read(recognition.request.to_dict())
    is_parse, config = recognition.steps[0].machine == "parse", recognizer.config
    limit = "corrections" if is_parse else "maxSubmissions"
    allowed = config.corrections + 1 if is_parse else config.limits.max_submissions
    attempts = recognition.attempts
    for count, step in enumerate(attempts, 1):
        if count > allowed:
            yield f"candidate {count} is now past {limit}, so it is never judged"
            return
        text, recorded = step.exact_candidate or "", step.result or step.error
        today = recognizer.attempt(request, text, lambda: 0, model_calls=count if is_parse else 0)
        outcome = today.to_body() if isinstance(today, IntentError) else today
        if recorded and (found := differences(recorded, outcome, request.baseline)):
            if len(attempts) > 1:
                yield f"candidate {count} of {len(attempts)}:"
            yield from found
