"""Reads a labelled set and a model's answers, and writes the tasks that are due. A task's line never holds a label."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import JsonValue

from ..engine.contract.model import ModelReply, ModelTask
from ..engine.contract.plain import json_text
from ..engine.contract.wire import WireModel
from ..engine.evaluation.labels import LabelledSet
from ..engine.evaluation.runs import digest
from .data_file import bad_file, errors_in, read_lines, read_object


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


def write_tasks(path: Path, tasks: Mapping[str, ModelTask], shared: Path | None = None) -> None:
    """Replace the last round's tasks. With `shared`, each part that no turn changes is written there, and only once."""
    _refuse_other_content(path, b'"outputSchema":', "--tasks")
    lines: list[dict[str, Any]] = [{"id": task_id, **task.to_dict()} for task_id, task in tasks.items()]
    if shared:
        _refuse_other_content(shared, b'"is":', "--shared")
        parts: dict[str, object] = {}
        for line in lines:
            _share(line, ("instructions", "outputSchema"), parts)
            _share(line["input"], ("semantics", "schema", "extensionSchema"), parts)
            _share(actions := line["input"].get("actions", {}), list(actions), parts)
        _write_lines(shared, ({"shared": name, "is": part} for name, part in parts.items()))
    _write_lines(path, lines)


def _share(holder: dict[str, Any], keys: Iterable[str], parts: dict[str, object]) -> None:
    """Move some keys' values to `parts`. A part is named after its content, so it keeps its name in later rounds."""
    for key in keys:
        if key in holder:
            name = f"{key}-{digest(8, holder[key])}"
            parts[name], holder[key] = holder[key], {"shared": name}


def _refuse_other_content(path: Path, mark: bytes, option: str) -> None:
    """Only what an earlier round wrote may be replaced. The answers, above all, may have cost hours."""
    if path.is_file() and (old := path.read_bytes().strip()) and mark not in old.partition(b"\n")[0]:
        raise bad_file(path, f"It holds something other than tasks, which would be lost. Give {option} another name.")


def _write_lines(path: Path, lines: Iterable[object]) -> None:
    path.write_text("".join(json_text(line) + "\n" for line in lines), encoding="utf-8", newline="\n")
