"""The names that a server goes by. Each has one spelling, a browser's, so that headers can be compared as text."""

import re
from ipaddress import ip_address
from typing import NamedTuple, Self
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?")


def host_name(text: str) -> str:
    """An IP address without brackets, or a lower-case ASCII name. Raises ValueError for anything else."""
    try:
        return str(ip_address(text.removeprefix("[").removesuffix("]")))
    except ValueError:
        name = text.encode("idna").decode().lower()
        if not _HOST_NAME.fullmatch(name):
            raise
        return name


class Origin(NamedTuple):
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
        return cls(parts.scheme, host_name(parts.hostname or ""), parts.port)

    @property
    def authorities(self) -> list[str]:
        """What a Host header may say for it, the usual form first."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        default = _DEFAULT_PORTS[self.scheme]
        return [host, f"{host}:{default}"] if self.port in (None, default) else [f"{host}:{self.port}"]

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authorities[0]}"
