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
from .records import SEAL, begins_as_a_record


def open_privately(path: str, flags: int) -> int:
    """An `opener` for files that hold users' text."""
    return os.open(path, flags, 0o600)


class TraceFile:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._left = (b"", 0)
        """The file's head and size, as this writer last left it."""
        with self.locked() as file:
            if not _begins_as_a_trace(_head(file)):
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
        head, size = self._left
        return _size(file) < size or _head(file) != head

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
            self._left = (_head(file), _size(file))


def _size(file: FileIO) -> int:
    return os.fstat(file.fileno()).st_size


def _head(file: FileIO) -> bytes:
    """Enough for the first record's run and time, which tell files apart. An inode's number is soon used again."""
    if not _size(file):
        return b""
    file.seek(0)
    return file.read(96)


def _begins_as_a_trace(head: bytes) -> bool:
    return begins_as_a_record(head.removeprefix(codecs.BOM_UTF8).lstrip().partition(SEAL)[0])
