"""What every row is given and gives back. Contenders take turns, so that a busy machine slows them all alike."""

import math
import os
import statistics
import subprocess
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[2]
# No telemetry, version check or banner. No key, proxy or PYTHON... variable of the user's is passed on either.
_QUIET = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


class Finding(NamedTuple):
    """`holds` is None for a figure that has no bound."""

    what: str
    figure: str
    holds: bool | None = None


class Run(ExitStack):
    """One row's scratch folder and processes, which end with it."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.environment = _QUIET | {"HOME": str(self.scratch), "PATH": os.defpath}
        self._scale = scale

    def count(self, usual: int) -> int:
        return math.ceil(usual * self._scale)

    def start(self, command: list[str], **streams: Any) -> subprocess.Popen[bytes]:
        """A process with pipes for its input and output."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | streams
        process = self.enter_context(subprocess.Popen(command, cwd=ROOT, env=self.environment, **pipes))
        self.callback(process.kill)
        return process

    async def medians(self, rounds: int, *contenders: Callable[[], Awaitable[float]]) -> list[float]:
        """Each contender's median, after a tenth as many rounds to warm up."""
        warm_up = self.count(math.ceil(rounds / 10))
        samples = [[await each() for each in contenders] for _ in range(warm_up + self.count(rounds))]
        return [statistics.median(column) for column in zip(*samples[warm_up:], strict=True)]


def time_ratio(what: str, ours: float, theirs: float, *, at_most: float | None = None) -> Finding:
    figure = f"{ours / theirs:.2f}× ({ours * 1000:.2f} ms to {theirs * 1000:.2f} ms)"
    if at_most is None:
        return Finding(what, figure)
    return Finding(what, f"{figure}; at most {at_most}×", ours / theirs <= at_most)
