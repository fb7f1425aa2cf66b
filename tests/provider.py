"""A model provider on loopback: real HTTP, scripted replies, and a record of what it was sent.

    with FakeProvider([{"kind": "unclear"}, Raw(429), Hang()]) as provider:
        executor = ApiExecutor(provider="compatible", model="m", base_url=provider.url)

A scripted reply is a candidate (a dict or its text), a `Says`, `Raw`, `Hang`, `Drip` or `Drop`, or a function from
the `Request` to one of those. Candidates are wrapped in the protocol that was asked. The last reply repeats.
"""

import json
import select
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE = 20


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    client_port: int

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def task_input(self):
        return json.loads(self.messages[-1]["content"])


@dataclass
class Says:
    """A well-formed reply whose status is completed, refusal or incomplete. `tokens` are those read and written."""

    text: str = ""
    status: str = "completed"
    tokens: tuple[int, int] | None = None

    def _usage(self, *keys):
        return self.tokens and dict(zip(keys, self.tokens, strict=True)) | {"total_tokens": sum(self.tokens)}

    def chat_completion(self):
        refused = self.status == "refusal"
        message = {"role": "assistant", "content": None if refused else self.text, "refusal": "No" if refused else None}
        choice = {"index": 0, "message": message, "finish_reason": "length" if self.status == "incomplete" else "stop"}
        head = {"id": "chat-1", "object": "chat.completion", "created": 1, "model": "m"}
        return head | {"choices": [choice], "usage": self._usage("prompt_tokens", "completion_tokens")}

    def response(self):
        part = {"type": "output_text", "text": self.text, "annotations": []}
        content = [{"type": "refusal", "refusal": "No"} if self.status == "refusal" else part]
        message = {"type": "message", "id": "msg-1", "role": "assistant", "status": "completed", "content": content}
        cut = self.status == "incomplete"
        return {
            "id": "resp-1",
            "object": "response",
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": [message],
            "usage": self._usage("input_tokens", "output_tokens"),
        }


@dataclass
class Raw:
    """Exactly this response. A body that is not bytes is sent as JSON."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


class Hang:
    """Say nothing until the client hangs up."""


class Drip:
    """Send a byte every 20 ms until the client hangs up."""


@dataclass
class Drop:
    """Close the connection after these bytes."""

    sent: bytes = b""


class FakeProvider:
    """`requests` is what came. `asked` is set by the first request, and `hung_up` when a `Hang` or `Drip` is left."""

    def __init__(self, replies=({"kind": "unclear"},), tls=None):
        self.replies = list(replies)
        self.requests = []
        self.asked = threading.Event()
        self.hung_up = threading.Event()
        self._sockets = set()
        self._changed = threading.Condition()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.provider = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self.drop_connections()
        self._server.server_close()

    def drop_connections(self):
        with self._changed:
            for each in self._sockets:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def all_closed(self):
        """Wait for every connection to close, and say whether they did."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._sockets, PATIENCE)

    def _track(self, change, connection):
        with self._changed:
            change(self._sockets, connection)
            self._changed.notify_all()

    def _reply_to(self, request):
        with self._changed:
            self.requests.append(request)
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        self.asked.set()
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, dict):
            reply = json.dumps(reply, ensure_ascii=False)
        if isinstance(reply, str):
            reply = Says(reply)
        if isinstance(reply, Says):
            return Raw(body=reply.response() if "/responses" in request.path else reply.chat_completion())
        return reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.provider._track(set.add, self.connection)
        try:
            with suppress(OSError):
                super().handle()
        finally:
            self.server.provider._track(set.discard, self.connection)

    def log_message(self, *_):
        pass

    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionResetError
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.provider._reply_to(Request(self.path, headers, json.loads(body), self.client_address[1]))
        self.close_connection = not isinstance(reply, Raw)
        match reply:
            case Raw(status, body, headers):
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.wfile.write(_head(status, len(body), headers) + body)
            case Drop(sent):
                self.wfile.write(sent)
            case Hang():
                self._until_hung_up(b"")
            case Drip():
                self.wfile.write(_head(200, 1_000_000, {}))
                self._until_hung_up(b" ")

    def _until_hung_up(self, drop):
        with suppress(OSError):
            while not select.select([self.connection], [], [], 0.02)[0]:
                self.wfile.write(drop)
        self.server.provider.hung_up.set()


def _head(status, length, headers):
    headers = {"content-type": "application/json", "content-length": length} | headers
    lines = [f"HTTP/1.1 {status} Scripted", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()
