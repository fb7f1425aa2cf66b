"""`doctor`: checks each link from a client's settings to a running server, and gives every failure its next step.

It starts only a command that `setup` wrote. A project's settings file may have come from anyone.
"""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ...engine.contract.errors import IntentError
from ...engine.contract.wire import JsonObject
from ..config_file import load_config
from .commands import carry_out, records_lock, reporting_failures
from .files import read_if_present
from .hosts import Host
from .launch import Launch
from .records import Install
from .registration import Registration
from .report import Report
from .skill import skill_content, skill_digest
from .splicing import LossError

Probe = Callable[[Sequence[str], Mapping[str, str]], list[str]]
"""Starts a command with these variables and returns its tools' names. Raises `ProbeError`."""

_REPAIR = "Run doctor with --repair."


class ProbeError(Exception):
    """The text says why the server listed no tools."""


def examine(host: Host, name: str, probe: Probe, *, repair: bool, dry_run: bool) -> Report:
    report = Report("doctor")
    if repair:
        # A configuration that does not load is reported by the checks.
        with reporting_failures(report), records_lock(dry_run=dry_run), suppress(IntentError):
            _repair(Registration(host, name), report, dry_run)
    if report.outcome == "ok":
        with reporting_failures(report):
            _run_checks(Registration(host, name), report, None if dry_run else probe)
    return report


def _repair(registration: Registration, report: Report, dry_run: bool) -> None:
    """Run the recorded setup again, with this installation's command and Skill."""
    if install := registration.install:
        plan = registration.plan_setup(Launch.of(install.config, install.extra_variables))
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
    _check_skill(registration, launch, report)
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
        entry = registration.settings.entry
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
    else:
        report.passed("command", f"{program} is there.")
        return [program, *map(str, arguments)]
    return None


def _check_configuration(install: Install, report: Report) -> Launch | None:
    try:
        launch = Launch.of(install.config, install.extra_variables)
    except IntentError as error:
        report.failed("configuration", f"{error.message}\nMend the file, or run setup with another --config.")
        return None
    report.passed("configuration", launch.summary)
    return launch


def _check_mode(host: Host, install: Install, launch: Launch, report: Report) -> None:
    if launch.mode != install.mode:
        cause = f"{host.title} was set up for {install.mode} mode, but the configuration is now in {launch.mode} mode."
        report.failed("mode", f'{cause} Set mode = "{install.mode}" again, or run doctor with --repair.')
    else:
        report.passed("mode", f"It was set up for {launch.mode} mode.")


def _check_skill(registration: Registration, launch: Launch, report: Report) -> None:
    path = launch.skill_path(registration.host, registration.name)
    if path is None:
        report.skipped("skill", "None is needed.")
    elif conflict := registration.skill_conflict(path):
        report.failed("skill", conflict, "conflict")
    elif (content := read_if_present(path)) is None:
        report.failed("skill", f"{path} is missing. {_REPAIR}")
    elif skill_digest(content) != skill_digest(skill_content(registration.name, launch.tool_prefix)):
        report.failed("skill", f"{path} is for another toolPrefix or release. {_REPAIR}")
    else:
        report.passed("skill", f"{path} is up to date.")


def _check_key(host: Host, entry: JsonObject, launch: Launch, report: Report) -> dict[str, str] | None:
    """The variables that the client would give the server, if they are enough for it."""
    forwarded = host.forward(launch.variables) if host.forward and launch.variables else {}
    if not all(entry.get(key) == value for key, value in forwarded.items()):
        report.failed("key", f"The entry does not pass on {', '.join(launch.variables)}. {_REPAIR}")
        return None
    passed = {name: os.environ[name] for name in launch.variables if forwarded and name in os.environ}
    if launch.mode == "host":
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
    if sorted(tools) == sorted(launch.tools):
        report.passed("server", f"It starts and lists {', '.join(tools)}.")
    else:
        report.failed("server", f"It lists {', '.join(tools)} in place of {', '.join(launch.tools)}. {_REPAIR}")
