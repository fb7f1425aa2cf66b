"""Who may talk to the server at all. It is asked before anything else, and never reads `X-Forwarded-*`.

A web page can make a browser call any address, and can point its own name at ours (DNS rebinding).
It cannot forge Host or Origin, so both must name this server.
"""

import hmac
from functools import lru_cache

from starlette.requests import Request

from .exchange import Refusal
from .origins import Origin
from .settings import HttpSettings

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Guard:
    def __init__(self, settings: HttpSettings) -> None:
        self._local_names = (*_LOOPBACK, settings.bound.host)
        self._public = settings.public
        self._token = (settings.token or "").strip().encode()

    def check(self, request: Request) -> None:
        # The connection knows the port, also where someone else's server has mounted us.
        _, port = request.scope.get("server") or (None, None)
        allowed = _allowed(self._local_names, request.scope.get("scheme", "http"), port, self._public)
        origins = allowed.get(_header(request, "host").lower())
        if origins is None:
            message = "The Host header does not name this server. Set its public origin to the address that you use."
            raise Refusal(403, message)
        if "origin" in request.headers and _header(request, "origin").lower() not in origins:
            raise Refusal(403, "The Origin header is not this server's own. Pages of other sites may not call it.")
        if self._token and not hmac.compare_digest(_bearer_token(request), self._token):
            message = "This server needs its token. Send the header `Authorization: Bearer TOKEN`."
            raise Refusal(401, message, {"WWW-Authenticate": "Bearer"})


@lru_cache
def _allowed(names: tuple[str, ...], scheme: str, port: int | None, public: Origin | None) -> dict[str, set[str]]:
    """Each Host header that names this server, with the Origin headers that go with it."""
    allowed: dict[str, set[str]] = {}
    for origin in [*(Origin(scheme, name, port) for name in names), *([public] if public else [])]:
        for host in origin.authorities:
            allowed.setdefault(host, set()).update(f"{origin.scheme}://{each}" for each in origin.authorities)
    return allowed


def _header(request: Request, name: str) -> str:
    """A header that is sent twice matches nothing."""
    return ",".join(request.headers.getlist(name))


def _bearer_token(request: Request) -> bytes:
    scheme, _, token = _header(request, "authorization").partition(" ")
    return token.strip().encode() if scheme.lower() == "bearer" else b""
