"""Where the server listens and whom it answers. A setting that cannot work is refused before anything is loaded."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from ...engine.contract.errors import IntentError

HEALTH_PATH = "/healthz"

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?")
_PATH = re.compile(r"/[A-Za-z0-9._~!$&'()*+,;=:@/-]*")
_TOKEN = re.compile(r"[!-~]+")
_EVERY_ADDRESS = ("0.0.0.0", "::")


def _host_name(text: str) -> str:
    """An IP address without brackets, or a lower-case ASCII name. Raises ValueError for anything else."""
    try:
        return str(ip_address(text.removeprefix("[").removesuffix("]")))
    except ValueError:
        name = text.encode("idna").decode().lower()
        if not _HOST_NAME.fullmatch(name):
            raise
        return name


class Origin(NamedTuple):
    """A name that the server goes by. It has one spelling, a browser's, so that headers can be compared as text."""

    scheme: str
    host: str
    port: int | None
    """None stands for the scheme's own."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError unless `text` is a scheme, a host and perhaps a port."""
        parts = urlsplit(text)
        is_bare = text.lower().removesuffix("/") == f"{parts.scheme}://{parts.netloc.lower()}"
        if not is_bare or parts.scheme not in _DEFAULT_PORTS or "@" in text or parts.port == 0:
            raise ValueError("not an origin")
        return cls(parts.scheme, _host_name(parts.hostname or ""), parts.port)

    @property
    def authorities(self) -> list[str]:
        """What a Host header may say for it, the usual form first."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        default = _DEFAULT_PORTS[self.scheme]
        return [host, f"{host}:{default}"] if self.port in (None, default) else [f"{host}:{self.port}"]

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authorities[0]}"


@dataclass(frozen=True)
class HttpSettings:
    host: str = "127.0.0.1"
    port: int = 3001
    path: str = "/mcp"
    public_origin: str | None = None
    """What clients put before the path, where that is not the address that the server listens on."""
    token: str | None = field(default=None, repr=False)
    """The bearer token that every request needs. White space around it, as a file of secrets has, does not count."""
    stateless: bool = False
    """Serve the 2025 protocols without `Mcp-Session-Id`, so that any replica can answer any request."""
    max_connections: int = 4096
    stop_timeout: float = 5
    """How many seconds calls in flight may go on after a signal. The default suits `docker stop`, which kills at 10."""

    def __post_init__(self) -> None:
        if not 1 <= self.port <= 65535:
            raise _invalid("--port should be from 1 to 65535.")
        if not _PATH.fullmatch(self.path) or {".", ".."} & set(self.path.split("/")):
            raise _invalid("--path should be a plain URL path such as /mcp, with no query, fragment or escape.")
        if self.path == HEALTH_PATH:
            raise _invalid(f"--path cannot be {HEALTH_PATH}, which answers health checks.")
        if self.max_connections < 1:
            raise _invalid("--max-connections should be at least 1.")
        if not 0 <= self.stop_timeout <= 86_400:
            raise _invalid("--stop-timeout should be from 0 to 86400 seconds.")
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
            return Origin("http", _host_name(self.host), self.port)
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
