"""One server's place in one client: who owns what is there now, and the edits that set it up or clean it away.

Nothing here writes. A dry run and a real one share a plan, and the plan is whole before its first edit is applied.
"""

import errno
import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from ...engine.contract.plain import has_surrogate
from ...engine.contract.wire import JsonObject
from ..stores import sqlite_path
from .files import FileChange, LossError, read_if_present, real_path
from .hosts import HookSettings, Host
from .launch import Launch, skill_digest
from .records import Install, InstalledHooks, Records, Scaffold, records_path
from .renames import aside, move_project, set_aside_earlier
from .settings import SettingsFile, splicer_for

Part = Literal["entry", "skill", "hooks"]
_VERSION = ("version",)


class ConflictError(Exception):
    """An entry, a hook or the Skill is not ours to change. The text has the cause and the next step."""

    def __init__(self, part: Part, message: str) -> None:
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

    def __init__(self, host: Host, name: str, settings: Path | None = None) -> None:
        self.host, self.name = host, name
        settings = settings or host.settings()
        self.path = real_path(settings)
        self._project = None if settings.is_absolute() else Path.cwd()
        self._splicers = {self.path: splicer_for(settings)}
        self._files: dict[Path, SettingsFile] = {}
        self._records_path = records_path()
        self._recorded: bytes | None = read_if_present(self._records_path)
        self.records = Records.read(self._records_path, self._recorded)
        # A folder on the way to a recorded file may have become a symbolic link since.
        self.records.move(lambda path: Path(os.path.realpath(path)))
        if self._project:
            set_aside_earlier(self.records, self._project)
        self.install = next((each for each in self.namesakes if each.settings == self.path), None)
        if self.install is None and self._project:
            self.install = self._follow_renamed(self._project, settings)
        self._others = [each for each in self.records.installs if each is not self.install]
        self._plan = Plan()

    @property
    def namesakes(self) -> list[Install]:
        """Wherever a server of this name is set up for this client."""
        return [each for each in self.records.installs if (each.host, each.name) == (self.host.name, self.name)]

    @property
    def entry(self) -> JsonValue:
        return self.file(self.path).get((self.host.key, self.name))

    def file(self, path: Path) -> SettingsFile:
        """Gemini CLI keeps servers and hooks in one file, so all edits of a file go through one object."""
        if path not in self._files:
            scaffold = self.records.scaffolds.get(path, Scaffold())
            if scaffold.added_key and (self.host.key,) not in scaffold.added:
                scaffold.added.append((self.host.key,))
            self._files[path] = SettingsFile(path, self._splicers.get(path) or splicer_for(path), scaffold)
        return self._files[path]

    def entry_conflict(self) -> str | None:
        if self.entry is None or (self.install and self.entry in self.install.entries):
            return None
        what = f"The entry {self.name} in {self.path}"
        if not self.install and (twin := next((each for each in self.namesakes if self.entry in each.entries), None)):
            return f"{what} is a copy of what setup wrote in {twin.settings}, so it is left alone. Delete it by hand."
        return _left_alone(what, known=self.install is not None)

    def skill_conflict(self, path: Path) -> str | None:
        content = read_if_present(path)
        if content is None or skill_digest(content) in self.records.skills.get(path, ()):
            return None
        return _left_alone(f"The Skill {path}", known=path in self.records.skills)

    def hooks_for(self, event: str, hooks: InstalledHooks) -> list[int]:
        """Where our hooks stand in an event's list. One that runs our command in another form has been edited."""
        items = self.file(hooks.settings).items(("hooks", event))
        if any(item not in hooks.entries and _holds(item, hooks.commands) for item in items):
            raise ConflictError("hooks", _left_alone(f"Our {event} hook in {hooks.settings}", known=True))
        return [index for index, item in enumerate(items) if item in hooks.entries]

    def plan_setup(self, launch: Launch) -> Plan:
        launch.check(self.host, self.name)
        entry, skill = launch.entry(self.host), launch.skill_path(self.host, self.name)
        for path in map(str, (self.path, skill, launch.store, *launch.command)):
            if has_surrogate(path):
                raise OSError(errno.EILSEQ, "Settings cannot hold a path that is not UTF-8; rename it", path)
        if store := sqlite_path(launch.store):
            real_path(store)  # Raises for a loop of links, in which the server could open no store.
        snippet = self._splicers[self.path].snippet({self.host.key: {self.name: entry}})
        with _or_by_hand("entry", self.path, f"Add this by hand:\n{snippet}"):
            self._require_own_entry()
            if self.entry != entry:
                self.file(self.path).put((self.host.key, self.name), entry)
        wanted = self.host.hooks if launch.hooks else None
        hooks = self._write_hooks(wanted, launch.hook_command(self.host)) if wanted else None
        if not wanted:
            self._remove_hooks()
        writes = self._settings_changes() + (self._write_skill(skill, launch) if skill else [])
        removals = self._release_skill() if self.install and self.install.skill != skill else []
        # Hooks that are given up stay in the records until they have left their file.
        given_up = self.install.hooks if self.install and not wanted else None
        install = self._record(launch, entry, skill, hooks or given_up)
        for edit in writes:
            self.records.created += [each for each in (edit.path, *edit.path.parents) if not each.exists()]
        self._plan.edits = [*removals, *self._save_records(), *writes]
        if given_up:
            install.hooks = None
            self._plan.edits += self._save_records()
        return self._plan

    def plan_clean(self) -> Plan:
        self._remove_hooks()
        with _or_by_hand("entry", self.path, f"Remove the entry {self.name} by hand, then run clean again."):
            self._require_own_entry()
            if self.entry is not None:
                self.file(self.path).remove((self.host.key, self.name))
        edits = self._settings_changes() + self._release_skill()
        self.records.installs = self._others
        self._plan.edits = [*edits, *self._save_records()]
        return self._plan

    def _follow_renamed(self, project: Path, settings: Path) -> Install | None:
        """The record of this project under an earlier name, with its paths brought up to date."""
        inode = project.stat().st_ino

        def folder_of(install: Install) -> Path:
            return install.project or install.settings.parents[len(settings.parts) - 1]

        def is_this(install: Install) -> bool:
            # A new folder may reuse the number of a deleted one, so the entry must agree too.
            gone = install.project_inode == inode or not os.path.exists(install.settings)  # noqa: PTH110 (never raises)
            return gone and self.entry in install.entries

        def likelihood(install: Install) -> tuple[bool, bool]:
            # A project that was restored from a backup has its old name and a new number.
            return install.project_inode == inode, install.project == aside(project, install.project_inode)

        found: list[Install] = []
        with suppress(LossError):
            found = sorted(filter(is_this, self.namesakes), key=likelihood)
        if not found:
            return None
        # The file was read with the scaffold of its new path, which is about to change.
        self._files.clear()
        move_project(self.records, folder_of(found[-1]), project)
        return found[-1]

    def _require_own_entry(self) -> None:
        if conflict := self.entry_conflict():
            raise ConflictError("entry", conflict)

    def _write_hooks(self, wanted: HookSettings, command: str) -> InstalledHooks:
        path, entry = real_path(wanted.settings()), wanted.entry(command)
        if other := next((each for each in self._others if each.hooks and each.hooks.settings == path), None):
            cause = f"{path} already has the hooks of {other.name}, and two sets would store each prompt twice."
            raise ConflictError("hooks", f"{cause} Run setup --no-hooks for that name first.")
        hooks = InstalledHooks(settings=path, commands=[command], entries=[entry])
        if earlier := self.install and self.install.hooks:
            hooks.commands = earlier.commands + [command] * (command not in earlier.commands)
            hooks.entries = earlier.entries + [entry] * (entry not in earlier.entries)
        version: JsonObject = {"version": wanted.version} if wanted.version else {}
        lists: JsonObject = {event: [entry] for event in wanted.events}
        snippet = splicer_for(path).snippet({**version, "hooks": lists})
        with _or_by_hand("hooks", path, f"Add this by hand:\n{snippet}"):
            file = self.file(path)
            if wanted.version and file.get(_VERSION) is None:
                file.put(_VERSION, wanted.version)
                file.scaffold.added += [_VERSION] * (_VERSION not in file.scaffold.added)
            for event in wanted.events:
                items = file.items(("hooks", event))
                index = next(iter(self.hooks_for(event, hooks)), len(items))
                if items[index : index + 1] != [entry]:
                    file.put(("hooks", event, index), entry)
        return hooks

    def _remove_hooks(self) -> None:
        if not (self.host.hooks and self.install and (hooks := self.install.hooks)):
            return
        with _or_by_hand("hooks", hooks.settings, "Remove our hooks by hand, then run the command again."):
            file = self.file(hooks.settings)
            for event in reversed(self.host.hooks.events):
                for index in reversed(self.hooks_for(event, hooks)):
                    file.remove(("hooks", event, index))
            # Hooks that the user has added since may rely on the version that we gave.
            relied_on = ("hooks",) in file.scaffold.added and file.get(("hooks",))
            if _VERSION in file.scaffold.added and file.get(_VERSION) == self.host.hooks.version and not relied_on:
                file.remove(_VERSION)

    def _settings_changes(self) -> list[FileChange]:
        changes = [each for path, file in self._files.items() for each in file.changes(path in self.records.created)]
        self.records.scaffolds |= {change.path: self._files[change.path].scaffold for change in changes}
        return changes

    def _write_skill(self, path: Path, launch: Launch) -> list[FileChange]:
        if conflict := self.skill_conflict(path):
            raise ConflictError("skill", conflict)
        for other in self._others:
            # With the same file, the prefix has changed for both.
            if other.skill == path and other.tool_prefix != launch.loaded.tool_prefix and other.config != launch.config:
                message = f"The Skill {path} also serves {other.host}, with another toolPrefix. Choose another --name."
                raise ConflictError("skill", message)
        before, after = read_if_present(path), launch.skill(self.name)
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

    def _record(self, launch: Launch, entry: JsonObject, skill: Path | None, hooks: InstalledHooks | None) -> Install:
        earlier = self.install.entries if self.install else []
        install = Install(
            host=self.host.name,
            name=self.name,
            settings=self.path,
            entries=earlier if entry in earlier else [*earlier, entry],
            skill=skill,
            config=launch.config,
            mode=launch.loaded.mode,
            tool_prefix=launch.loaded.tool_prefix,
            extra_variables=list(launch.extra_variables),
            store=launch.store_argument,
            hooks=hooks,
            project=self._project,
            project_inode=self._project.stat().st_ino if self._project else None,
        )
        if self.install and install == self.install:
            return self.install
        self.records.installs = [*self._others, install]
        return install

    def _save_records(self) -> list[FileChange]:
        """Also forgets what we added for files that are no longer ours, and offers their folders for removal."""
        in_use = {each for install in self.records.installs for file in install.files for each in (file, *file.parents)}
        self._plan.spare = sorted({*self._plan.spare, *self.records.created} - in_use, reverse=True)
        self.records.created = sorted(set(self.records.created) & in_use)
        self.records.scaffolds = {path: each for path, each in self.records.scaffolds.items() if path in in_use}
        before, self._recorded = self._recorded, self.records.to_content()
        return [] if before == self._recorded else [FileChange(self._records_path, before, self._recorded)]


@contextmanager
def _or_by_hand(part: Part, path: Path, next_step: str) -> Generator[None]:
    try:
        yield
    except LossError as loss:
        raise ConflictError(part, f"{path} is left alone, because {loss}. {next_step.rstrip()}") from None


def _holds(value: JsonValue, commands: list[str]) -> bool:
    if isinstance(value, str):
        return any(command in value for command in commands)
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(_holds(each, commands) for each in inner)


def _left_alone(what: str, *, known: bool) -> str:
    if known:
        return f"{what} has been edited since setup, so it is left alone. Undo the edit, or delete it."
    return f"{what} was not written by setup, so it is left alone. Delete it, or choose another --name."
