"""Where the server listens and whom it answers. A setting that cannot work is refused before anything is loaded."""

import re
from dataclasses import dataclass, field

from ...engine.contract.errors import IntentError
from .origins import Origin, host_name

_PATH = re.compile(r"/[A-Za-z0-9._~!$&'()*+,;=:@/-]*")
_TOKEN = re.compile(r"[!-~]+")
_EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class HttpSettings:
    host: str = "127.0.0.1"
    port: int = 3001
    path: str = "/mcp"
    public_origin: str | None = None
    """What clients put before the path, where that is not the address that the server listens on."""
    token: str | None = field(default=None, repr=False)
    """The bearer token that every request needs. White space around it, as a file of secrets has, does not count."""

    def __post_init__(self) -> None:
        if not 1 <= self.port <= 65535:
            raise _invalid("--port should be from 1 to 65535.")
        if not _PATH.fullmatch(self.path) or {".", ".."} & set(self.path.split("/")):
            raise _invalid("--path should be a plain URL path such as /mcp, with no query, fragment or escape.")
        if self.token is not None and not _TOKEN.fullmatch(self.token.strip()):
            # An empty one is usually a variable that failed to expand. Taking it for none would open the server.
            raise _invalid("The token (INTENT_RUNTIME_TOKEN) should be ASCII with no spaces, and not empty.")
        public, bound = self.public, self.bound
        if bound.host in _EVERY_ADDRESS and not public:
            raise _invalid(
                f"--host {bound.host} needs --public-origin: the address that clients will use, "
                f"such as http://192.168.1.20:{self.port}."
            )

    @property
    def bound(self) -> Origin:
        try:
            return Origin("http", host_name(self.host), self.port)
        except ValueError:
            raise _invalid("--host should be an IP address or a host name, with no scheme or port.") from None

    @property
    def public(self) -> Origin | None:
        try:
            return None if self.public_origin is None else Origin.parse(self.public_origin)
        except ValueError:
            raise _invalid(
                "--public-origin should be a scheme, a host and perhaps a port, such as https://mcp.example.com."
            ) from None


def _invalid(message: str) -> IntentError:
    return IntentError("CONFIG_INVALID", message, "config")
