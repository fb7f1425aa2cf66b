"""One client on stdin and stdout: one session, which is never idle.

Daemon threads do the reading and writing, so a signal ends the server even while a pipe blocks. The SDK's own stdio
hangs there, and drops the calls in flight when its input ends.
"""

import asyncio
import math
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Semaphore, Thread
from typing import BinaryIO, Self

import anyio
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, JSONRPCMessage, JSONRPCRequest, JSONRPCResponse

from ..engine.lifecycle.threads import on_this_loop
from .jsonrpc import EDGE_BYTES, MAX_MESSAGE_BYTES, UnreadableError, read_message, too_large
from .tools import IntentTools


def serve_stdio(tools: IntentTools, stdin: BinaryIO, stdout: BinaryIO) -> None:
    """Blocks until a signal, or until the input has ended and each request in it has been answered."""
    anyio.run(_serve, tools, stdin, stdout)


async def _serve(tools: IntentTools, stdin: BinaryIO, stdout: BinaryIO) -> None:
    session = tools.sessions.open(connected=True)
    server = tools.server(lambda _: session)
    to_server, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)
    loop = asyncio.get_running_loop()

    def pass_on(message: SessionMessage) -> None:
        if not serving.cancel_called:
            to_server.send_nowait(message)

    def talk() -> None:
        try:
            with suppress(OSError, RuntimeError):  # The input has broken, or the loop has closed.
                for message in _messages(stdin, replies):
                    loop.call_soon_threadsafe(pass_on, message)
            replies.wait_for_all()
            session.close()
        finally:
            stop()

    with to_server, anyio.CancelScope() as serving:
        stop = on_this_loop(serving.cancel)
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, lambda _signal, _frame: stop())
        replies = _Replies(stdout, on_broken=stop)
        Thread(target=talk, name="intent-runtime-stdin", daemon=True).start()
        await server.run(incoming, replies, server.create_initialization_options())
    tools.sessions.stop()


class _Replies:
    """The stream that the server writes to. It counts the answers that are owed."""

    def __init__(self, stdout: BinaryIO, on_broken: Callable[[], None]) -> None:
        self._queue = SimpleQueue[tuple[bytes, bool]]()
        self._owed = 0
        self._settled = Semaphore(0)
        Thread(target=self._write, args=(stdout, on_broken), name="intent-runtime-stdout", daemon=True).start()

    def owe(self) -> ServerMessageMetadata:
        """Note a request. The SDK tells us through the metadata if it was cancelled, and so gets no answer."""
        self._owed += 1
        return ServerMessageMetadata(on_request_unanswered=self._waive)

    def wait_for_all(self) -> None:
        for _ in range(self._owed):
            self._settled.acquire()

    def put(self, message: JSONRPCMessage) -> None:
        line = message.model_dump_json(by_alias=True, exclude_unset=True).encode()
        self._queue.put((line + b"\n", isinstance(message, JSONRPCResponse | JSONRPCError)))

    async def send(self, item: SessionMessage, /) -> None:
        self.put(item.message)

    async def aclose(self) -> None:
        """Stdout closes with the process."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        await self.aclose()

    async def _waive(self) -> None:
        self._settled.release()

    def _write(self, stdout: BinaryIO, on_broken: Callable[[], None]) -> None:
        # Closed here if it breaks, or Python 3.13 would report what is left in its buffer at exit.
        with suppress(OSError), stdout:
            while True:
                line, answers = self._queue.get()
                stdout.write(line)
                stdout.flush()
                if answers:
                    self._settled.release()
        on_broken()


def _messages(stdin: BinaryIO, replies: _Replies) -> Iterator[SessionMessage]:
    for line in _lines(stdin):
        try:
            if len(line) > MAX_MESSAGE_BYTES:
                raise too_large(line)
            message = read_message(line)
        except UnreadableError as error:
            replies.owe()
            replies.put(error.reply)
        else:
            yield SessionMessage(message, replies.owe() if isinstance(message, JSONRPCRequest) else None)


def _lines(stdin: BinaryIO) -> Iterator[bytes]:
    """The lines that are not blank, without their ends. Of one that is too long, the middle is not kept."""
    most = MAX_MESSAGE_BYTES + len(b"\r\n")
    while line := stdin.readline(most):
        tail, piece = b"", line
        while not piece.endswith(b"\n") and (piece := stdin.readline(most)):
            tail = (tail + piece)[-EDGE_BYTES:]
        if (line := (line + tail).rstrip(b"\r\n")).strip():
            yield line
