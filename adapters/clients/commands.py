"""`setup` and `clean`: plan under a lock, apply unless it is a dry run, and put every failure in the report."""

import re
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from ...engine.contract.errors import IntentError
from ..stores import is_redis, sqlite_path
from .hosts import Host
from .launch import Launch, shell_line
from .records import records_path
from .registration import ConflictError, Plan, Registration
from .report import Report

_LOCK_SECONDS = 30
_SKILL_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


def set_up(
    host: Host,
    name: str,
    config: Path | None,
    variables: Sequence[str],
    *,
    store: str | None = None,
    hooks: bool | None = None,
    dry_run: bool,
) -> Report:
    """With `hooks` None, the hooks stay as they are. Rules would otherwise stop being kept without a word."""
    report = Report("setup")
    with reporting_failures(report):
        launch = Launch.of(config, variables, store, hooks=bool(hooks))
        launch.check(host, name)
        with records_lock(dry_run=dry_run):
            registration = Registration(host, name)
            if earlier := registration.install:
                launch = launch.after(earlier, keep_store=store is None, keep_hooks=hooks is None)
            plan = registration.plan_setup(launch)
            report.passed("configuration", launch.summary)
            carry_out(plan, report, dry_run=dry_run)
        _report_setup(registration, launch, report)
    return report


def clean(host: Host, name: str, *, dry_run: bool) -> Report:
    report = Report("clean")
    with reporting_failures(report), records_lock(dry_run=dry_run):
        if host.other_settings and host.other_settings() != host.settings():
            other = Registration(host, name, host.other_settings())
            if other.install:
                _clean(other, report, dry_run)
        _clean(Registration(host, name), report, dry_run)
    return report


def _clean(registration: Registration, report: Report, dry_run: bool) -> None:
    name, install, verb = registration.name, registration.install, "would be" if dry_run else "is"
    carry_out(registration.plan_clean(), report, dry_run=dry_run)
    if install is None:
        elsewhere = "".join(f" It is set up in {each.settings}." for each in registration.namesakes)
        report.skipped("entry", f"{name} is not set up in {registration.path}.{elsewhere}")
        return
    report.passed("entry", f"{name} {verb} removed from {registration.path}.")
    if install.hooks:
        report.passed("hooks", f"The hook {verb} removed from {install.hooks.settings}.")
    if install.store and (file := sqlite_path(install.store)) and file.exists():
        report.warnings.append(f"Stored conversations stay in {file}. {_how_to_erase(install.store)}")


def records_lock(*, dry_run: bool) -> AbstractContextManager[object]:
    """Keeps our other runs out between reading and writing. A dry run creates no file, not even the lock."""
    return nullcontext() if dry_run else FileLock(records_path().with_suffix(".lock"), timeout=_LOCK_SECONDS)


@contextmanager
def reporting_failures(report: Report) -> Generator[None]:
    try:
        yield
    except IntentError as error:
        report.failed("configuration", error.message, "bad_config")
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
        if str(edit.path) not in report.paths:
            report.paths.append(str(edit.path))
    for folder in () if dry_run else plan.spare:
        with suppress(OSError):
            folder.rmdir()
    if plan.kept_skill:
        report.failed("skill", plan.kept_skill, "conflict")


def describe_store(launch: Launch) -> str:
    """Where users' words are kept, for how long, and how to erase them. A Redis address is never shown."""
    if launch.store == "memory":
        return "Conversations are kept in the server's memory, and end with it."
    lifetime = f"each until it has been idle for {launch.retention_days:g} days"
    if is_redis(launch.store):
        return f"Conversations are kept in the Redis store that {launch.config} names, {lifetime}."
    file = sqlite_path(launch.store)
    return f"Conversations are kept in {file}, which only you can read, {lifetime}. {_how_to_erase(launch.store)}"


def _how_to_erase(store: str) -> str:
    return f"To erase them, run: {shell_line(['intent-runtime', 'conversations', 'forget', '--all', '--store', store])}"


def _report_setup(registration: Registration, launch: Launch, report: Report) -> None:
    host, name = registration.host, registration.name
    verb = "would be" if report.outcome == "planned" else "is"
    report.passed("entry", f"{name} {verb} registered with {host.title} in {registration.path}.")
    if skill := launch.skill_path(host, name):
        report.passed("skill", f"The Skill {verb} at {skill}.")
    else:
        report.skipped("skill", "Executor mode needs no Skill." if host.skills else f"{host.title} gets no Skill.")
    report.passed("store", describe_store(launch))
    if host.hooks and launch.hooks:
        report.passed("hooks", f"intent-runtime hook {verb} registered in {host.hooks.settings().absolute()}.")
    report.warnings += _setup_warnings(registration, launch)


def _setup_warnings(registration: Registration, launch: Launch) -> Generator[str]:
    host, earlier = registration.host, registration.install
    if earlier and earlier.config and launch.config is None:
        yield f"The server no longer uses {earlier.config}. To keep it, run setup again with --config."
    if advice := launch.advice(host):
        yield advice
    if launch.skill_path(host, registration.name) and not _SKILL_NAME.fullmatch(registration.name):
        yield "Some clients ignore a Skill unless its --name is lower-case letters, digits and hyphens."
    if host.hooks and launch.hooks:
        stored = f"The hook stores every prompt that you send to {host.title}, word for word, on this machine."
        yield f"{stored} {describe_store(launch)}"
        yield host.hooks.trust
    yield host.trust
