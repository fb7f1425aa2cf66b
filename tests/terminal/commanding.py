"""Runs `intent-runtime` in this process with pipes, or as a real process on a terminal."""

import json
import os
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from intent_runtime.transports.cli.commands import cli as main

COMMAND = str(Path(sys.executable).with_name("intent-runtime"))
NO_MODEL = dict.fromkeys(["INTENT_PROVIDER", "INTENT_MODEL", "INTENT_API_KEY", "INTENT_BASE_URL"])
_OUR_CODES = re.compile(r"\x1b\[[0-9;]*m|\x1b\[\?[0-9]+[hl]|\x1b\[1A|\x1b\[2K|\r")


def model_at(provider):
    return NO_MODEL | {"INTENT_PROVIDER": "compatible", "INTENT_MODEL": "m", "INTENT_BASE_URL": provider.url}


def run(*arguments, provider=None, input=None):
    env = model_at(provider) if provider else NO_MODEL
    return CliRunner().invoke(main, list(map(str, arguments)), input=input, env=env, catch_exceptions=False)


def lines_of(text):
    return [json.loads(line) for line in text.split("\n") if line]


def saved(path, data):
    """As a person on Windows saves it."""
    text = "\ufeff// 说明\n" + json.dumps(data, ensure_ascii=False, indent=1) + "\n/* end */\n"
    path.write_text(text, encoding="utf-8", newline="\r\n")
    return path


class Terminal:
    def __init__(self, *arguments, provider, home):
        self._ours, theirs = pytest.importorskip("pty").openpty()
        env = {"HOME": str(home), "TERM": "xterm-256color", "COLUMNS": "200", "LC_ALL": "C.UTF-8"}
        env |= {name: value for name, value in model_at(provider).items() if value}
        command = [COMMAND, *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    def type(self, line):
        os.write(self._ours, f"{line}\n".encode())

    def read(self, until=None):
        """What is shown up to `until` or the end, less the codes for colour and the spinner."""
        shown, seen = "", b""
        while not (until and shown.endswith(until)):
            assert select.select([self._ours], [], [], 60)[0], shown
            try:
                chunk = os.read(self._ours, 65536)
            except OSError:
                break
            if not chunk:
                break
            seen += chunk
            shown = _OUR_CODES.sub("", seen.decode(errors="replace"))
        return shown
