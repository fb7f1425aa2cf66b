"""Finds what a provider's client took from the environment unasked, before it goes to a host that it was not meant for.

A client for a gateway or a local server picks up its maker's key, organisation, project and custom headers. No client
says where a value came from, so a value counts as ambient if its variable was ever seen to hold it.
"""

import os
import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit


class Sdk(NamedTuple):
    domain: str
    address_variable: str
    variables: tuple[str, ...]
    headers: tuple[str, ...]
    """What the variables fill. Which of them a key goes in differs between the releases of an SDK."""
    headers_variable: str = ""


_OPENAI = Sdk(
    "api.openai.com",
    "OPENAI_BASE_URL",
    ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    ("openai-organization", "openai-project"),
    "OPENAI_CUSTOM_HEADERS",
)
_ANTHROPIC = Sdk(
    "api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ("x-api-key", "authorization"),
    "ANTHROPIC_CUSTOM_HEADERS",
)
_GOOGLE = Sdk("googleapis.com", "GOOGLE_GEMINI_BASE_URL", ("GOOGLE_API_KEY", "GEMINI_API_KEY"), ("x-goog-api-key",))
_BY_PACKAGE = {"openai": _OPENAI, "anthropic": _ANTHROPIC, "google": _GOOGLE}
# The variable may be gone before we first look, so a key that OpenAI issued is also known by its form.
_ISSUED_BY_OPENAI = re.compile(r"sk-(proj-|svcacct-|admin-|[\w-]*T3BlbkFJ)")


def _read(sdk: Sdk) -> frozenset[tuple[str, str]]:
    names = (sdk.address_variable, sdk.headers_variable, *sdk.variables)
    return frozenset((name, value) for name in names if name and (value := os.environ.get(name)))


_AT_IMPORT = {package: _read(sdk) for package, sdk in _BY_PACKAGE.items()}


def package_of(client: object) -> str | None:
    """The SDK that a client is from, if it is one whose variables we know. None of them is imported to find out."""
    packages = (kind.__module__.partition(".")[0] for kind in type(client).__mro__)
    return next((package for package in packages if package in _BY_PACKAGE), None)


class AmbientGuard:
    """Watches one client. It is asked before each request, since a client's address and key can be set at any time."""

    def __init__(self, client: Any, package: str) -> None:
        self.sdk = _BY_PACKAGE[package]
        self._seen = _AT_IMPORT[package] | _read(self.sdk)
        self._first_key: object = getattr(client, "api_key", None)

    def stray_headers(self, client: Any, address: str) -> dict[str, str]:
        """The headers that must not go to `address`, each with the variable that it came from."""
        self._seen |= _read(self.sdk)
        if self._is_meant(address):
            return {}
        if self.sdk is _GOOGLE:
            # Google's client does not show its key, so a variable that is set is taken to be in use.
            return {header: name for header in self.sdk.headers for name in self.sdk.variables if os.environ.get(name)}
        ambient = self._ambient_headers()
        sent: dict[str, object] = (client.auth_headers if self.sdk is _ANTHROPIC else {}) | client.default_headers
        return {
            header: name
            for header, value in sent.items()
            if isinstance(value, str) and (name := ambient.get((header.lower(), value.removeprefix("Bearer "))))
        }

    def has_stray_key(self, client: Any, address: str) -> bool:
        """Whether an `openai` client's `api_key`, which is not among its default headers, must not go to `address`."""
        # A client reads the environment only when it is made, so a key that was set later was set on purpose.
        if self.sdk is not _OPENAI or client.api_key != self._first_key or self._is_meant(address):
            return False
        # Azure's clients read variables of their own, so an equal key there was given on purpose.
        if any(kind.__name__.endswith("AzureOpenAI") for kind in type(client).__mro__):
            return False
        return ("OPENAI_API_KEY", client.api_key) in self._seen or bool(_ISSUED_BY_OPENAI.match(client.api_key))

    def _is_meant(self, address: str) -> bool:
        target = urlsplit(address)
        named = {urlsplit(value).netloc for name, value in self._seen if name == self.sdk.address_variable}
        # Regional addresses are subdomains of the maker's own.
        return target.netloc in named or f".{target.hostname}".endswith(f".{self.sdk.domain}")

    def _ambient_headers(self) -> dict[tuple[str, str], str]:
        """The variable that each header and value would come from."""
        found: dict[tuple[str, str], str] = {}
        for name, value in self._seen:
            if name == self.sdk.headers_variable:
                for header, _, text in (line.partition(":") for line in value.splitlines()):
                    found[header.strip().lower(), text.strip().removeprefix("Bearer ")] = name
            elif name in self.sdk.variables:
                found |= {(header, value): name for header in self.sdk.headers}
        return found
