"""`setup` and `clean`: plan under a lock, apply unless it is a dry run, and put every failure in the report."""

import re
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from ...engine.contract.errors import IntentError
from .hosts import Host
from .launch import Launch
from .records import records_path
from .registration import ConflictError, Plan, Registration
from .report import Report

_LOCK_SECONDS = 30
_SKILL_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def set_up(host: Host, name: str, config: Path | None, variables: Sequence[str], *, dry_run: bool) -> Report:
    report = Report("setup")
    try:
        launch = Launch.of(config, variables)
    except IntentError as error:
        report.failed("configuration", error.message, "bad_config")
        return report
    report.passed("configuration", launch.summary)
    with reporting_failures(report), records_lock(dry_run=dry_run):
        registration = Registration(host, name)
        carry_out(registration.plan_setup(launch), report, dry_run=dry_run)
        verb = "would be" if report.outcome == "planned" else "is"
        report.passed("entry", f"{name} {verb} registered with {host.title} in {registration.path}.")
        if skill := launch.skill_path(host, name):
            report.passed("skill", f"The Skill {verb} at {skill}.")
        else:
            report.skipped("skill", "Executor mode needs no Skill." if host.skills else f"{host.title} gets no Skill.")
        report.warnings += _setup_warnings(registration, launch)
    return report


def clean(host: Host, name: str, *, dry_run: bool) -> Report:
    report = Report("clean")
    with reporting_failures(report), records_lock(dry_run=dry_run):
        registration = Registration(host, name)
        carry_out(registration.plan_clean(), report, dry_run=dry_run)
        if registration.install:
            report.passed("entry", f"{name} {'would be' if dry_run else 'is'} removed from {registration.path}.")
        else:
            report.skipped("entry", f"{name} is not set up in {registration.path}.")
    return report


def records_lock(*, dry_run: bool) -> AbstractContextManager[object]:
    """Keeps our other runs out between reading and writing. A dry run creates no file, not even the lock."""
    return nullcontext() if dry_run else FileLock(records_path().with_suffix(".lock"), timeout=_LOCK_SECONDS)


@contextmanager
def reporting_failures(report: Report) -> Generator[None]:
    try:
        yield
    except ConflictError as conflict:
        report.failed(conflict.part, str(conflict), "conflict")
    except OSError as error:
        report.failed("files", f"{error.filename}: {error.strerror}." if error.filename else str(error), "failed")


def carry_out(plan: Plan, report: Report, *, dry_run: bool) -> None:
    for edit in plan.edits:
        if dry_run:
            report.outcome = "planned"
        else:
            edit.apply()
            report.changed = True
        report.paths.append(str(edit.path))
    for folder in () if dry_run else plan.spare:
        with suppress(OSError):
            folder.rmdir()
    if plan.kept_skill:
        report.failed("skill", plan.kept_skill, "conflict")


def _setup_warnings(registration: Registration, launch: Launch) -> Generator[str]:
    host, earlier = registration.host, registration.install
    if earlier and earlier.config and launch.config is None:
        yield f"The server no longer uses {earlier.config}. To keep it, run setup again with --config."
    if advice := launch.advice(host):
        yield advice
    if launch.skill_path(host, registration.name) and not _SKILL_NAME.fullmatch(registration.name):
        yield "Some clients ignore a Skill unless its --name is lower-case letters, digits and hyphens."
