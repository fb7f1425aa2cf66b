"""Keeps the records, which go by path, true to project folders that are renamed and whose names are used again."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..stores import sqlite_path
from .records import Install, Records


def aside(project: Path, inode: int | None) -> Path:
    """A path that stands for a folder which was once at `project`, until we learn where it has gone."""
    return Path(f"{project} (moved or deleted, inode {inode})")


def set_aside_earlier(records: Records, project: Path) -> None:
    """Keep the records of an earlier folder of this name apart, so that this folder neither takes nor ends them."""
    here = [each for each in records.installs if each.project == project]
    for inode in {each.project_inode for each in here} - {None, project.stat().st_ino}:
        _set_aside(records, [each for each in here if each.project_inode == inode], project, aside(project, inode))


def move_project(records: Records, old: Path, new: Path) -> None:
    """Bring every path under `old` up to date."""
    moved = partial(_moved, old, new)
    records.move(moved)
    for install in records.installs:
        if install.project == old:
            install.project_inode = new.stat().st_ino
        _move_inputs(install, moved)


def _set_aside(records: Records, installs: list[Install], old: Path, new: Path) -> None:
    # Only their own files move. The folder may be the home folder, which holds those of other clients too.
    own = {path for install in installs for file in install.files for path in (file, *file.parents)}
    moved = partial(_moved, old, new)
    records.move(lambda path: moved(path) if path in own else path)
    for install in installs:
        _move_inputs(install, moved)


def _move_inputs(install: Install, moved: Callable[[Path], Path]) -> None:
    """The paths that we were given, as opposed to those of the files that we wrote."""
    install.config = install.config and moved(install.config)
    install.project = install.project and moved(install.project)
    if install.store and (file := sqlite_path(install.store)):
        install.store = f"sqlite:{moved(file)}"


def _moved(old: Path, new: Path, path: Path) -> Path:
    return new / path.relative_to(old) if path.is_relative_to(old) else path
