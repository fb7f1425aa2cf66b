"""Starts the server as the least helpful client would: in an empty folder, with a bare PATH and few variables."""

import os
from collections.abc import Mapping, Sequence
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TextIO

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from ...adapters.clients.doctor import ProbeError

_PATIENCE_SECONDS = 60


def list_tools(command: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    with TemporaryDirectory() as folder, TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        environment = {"PATH": os.defpath, **variables}
        server = StdioServerParameters(command=command[0], args=list(command[1:]), env=environment, cwd=folder)
        try:
            return anyio.run(_ask, server, log)
        except TimeoutError:
            raise ProbeError(f"it gave no answer in {_PATIENCE_SECONDS} seconds.") from None
        except OSError as error:
            raise ProbeError(f"{error.strerror}.") from None
        except Exception:
            # The SDK can only say that the connection closed. The server's last line says why.
            log.seek(0)
            raise ProbeError(log.read().strip().rpartition("\n")[2] or "it stopped without a message.") from None


async def _ask(server: StdioServerParameters, log: TextIO) -> list[str]:
    with anyio.fail_after(_PATIENCE_SECONDS):
        async with Client(stdio_client(server, errlog=log), mode="legacy") as client:
            return [tool.name for tool in (await client.list_tools()).tools]
