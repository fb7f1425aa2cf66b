"""Runs the three commands in a scratch home folder and project."""

import json

from click.testing import CliRunner

from intent_runtime.adapters.clients.hosts import HOSTS
from intent_runtime.adapters.clients.settings import splicer_for
from intent_runtime.adapters.stores import default_address, sqlite_path
from intent_runtime.transports.cli import setup as commands

NAME = "intent-runtime"
HOST_MODE = 'mode = "host"\n[instances.main]\n'
EXECUTOR_MODE = '[instances.main.executor]\nprovider = "openai"\nmodel = "m"\napiKeyEnv = "SHOP_KEY"\n'


class ScratchClient:
    def __init__(self, root, host):
        self.root, self.host = root, HOSTS[host]
        self.path = self.host.settings().absolute()
        self.records = root / "home/.intent-runtime/setup.json"
        self.store = sqlite_path(default_address())
        self.hooks_path = self.host.hooks and self.host.hooks.settings().absolute()

    def invoke(self, command, *arguments):
        arguments = ["--host", self.host.name, *map(str, arguments)]
        return CliRunner().invoke(getattr(commands, command), arguments, catch_exceptions=False)

    def run(self, command, *arguments, status=0):
        """The JSON report, with the failed checks' messages by name under `failures`."""
        done = self.invoke(command, "--json", *arguments)
        assert done.exit_code == status, done.output
        report = json.loads(done.stdout)
        assert list(report) == ["command", "status", "changed", "checks", "paths", "warnings"]
        failures = {check["name"]: check["message"] for check in report["checks"] if check["status"] == "fail"}
        return report | {"failures": failures}

    def save(self, content):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def edit(self, old, new):
        assert old.encode() in self.path.read_bytes()
        self.save(self.path.read_bytes().replace(old.encode(), new.encode(), 1))

    def config(self, text, name="配 置.toml"):
        path = self.root / name
        path.write_text(text, encoding="utf-8")
        return path

    def servers(self):
        return splicer_for(self.path).read(self.path.read_text(encoding="utf-8-sig"))[self.host.key]

    def hooks(self):
        return splicer_for(self.hooks_path).read(self.hooks_path.read_text(encoding="utf-8-sig"))["hooks"]

    def skills(self):
        return sorted(self.root.rglob("SKILL.md"))

    def files(self):
        """Every file and folder, but for the lock, the server's store and the folders that those stay in."""
        kept = {self.records.parent, self.records.with_suffix(".lock"), *self.store.parents}
        found = (path for path in self.root.rglob("*") if path not in kept and path.parent != self.store.parent)
        return {path: path.read_bytes() if path.is_file() else None for path in found}
