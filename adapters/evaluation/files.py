"""Reads a labelled set and a model's answers, and writes the tasks that are due. A task's line never holds a label."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from ...engine.contract.model import ModelReply, ModelTask
from ...engine.contract.plain import json_text
from ...engine.contract.wire import WireModel
from ...engine.evaluation.labels import LabelledSet
from ..data_file import bad_file, errors_in, read_lines, read_object


class _AnswerLine(WireModel):
    id: str
    answer: JsonValue
    status: Literal["completed", "refusal", "incomplete"] = "completed"


def read_set(path: Path) -> LabelledSet:
    data = read_object(path)
    with errors_in(path):
        return LabelledSet.model_validate(data)


class Answers:
    """`replies` and the `places` that they were read from, both by task id."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.replies: dict[str, ModelReply] = {}
        self.places: dict[str, str] = {}
        for path in paths:
            for place, line in read_lines(path, _AnswerLine):
                text = line.answer if isinstance(line.answer, str) else json_text(line.answer)
                reply = ModelReply(text=text, status=line.status)
                # Taking either would let the better of two tries be scored as the only one.
                if self.replies.setdefault(line.id, reply) != reply:
                    raise bad_file(place, f"Its task has another answer at {self.places[line.id]}. Keep one.")
                self.places.setdefault(line.id, place)


def write_tasks(path: Path, tasks: Mapping[str, ModelTask]) -> None:
    """Replace the last round's tasks, and nothing else: the answers may have cost hours."""
    if path.is_file() and (old := path.read_bytes().strip()) and b'"outputSchema":' not in old.partition(b"\n")[0]:
        raise bad_file(path, "It holds something other than tasks, which would be lost. Give --tasks another name.")
    lines = (json_text({"id": task_id, **task.to_dict()}) + "\n" for task_id, task in tasks.items())
    path.write_text("".join(lines), encoding="utf-8", newline="\n")
