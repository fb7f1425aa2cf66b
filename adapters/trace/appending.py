"""Appends whole lines to a file that other processes may share. No failure leaves a fragment in a later line's way.

The file is opened for each write. That costs microseconds, and keeps the lock honest after a fork and the path
honest after the file has been rotated.
"""

import codecs
import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from ...engine.contract.errors import IntentError
from .records import OPENING, SEAL


def open_privately(path: str, flags: int) -> int:
    """An `opener` for files that hold users' text."""
    return os.open(path, flags, 0o600)


class TraceFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._left = (0, 0)
        """The file's inode and size, as this writer last left it."""
        with self.locked() as file:
            if _size(file) and not _begins_as_a_trace(file):
                message = f"{path} exists and is not a trace, so it is left as it is. Give the trace another name."
                raise IntentError("CONFIG_INVALID", message, "config")

    @contextmanager
    def locked(self) -> Generator[FileIO]:
        with FileIO(str(self.path), "a+", opener=open_privately) as file:
            lock_descriptor(file.fileno(), poll_interval=0.001)
            try:
                yield file
            finally:
                unlock_descriptor(file.fileno())

    def has_lost_lines(self, file: FileIO) -> bool:
        """Whether the file was emptied or replaced since this writer's last line."""
        now, (inode, size) = os.fstat(file.fileno()), self._left
        return now.st_ino != inode or now.st_size < size

    def append(self, file: FileIO, lines: bytes) -> None:
        """Write all of `lines`, or none of them and raise `OSError`."""
        size = _size(file)
        if size:
            file.seek(size - 1)
            if file.read(1) != b"\n":
                lines = SEAL + b"\n" + lines
        try:
            while lines:
                lines = lines[file.write(lines) :]
        except OSError:
            # If this fails too, the next write seals the fragment.
            with suppress(OSError):
                file.truncate(size)
            raise
        finally:
            now = os.fstat(file.fileno())
            self._left = (now.st_ino, now.st_size)


def _size(file: FileIO) -> int:
    return os.fstat(file.fileno()).st_size


def _begins_as_a_trace(file: FileIO) -> bool:
    file.seek(0)
    first = file.read(256).removeprefix(codecs.BOM_UTF8).lstrip().partition(SEAL)[0]
    return OPENING.startswith(first[: len(OPENING)])
