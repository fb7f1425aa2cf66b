"""What the tests of traces share: writing one, and running the commands on it."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from click.testing import CliRunner
from scenarios import CASES, INSTANCES, play

from intent_runtime import Intent, IntentError
from intent_runtime.adapters.trace import Trace
from intent_runtime.transports import IntentTools
from intent_runtime.transports.cli.commands import cli

VERSION_1 = Path(__file__).with_name("version-1.jsonl")


@contextmanager
def watched(path, name="main", **settings):
    intent = Intent(**settings)
    with Trace(path) as trace:
        trace.watch(intent, name)
        yield intent


def submit(intent, message, *candidates, **options):
    """One handoff that is given each candidate in turn. Returns its result, if it has one."""
    handoff = intent.prepare(message, **options)
    for candidate in candidates:
        with suppress(IntentError):
            handoff.accept(candidate)
    return handoff.result


def records(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def command(*arguments):
    return CliRunner().invoke(cli, [str(each) for each in arguments], catch_exceptions=False)


async def write_cases(trace, every=1):
    async def call(tool, arguments):
        return json.loads((await connection.call_tool(tool, arguments)).content[0].text)

    cases = dict(list(zip(INSTANCES, CASES, strict=True))[::every])
    instances = {name: Intent(**INSTANCES[name]) for name in cases}
    for name, intent in instances.items():
        trace.watch(intent, name)
    with trace, IntentTools(instances).connect() as connection:
        for name, case in cases.items():
            await play(case, name, call)


def write_demo(path):
    subprocess.run([sys.executable, Path(__file__).parents[2] / "examples/trace_demo.py", path], check=True)
    return path
