"""A real Redis on loopback, for the tests that need one. They are skipped where `redis-server` is not installed."""

import shutil
import socket
import subprocess
import time

import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.01)
    raise AssertionError(f"{process.args[0]} did not start to listen")


class RedisServer:
    def __init__(self, folder, *options):
        self.redis = pytest.importorskip("redis", reason="redis-py is not installed, so Redis is not tested")
        if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
            pytest.skip("redis-server is not installed, so Redis is not tested")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._command = [
            program,
            "--save",
            "",
            *options,
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--dir",
            folder,
        ]

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_for_port(self.port, self.process)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()

    def command(self, *words):
        with self.redis.Redis.from_url(self.url, protocol=2) as client:
            return client.execute_command(*words)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
