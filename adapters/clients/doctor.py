"""`doctor`: checks each link from a client's settings to a running server, and gives every failure its next step.

It starts only a command that `setup` wrote. A project's settings file may have come from anyone.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress

from ...engine.contract.errors import IntentError
from ...engine.contract.wire import JsonObject
from ..config_file import load_config
from ..stores import sqlite_path
from ..stores.sqlite import SqliteStore
from .commands import carry_out, describe_store, records_lock, reporting_failures
from .files import LossError, read_if_present
from .hosts import HookSettings, Host
from .launch import Launch, skill_digest
from .records import Install, InstalledHooks
from .registration import ConflictError, Registration
from .report import Report

Probe = Callable[[Sequence[str], Mapping[str, str]], list[str]]
"""Starts a command with these variables and returns its tools' names. Raises `ProbeError`."""

_REPAIR = "Run doctor with --repair."
_HOOK_PATIENCE_SECONDS = 30


class ProbeError(Exception):
    """The text says why the server listed no tools."""


def examine(host: Host, name: str, probe: Probe, *, repair: bool, dry_run: bool) -> Report:
    report = Report("doctor")
    if repair:
        with reporting_failures(report), records_lock(dry_run=dry_run):
            _repair(Registration(host, name), report, dry_run)
    if report.outcome == "ok":
        with reporting_failures(report):
            _run_checks(Registration(host, name), report, None if dry_run else probe)
    return report


def _repair(registration: Registration, report: Report, dry_run: bool) -> None:
    """Run the recorded setup again, with this installation's command and Skill."""
    launch = None
    # A configuration that does not load is reported by the checks.
    with suppress(IntentError):
        launch = registration.install and Launch.recorded(registration.install)
    if launch:
        plan = registration.plan_setup(launch)
        carry_out(plan, report, dry_run=dry_run)
        if plan.edits:
            report.passed("repair", f"The recorded set-up {'would be' if dry_run else 'is'} written again.")


def _run_checks(registration: Registration, report: Report, probe: Probe | None) -> None:
    entry, install = _check_entry(registration, report), registration.install
    if entry is None or install is None:
        return
    command = _check_command(entry, install, report)
    launch = _check_configuration(install, report)
    if launch is None:
        return
    _check_mode(registration.host, install, launch, report)
    _check_skill(registration, install, launch, report)
    _check_timeout(registration.host, entry, launch, report)
    _check_store(install, launch, report)
    if install.hooks and registration.host.hooks:
        _check_hooks(registration, install.hooks, registration.host.hooks, launch, report, run=probe is not None)
    variables = _check_key(registration.host, entry, launch, report)
    if probe is None:
        report.skipped("server", "A dry run starts nothing.")
    elif command is None or variables is None:
        report.skipped("server", "It is not started until the failures above are mended.")
    else:
        _check_server(probe, command, variables, launch, report)


def _check_entry(registration: Registration, report: Report) -> JsonObject | None:
    name, path = registration.name, registration.path
    try:
        entry = registration.entry
    except LossError as loss:
        report.failed("entry", f"{path} cannot be read, because {loss}. Mend it by hand.", "conflict")
        return None
    if conflict := registration.entry_conflict():
        report.failed("entry", conflict, "conflict")
    elif entry is None:
        setup = f"Run: intent-runtime setup --host {registration.host.name} --name {name}"
        report.failed("entry", f"{path} has no entry {name}. {_REPAIR if registration.install else setup}")
    else:
        report.passed("entry", f"{name} is registered in {path}.")
    return entry if isinstance(entry, dict) else None


def _check_command(entry: JsonObject, install: Install, report: Report) -> list[str] | None:
    program, arguments = entry.get("command"), entry.get("args")
    written = any((each["command"], each["args"]) == (program, arguments) for each in install.entries)
    if not (written and isinstance(program, str) and isinstance(arguments, list)):
        report.skipped("command", "It is not the command that setup wrote, so it is not run.")
    elif shutil.which(program) is None:
        report.failed("command", f"{program} is missing; its environment may have moved. {_REPAIR}")
    elif moved := [each for each in (install.config, install.store) if each and str(each) not in arguments]:
        report.failed("command", f"It names a file that has moved to {moved[0]}. {_REPAIR}")
    else:
        report.passed("command", f"{program} is there.")
        return [program, *map(str, arguments)]
    return None


def _check_configuration(install: Install, report: Report) -> Launch | None:
    try:
        launch = Launch.recorded(install)
    except IntentError as error:
        report.failed("configuration", f"{error.message}\nMend the file, or run setup with another --config.")
        return None
    report.passed("configuration", launch.summary)
    return launch


def _check_mode(host: Host, install: Install, launch: Launch, report: Report) -> None:
    if (mode := launch.loaded.mode) != install.mode:
        cause = f"{host.title} was set up for {install.mode} mode, but the configuration is now in {mode} mode."
        report.failed("mode", f'{cause} Set mode = "{install.mode}" again, or run doctor with --repair.')
    else:
        report.passed("mode", f"It was set up for {mode} mode.")


