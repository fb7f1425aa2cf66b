"""Which addresses a key and a user's words may be sent to. They never cross the internet unencrypted."""

from ipaddress import ip_address
from urllib.parse import SplitResult, urlsplit

# Names that no public resolver answers. A container has no other way to name its host or another service.
_LOCAL_SUFFIXES = (".localhost", ".docker.internal", ".cluster.local")


def checked_base_url(url: str) -> str:
    parts = _split(url, ("https", "http"))
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("should have no credentials, query or fragment; give a key in apiKey or headers")
    if parts.scheme == "http" and not is_local(url):
        raise ValueError("should use https; plain http is for loopback, private addresses and single-label host names")
    if parts.path.rstrip("/").endswith(("/chat/completions", "/responses")):
        raise ValueError("should end before /chat/completions or /responses, usually at /v1")
    return url


def checked_proxy(url: str) -> str:
    _split(url, ("http", "https", "socks5", "socks5h"))
    return url


def is_local(url: str) -> bool:
    """Whether the host is this machine or on its own network."""
    host = urlsplit(url).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        # A resolver takes a bare number, such as 134744072 or 0x8080808, for an address.
        is_number = host.isdigit() or host.startswith("0x")
        return host.endswith(_LOCAL_SUFFIXES) or (host.isascii() and "." not in host and not is_number)


def _split(url: str, schemes: tuple[str, ...]) -> SplitResult:
    # The complaints of `urlsplit` quote the URL, which may hold a password.
    try:
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and url.isprintable() and " " not in url:
            return parts
    except ValueError:
        pass
    raise ValueError(f"should be a URL with a host, and one of the schemes {', '.join(schemes)}")
