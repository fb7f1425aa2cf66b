"""Writing to stderr never makes the server wait. Many clients never read that pipe, and some close it.

Lines go into a bounded queue, and a thread writes them. Only that thread can get stuck.
"""

import atexit
import logging
import os
import sys
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from threading import Event, Thread

MAX_WAITING_LINES = 4096
# Waking the thread for every line would cost more than the lines do.
_PAUSE_SECONDS = 0.05
_PATIENCE_AT_EXIT_SECONDS = 0.5


def write_line(line: str) -> None:
    _writer(os.getpid()).put(line)


def take_over_warnings() -> None:
    """Send this way what Python prints for loggers that have no handler, such as the SDK's and uvicorn's."""
    logging.lastResort = _Handler(logging.WARNING)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        write_line(self.format(record))


class _Writer:
    def __init__(self) -> None:
        self._lines = SimpleQueue[str | None]()
        self._dropped = 0
        self._leaving = Event()
        self._thread = Thread(target=self._run, name="intent-runtime-stderr", daemon=True)
        self._thread.start()
        atexit.register(self._finish)

    def put(self, line: str) -> None:
        if self._lines.qsize() < MAX_WAITING_LINES:
            self._lines.put(line)
        else:
            self._dropped += 1

    def _run(self) -> None:
        while True:
            batch = [self._lines.get(), *(self._lines.get() for _ in range(self._lines.qsize()))]
            if dropped := self._dropped:
                self._dropped -= dropped
                batch.append(f"{dropped} log lines were dropped, because stderr was not read.")
            _write("".join(f"{line}\n" for line in batch if line is not None))
            if None in batch:
                return
            self._leaving.wait(_PAUSE_SECONDS)

    def _finish(self) -> None:
        self._lines.put(None)
        self._leaving.set()
        self._thread.join(_PATIENCE_AT_EXIT_SECONDS)


@cache
def _writer(process_id: int) -> _Writer:
    """One for each process, since a fork does not take the thread along."""
    return _Writer()


def _write(text: str) -> None:
    # A thread stuck inside `sys.stderr` would hold its lock, which Python needs in order to exit.
    data = text.encode(errors="backslashreplace")
    with suppress(OSError, ValueError):
        while data and sys.__stderr__:
            data = data[os.write(sys.__stderr__.fileno(), data) :]
