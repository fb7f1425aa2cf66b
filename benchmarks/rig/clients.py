"""JSON-RPC clients that do next to nothing. The time that a heavier one spends would hide the server's."""

import asyncio
import re
import subprocess
from abc import ABC, abstractmethod
from itertools import count
from typing import Self

from pydantic_core import from_json, to_json

from .order import Json, RefusedError

WITH_SESSIONS, SESSIONLESS = "2025-11-25", "2026-07-28"
_WHO = {"name": "benchmark", "version": "1"}
_SESSIONLESS_META = {
    "io.modelcontextprotocol/protocolVersion": SESSIONLESS,
    "io.modelcontextprotocol/clientInfo": _WHO,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_LENGTH, _SESSION = re.compile(rb"content-length: (\d+)"), re.compile(rb"mcp-session-id: .*\n")


def _from_text(text: str) -> Json:
    return from_json(text) if text.startswith("{") else {"text": text}


class RawClient(ABC):
    def __init__(self, version: str) -> None:
        self._version = version
        self._ids = count(1)

    @abstractmethod
    async def send(self, message: Json) -> bytes:
        """The reply, if the message is a request."""

    def request(self, method: str, params: Json) -> Json:
        meta = {"_meta": _SESSIONLESS_META} if self._version == SESSIONLESS else {}
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params | meta}

    async def initialize(self) -> None:
        if self._version == SESSIONLESS:
            return
        await self.ask("initialize", {"protocolVersion": WITH_SESSIONS, "capabilities": {}, "clientInfo": _WHO})
        await self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    async def ask(self, method: str, params: Json) -> Json:
        request = self.request(method, params)
        reply = from_json(await self.send(request))
        assert reply["id"] == request["id"]
        return reply["result"]

    async def call(self, tool: str, arguments: Json) -> Json:
        result = await self.ask("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RefusedError(from_json(result["content"][0]["text"])["error"]["code"])
        return result.get("structuredContent") or _from_text(result["content"][0]["text"])


class StdioClient(RawClient):
    """It blocks while it waits, which is quicker than a trip through the event loop."""

    def __init__(self, server: subprocess.Popen[bytes], version: str) -> None:
        super().__init__(version)
        self._server = server

    async def send(self, message: Json) -> bytes:
        self._server.stdin.write(to_json(message) + b"\n")
        self._server.stdin.flush()
        return self._server.stdout.readline() if "id" in message else b""

    def close(self) -> None:
        self._server.communicate()


class HttpClient(RawClient):
    """One connection, and one session unless the protocol has none."""

    def __init__(
        self, port: int, version: str, user: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        super().__init__(version)
        self._reader, self._writer = reader, writer
        self._session = b""
        self._head = (
            f" /mcp HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nMCP-Protocol-Version: {version}\r\n"
            "Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
            f"X-User: {user}\r\n"
        ).encode()

    @classmethod
    async def connect(cls, port: int, version: str = WITH_SESSIONS, user: str = "nobody") -> Self:
        client = cls(port, version, user, *await asyncio.open_connection("127.0.0.1", port))
        await client.initialize()
        return client

    async def send(self, message: Json) -> bytes:
        self.post(message)
        return await self._reply()

    def post(self, message: Json) -> None:
        """Send without waiting for the reply."""
        headers = self._session
        if self._version == SESSIONLESS:
            headers = f"Mcp-Method: {message['method']}\r\nMcp-Name: {message['params']['name']}\r\n".encode()
        body = to_json(message)
        self._writer.write(b"POST%b%bContent-Length: %d\r\n\r\n%b" % (self._head, headers, len(body), body))

    async def leave(self) -> None:
        if self._session:
            self._writer.write(b"DELETE%b%b\r\n" % (self._head, self._session))
            await self._reply()
        self.vanish()

    def vanish(self) -> None:
        self._writer.close()

    async def _reply(self) -> bytes:
        head = await self._reader.readuntil(b"\r\n\r\n")
        body = await self._reader.readexactly(int(_LENGTH.search(head)[1]))
        if (status := int(head.split(maxsplit=2)[1])) >= 300:
            raise RefusedError(f"HTTP {status}")
        if not self._session and (session := _SESSION.search(head)):
            self._session = session[0]
        return body
