"""One server's place in one client: who owns what is there now, and the edits that set it up or clean it away.

Nothing here writes. A dry run and a real one share a plan, and the plan is whole before its first edit is applied.
"""

import errno
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from ...engine.contract.plain import has_surrogate
from ...engine.contract.wire import JsonObject
from .files import FileChange, read_if_present
from .hosts import Host
from .launch import Launch
from .records import Install, Records, Scaffold, records_path
from .settings import SettingsFile, splicer_for
from .skill import skill_content, skill_digest
from .splicing import LossError


class ConflictError(Exception):
    """The entry or the Skill is not ours to change. The text has the cause and the next step."""

    def __init__(self, part: Literal["entry", "skill"], message: str) -> None:
        super().__init__(message)
        self.part = part


@dataclass
class Plan:
    edits: list[FileChange] = field(default_factory=list[FileChange])
    """In an order that may stop anywhere: whatever we have written by then is in the records."""
    spare: list[Path] = field(default_factory=list[Path])
    """What we created and no longer use, deepest first. A folder goes if it is empty."""
    kept_skill: str | None = None
    """Why a Skill that we no longer need stays."""


class Registration:
    """A reading of the files at one moment. Planning changes its `records`, so it plans once."""

    def __init__(self, host: Host, name: str) -> None:
        self.host, self.name = host, name
        self.path = host.settings().resolve()
        self._splicer = splicer_for(host.settings())
        self._records_path = records_path()
        self._recorded = read_if_present(self._records_path)
        self.records = Records.read(self._records_path, self._recorded)
        installs = self.records.installs
        self.install = next((each for each in installs if (each.settings, each.name) == (self.path, name)), None)
        self._others = [each for each in installs if each is not self.install]
        self._plan = Plan()

    @cached_property
    def settings(self) -> SettingsFile:
        return SettingsFile(self.path, self._splicer, self.host.key, self.name)

    def entry_conflict(self) -> str | None:
        if self.settings.entry is None or (self.install and self.settings.entry in self.install.entries):
            return None
        return _left_alone(f"The entry {self.name} in {self.path}", known=self.install is not None)

    def skill_conflict(self, path: Path) -> str | None:
        content = read_if_present(path)
        if content is None or skill_digest(content) in self.records.skills.get(path, ()):
            return None
        return _left_alone(f"The Skill {path}", known=path in self.records.skills)

    def plan_setup(self, launch: Launch) -> Plan:
        entry = self.host.entry(launch.command, launch.variables)
        skill = launch.skill_path(self.host, self.name)
        for path in map(str, (self.path, skill, *launch.command)):
            if has_surrogate(path):
                raise OSError(errno.EILSEQ, "Settings cannot hold a path that is not UTF-8; rename it", path)
        with self._or_by_hand(f"Add this by hand:\n{self._splicer.snippet(self.host.key, self.name, entry)}"):
            writes = self._write_entry(entry)
        if skill:
            writes += self._write_skill(skill, launch)
        removals = self._release_skill() if self.install and self.install.skill != skill else []
        self._record(launch, entry, skill)
        for edit in writes:
            self.records.created += [each for each in (edit.path, *edit.path.parents) if not each.exists()]
        self._plan.edits = [*removals, *self._save_records(), *writes]
        return self._plan

    def plan_clean(self) -> Plan:
        with self._or_by_hand(f"Remove the entry {self.name} by hand, then run clean again."):
            edits = self._remove_entry()
        edits += self._release_skill()
        self.records.installs = self._others
        if all(other.settings != self.path for other in self._others):
            self.records.scaffolds.pop(self.path, None)
        self._plan.edits = [*edits, *self._save_records()]
        return self._plan

    @contextmanager
    def _or_by_hand(self, next_step: str) -> Generator[None]:
        try:
            if conflict := self.entry_conflict():
                raise ConflictError("entry", conflict)
            yield
        except LossError as loss:
            raise ConflictError("entry", f"{self.path} is left alone, because {loss}. {next_step.rstrip()}") from None

    def _write_entry(self, entry: JsonObject) -> list[FileChange]:
        if self.settings.entry == entry:
            return []
        scaffold = self.records.scaffolds.setdefault(self.path, Scaffold())
        return [FileChange(self.path, self.settings.content, self.settings.with_entry(entry, scaffold))]

    def _remove_entry(self) -> list[FileChange]:
        if self.settings.entry is None:
            return []
        content = self.settings.without_entry(self.records.scaffolds.get(self.path, Scaffold()))
        gone = not content and self.path in self.records.created
        return [FileChange(self.path, self.settings.content, None if gone else content)]

    def _write_skill(self, path: Path, launch: Launch) -> list[FileChange]:
        if conflict := self.skill_conflict(path):
            raise ConflictError("skill", conflict)
        for other in self._others:
            # With the same file, the prefix has changed for both.
            if other.skill == path and other.tool_prefix != launch.tool_prefix and other.config != launch.config:
                message = f"The Skill {path} also serves {other.host}, with another toolPrefix. Choose another --name."
                raise ConflictError("skill", message)
        before, after = read_if_present(path), skill_content(self.name, launch.tool_prefix)
        if before is not None and skill_digest(before) == skill_digest(after):
            return []
        self.records.skills[path] = sorted({*self.records.skills.get(path, ()), skill_digest(after)})
        return [FileChange(path, before, after)]

    def _release_skill(self) -> list[FileChange]:
        """Remove the Skill, unless another client uses it or the user has made it their own."""
        path = self.install.skill if self.install else None
        if path is None or any(other.skill == path for other in self._others):
            return []
        self._plan.kept_skill = self.skill_conflict(path)
        self.records.skills.pop(path, None)
        content = read_if_present(path)
        return [] if self._plan.kept_skill or content is None else [FileChange(path, content, None)]

    def _record(self, launch: Launch, entry: JsonObject, skill: Path | None) -> None:
        earlier = self.install.entries if self.install else []
        install = Install(
            host=self.host.name,
            name=self.name,
            settings=self.path,
            entries=earlier if entry in earlier else [*earlier, entry],
            skill=skill,
            config=launch.config,
            mode=launch.mode,
            tool_prefix=launch.tool_prefix,
            extra_variables=list(launch.extra_variables),
        )
        if install != self.install:
            self.records.installs = [*self._others, install]

    def _save_records(self) -> list[FileChange]:
        """Also forgets what we created for files that are no longer ours, and offers those folders for removal."""
        files = [file for each in self.records.installs for file in (each.settings, each.skill) if file]
        in_use = {each for file in files for each in (file, *file.parents)}
        self._plan.spare = sorted(set(self.records.created) - in_use, reverse=True)
        self.records.created = sorted(set(self.records.created) & in_use)
        content = self.records.to_content()
        return [] if content == self._recorded else [FileChange(self._records_path, self._recorded, content)]


def _left_alone(what: str, *, known: bool) -> str:
    if known:
        return f"{what} has been edited since setup, so it is left alone. Undo the edit, or delete it."
    return f"{what} was not written by setup, so it is left alone. Delete it, or choose another --name."
