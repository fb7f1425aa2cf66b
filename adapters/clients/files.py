"""Changes to files, each whole or not at all. Paths are resolved first, so a symbolic link stays a link."""

import errno
import os
import secrets
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path


class LossError(Exception):
    """A file cannot be edited without losing something. The text completes "because ..."."""


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def real_path(path: Path) -> Path:
    """`path` without symbolic links. A loop of them raises an `OSError` that names the path."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise OSError(errno.ELOOP, "Its symbolic links form a loop; mend or remove them", str(path)) from None
        return Path(os.path.realpath(path))


def read_if_present(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


@dataclass(frozen=True)
class FileChange:
    """None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None

    def apply(self) -> None:
        if self.after is None:
            self._refuse_if_changed()
            self.path.unlink()
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{self.path.name}.{secrets.token_hex(4)}.tmp")
        try:
            self._write(draft, self.after)
            self._refuse_if_changed()
            draft.replace(self.path)
        except OSError as error:
            # The user knows nothing of the draft.
            raise OSError(error.errno, error.strerror, str(self.path)) from error
        finally:
            draft.unlink(missing_ok=True)

    def _write(self, draft: Path, content: bytes) -> None:
        # Settings may hold other servers' keys, so their draft is private until it has the file's own permissions.
        mode = 0o666 if self.before is None else 0o600
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if self.before is not None:
                _copy_permissions(self.path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def _refuse_if_changed(self) -> None:
        """The client takes no lock of ours, and may have saved its settings since they were read."""
        if read_if_present(self.path) != self.before:
            raise OSError(errno.EAGAIN, "Another program changed it just now; run the command again", str(self.path))


def _copy_permissions(source: Path, target: Path) -> None:
    wanted, made = source.stat(), target.stat()
    if (wanted.st_uid, wanted.st_gid) != (made.st_uid, made.st_gid):
        shutil.chown(target, wanted.st_uid, wanted.st_gid)
    shutil.copystat(source, target)
