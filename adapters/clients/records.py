"""What `setup` has written, which is all that it may change or remove later. Every release must read version 1.

A record keeps every form that we ever wrote in a place, not just the last. It is saved before the files that it
describes, so that whichever form an interrupted run leaves behind is still known to be ours.
"""

import errno
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from ...engine.contract.config import Mode
from ...engine.contract.wire import JsonObject
from .files import real_path


def records_path() -> Path:
    return real_path(Path(os.environ.get("INTENT_RUNTIME_HOME") or "~/.intent-runtime", "setup.json").expanduser())


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)


class InstalledHooks(_Stored):
    settings: Path
    commands: list[str]
    entries: list[JsonObject]


class Install(_Stored):
    """One server, registered with one client."""

    host: str
    name: str
    settings: Path
    entries: list[JsonObject]
    skill: Path | None
    config: Path | None
    mode: Mode
    tool_prefix: str
    extra_variables: list[str]
    store: str | None = None
    """The address that the entry passes as `--store`."""
    hooks: InstalledHooks | None = None
    project: Path | None = None
    project_inode: int | None = None
    """With a client whose settings lie in a project: its folder, and a number that the folder keeps when renamed."""

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.settings, self.skill, self.hooks and self.hooks.settings) if file]


class Padding(_Stored):
    """Line breaks and braces that we added around an entry, in characters."""

    start: int
    length: int


class Scaffold(_Stored):
    """What we added to a settings file besides entries, so that `clean` can give back its very bytes."""

    added_key: bool = False
    """Whether we added the object that lists the servers."""
    added: list[tuple[str | int, ...]] = Field(default_factory=list[tuple[str | int, ...]])
    """The paths of what else we added to hold our entries."""
    paddings: dict[str, Padding] = Field(default_factory=dict[str, Padding])
    """By the digest of the text that has the padding and not the entry. No other text is cut."""


class Records(_Stored):
    version: Literal[1] = 1
    installs: list[Install] = Field(default_factory=list[Install])
    scaffolds: dict[Path, Scaffold] = Field(default_factory=dict[Path, Scaffold])
    skills: dict[Path, list[str]] = Field(default_factory=dict[Path, list[str]])
    """The digests of what we wrote in each Skill file."""
    created: list[Path] = Field(default_factory=list[Path])
    """Files and folders that were not there before us."""

    @classmethod
    def read(cls, path: Path, content: bytes | None) -> Self:
        try:
            return cls() if content is None else cls.model_validate_json(content)
        except ValidationError:
            cause = "It is damaged, or from a newer release. Upgrade, or delete it and remove our entries by hand"
            raise OSError(errno.EINVAL, cause, str(path)) from None

    def move(self, moved: Callable[[Path], Path]) -> None:
        """Give every file that we wrote the path that `moved` says it has now."""
        for install in self.installs:
            install.settings, install.skill = moved(install.settings), install.skill and moved(install.skill)
            if install.hooks:
                install.hooks.settings = moved(install.hooks.settings)
        self.scaffolds = {moved(path): scaffold for path, scaffold in self.scaffolds.items()}
        self.skills = {moved(path): digests for path, digests in self.skills.items()}
        # Where the user has put a link in place of what we created, its target is theirs.
        self.created = [path if path.is_symlink() else moved(path) for path in self.created]

    def to_content(self) -> bytes | None:
        """None once nothing of ours is left."""
        return f"{self.model_dump_json(indent=2)}\n".encode() if self.installs else None