def _check_skill(registration: Registration, install: Install, launch: Launch, report: Report) -> None:
    path = launch.skill_path(registration.host, registration.name)
    if path is None:
        report.skipped("skill", "None is needed.")
    elif conflict := registration.skill_conflict(path):
        report.failed("skill", conflict, "conflict")
    elif (content := read_if_present(path)) is None:
        report.failed("skill", f"{path} is missing. {_REPAIR}")
    elif skill_digest(content) == skill_digest(launch.skill(registration.name)):
        report.passed("skill", f"{path} is up to date.")
    elif install.tool_prefix != launch.loaded.tool_prefix:
        report.failed("skill", f"{path} is for another toolPrefix. {_REPAIR}")
    else:
        report.passed("skill", f"{path} is there.")
        report.warnings.append(f"The Skill is from another release. {_REPAIR}")


def _check_timeout(host: Host, entry: JsonObject, launch: Launch, report: Report) -> None:
    if host.timeout_key and launch.call_seconds and entry.get(host.timeout_key) != launch.call_seconds:
        report.warnings.append(f"The time that {host.title} allows a tool call does not follow timeoutMs. {_REPAIR}")


def _check_store(install: Install, launch: Launch, report: Report) -> None:
    if not (install.store or launch.loaded.store):
        report.skipped("store", f"The entry names none, so the server keeps no conversations. {_REPAIR}")
        return
    if file := sqlite_path(launch.store):
        try:
            with closing(SqliteStore(file, create=False)) as store:
                store.entries("conversation")
        except IntentError as error:
            report.failed("store", error.message)
            return
        if os.name == "posix" and file.exists() and file.stat().st_mode & 0o077:
            report.failed("store", f"Other users may read {file}. Change its mode to 600.")
            return
    report.passed("store", describe_store(launch))


def _check_hooks(
    registration: Registration, hooks: InstalledHooks, wanted: HookSettings, launch: Launch, report: Report, run: bool
) -> None:
    try:
        problem = _hook_settings_problem(registration, hooks, wanted, launch)
    except LossError as loss:
        report.failed("hooks", f"{hooks.settings} cannot be read, because {loss}. Mend it by hand.", "conflict")
        return
    except ConflictError as conflict:
        report.failed("hooks", str(conflict), "conflict")
        return
    if problem := problem or (run and _hook_run_problem(launch.hook_command(registration.host), wanted.before_tool)):
        report.failed("hooks", problem)
    else:
        answers = ", and the command answers" if run else ""
        report.passed("hooks", f"{', '.join(wanted.events)} are registered in {hooks.settings}{answers}.")
        report.warnings.append(wanted.trust)


def _hook_settings_problem(
    registration: Registration, hooks: InstalledHooks, wanted: HookSettings, launch: Launch
) -> str | None:
    file, entry = registration.file(hooks.settings), wanted.entry(launch.hook_command(registration.host))
    if missing := [event for event in wanted.events if not registration.hooks_for(event, hooks)]:
        return f"{hooks.settings} has no hook of ours for {', '.join(missing)}. {_REPAIR}"
    if any(entry not in file.items(("hooks", event)) for event in wanted.events):
        return f"The hooks are for another Python, store or configuration. {_REPAIR}"
    for path in (hooks.settings, hooks.settings.with_suffix(".local.json")):
        if wanted.switch and registration.file(path).get(wanted.switch[0]) is wanted.switch[1]:
            return f"{'.'.join(wanted.switch[0])} in {path} turns all hooks off. Remove that setting."
    return None


def _hook_run_problem(command: str, event_name: str) -> str | None:
    """Runs the command as a client would before a tool, which reads the store and writes nothing."""
    event = {"hook_event_name": event_name, "session_id": "doctor", "tool_name": "Shell"}
    try:
        done = subprocess.run(
            command.removeprefix("& "),
            shell=True,
            input=json.dumps(event | {"tool_input": {"command": "true"}}).encode(),
            capture_output=True,
            timeout=_HOOK_PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return f"The hook gave no answer in {_HOOK_PATIENCE_SECONDS} seconds."
    if done.returncode or done.stderr:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"The hook fails: {last_line or f'it exits with {done.returncode}.'}"
    return None


def _check_key(host: Host, entry: JsonObject, launch: Launch, report: Report) -> dict[str, str] | None:
    """The variables that the client would give the server, if they are enough for it."""
    forwarded = host.forward(launch.variables) if host.forward and launch.variables else {}
    if not all(entry.get(key) == value for key, value in forwarded.items()):
        report.failed("key", f"The entry does not pass on {', '.join(launch.variables)}. {_REPAIR}")
        return None
    passed = {name: os.environ[name] for name in launch.variables if forwarded and name in os.environ}
    if launch.loaded.mode == "host":
        report.skipped("key", "Host mode needs none.")
        return passed
    try:
        load_config(launch.config, environ=passed)
    except IntentError as error:
        report.failed("key", f"{error.message} {launch.advice(host) or ''}".rstrip())
        return None
    report.passed("key", "Every executor has what it needs to start. No model was called.")
    return passed


def _check_server(probe: Probe, command: list[str], variables: dict[str, str], launch: Launch, report: Report) -> None:
    try:
        tools = probe(command, variables)
    except ProbeError as error:
        next_step = "If it lacks a variable, run setup with --env NAME. If it lacks a module, run doctor with --repair."
        report.failed("server", f"The server did not start: {error}\n{next_step}")
        return
    if set(tools) >= set(launch.tools):
        report.passed("server", f"It starts and lists {', '.join(tools)}.")
    else:
        report.failed("server", f"It lists {', '.join(tools)} in place of {', '.join(launch.tools)}. {_REPAIR}")
