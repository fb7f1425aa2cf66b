"""An executor's settings: the providers' defaults, the checks, and what is read from the environment.

Whatever may be a secret is a `SecretStr`, so that it prints as stars.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Annotated, Any, Literal, TypedDict, TypeVar
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, AliasChoices, Field, PositiveInt, SecretStr, ValidationError, field_validator

from ...engine.contract.config import MIB
from ...engine.contract.errors import IntentError, error_at, shape_error
from ...engine.contract.plain import has_surrogate, json_text
from ...engine.contract.wire import JsonObject, WireModel

ProviderName = Literal["openai", "azure", "xai", "deepseek", "qwen", "gemini", "ollama", "compatible"]
ProtocolName = Literal["responses", "chat-completions"]
Format = Literal["json_schema", "json_object", "text"]


@dataclass(frozen=True)
class Provider:
    """What differs between providers. A row only gives defaults."""

    base_url: str | None
    format: Format
    protocol: ProtocolName = "chat-completions"
    needs_key: bool = True
    # Whether `json_schema` is sent in the strict form.
    strict: bool = False
    # These two are about Chat Completions. Gemini answers 400 to `store`, so only those that store are told not to.
    token_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    stores_chats: bool = False
    extra_body: Mapping[str, Any] = field(default_factory=dict[str, Any])


PROVIDERS: dict[ProviderName, Provider] = {
    "openai": Provider(
        "https://api.openai.com/v1",
        "json_schema",
        "responses",
        strict=True,
        token_field="max_completion_tokens",
        stores_chats=True,
    ),
    "azure": Provider(None, "json_schema", strict=True, token_field="max_completion_tokens"),
    "xai": Provider(
        "https://api.x.ai/v1", "json_schema", "responses", strict=True, token_field="max_completion_tokens"
    ),
    # Its models think by default, which is slow and spends the output tokens before the answer begins.
    "deepseek": Provider("https://api.deepseek.com/v1", "json_object", extra_body={"thinking": {"type": "disabled"}}),
    "qwen": Provider("https://dashscope.aliyuncs.com/compatible-mode/v1", "json_object"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "json_object"),
    "ollama": Provider("http://127.0.0.1:11434/v1", "json_schema", needs_key=False),
    "compatible": Provider(None, "json_schema", needs_key=False),
}

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = {"accept-encoding", "content-length", "content-type", "host", "transfer-encoding"}
_OWN_BODY_KEYS = {"background", "input", "instructions", "messages", "model", "response_format", "store", "stream"}
# Names that no public resolver answers. A container has no other way to name its host or another service.
_LOCAL_SUFFIXES = (".localhost", ".docker.internal", ".cluster.local")
_KEY_VARIABLE = "INTENT_API_KEY"
_VARIABLES = {"provider": "INTENT_PROVIDER", "model": "INTENT_MODEL", "baseURL": "INTENT_BASE_URL"}
# A key that was pasted in place of its variable's name must not be printed, and no provider's keys look like this.
_PLAINLY_A_NAME = re.compile(r"[A-Z_][A-Z0-9_]*")
_ADDRESS_KEYS = ("base_url", "baseURL", "baseUrl")


def _checked_base_url(url: str) -> str:
    """A key and a user's words never cross the internet unencrypted."""
    parts = _split(url, ("https", "http"))
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("should have no credentials, query or fragment; give a key in apiKey or headers")
    if parts.scheme == "http" and not is_local(url):
        raise ValueError("should use https; plain http is for loopback, private addresses and single-label host names")
    if parts.path.rstrip("/").endswith(("/chat/completions", "/responses")):
        raise ValueError("should end before /chat/completions or /responses, usually at /v1")
    return url


def _checked_proxy(url: str) -> str:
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


def _header_value(secret: SecretStr) -> SecretStr:
    # A key that was read from a file ends with a line break.
    value = secret.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("should be printable ASCII on one line")
    return SecretStr(value)


_HeaderValue = Annotated[SecretStr, Field(strict=False), AfterValidator(_header_value)]


class ExecutorSettings(TypedDict, total=False):
    """The keyword arguments of `ApiExecutor`, in Python's spelling. None is the same as leaving one out."""

    provider: ProviderName
    model: str
    api_key: str | SecretStr | None
    base_url: str | None
    protocol: ProtocolName | None
    format: Format | None
    max_output_tokens: int | None
    max_response_bytes: int | None
    headers: dict[str, str] | None
    extra_body: dict[str, Any] | None
    proxy: str | None


class _Choice(WireModel):
    """The provider is read first, because its row gives the defaults of the rest."""

    provider: ProviderName


class CallSettings(_Choice):
    """What shapes a request, whichever client sends it."""

    model: str
    api_key: _HeaderValue = SecretStr("")
    protocol: ProtocolName
    format: Format
    max_output_tokens: PositiveInt | None = None
    max_response_bytes: PositiveInt = 8 * MIB
    headers: dict[str, _HeaderValue] = Field(default_factory=dict[str, SecretStr])
    extra_body: JsonObject = Field(default_factory=JsonObject, repr=False)

    @field_validator("model")
    @classmethod
    def _named(cls, model: str) -> str:
        if not model.strip() or has_surrogate(model):
            raise ValueError("should be the name of a model")
        return model.strip()

    @field_validator("headers")
    @classmethod
    def _free_headers(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        if not all(map(_HEADER_NAME.fullmatch, headers)):
            raise ValueError("has a name that HTTP does not allow")
        if taken := _OWN_HEADERS.intersection(map(str.lower, headers)):
            raise ValueError(f"may not set {min(taken)}, which the executor sets itself")
        return headers

    @field_validator("extra_body")
    @classmethod
    def _free_body_keys(cls, body: JsonObject) -> JsonObject:
        if taken := _OWN_BODY_KEYS.intersection(body):
            raise ValueError(f"may not set {min(taken)}, which the executor decides itself")
        if not isinstance(text := body.get("text", {}), dict) or "format" in text:
            raise ValueError("may set text only to an object without format, which the executor decides itself")
        try:
            json_text(body)
        except ValueError:
            raise ValueError("holds something that JSON cannot carry") from None
        return body

    @property
    def row(self) -> Provider:
        return PROVIDERS[self.provider]

    @property
    def strict(self) -> bool:
        return self.format == "json_schema" and self.row.strict

    @property
    def own_headers(self) -> dict[str, str]:
        """The key and the headers that were given to the executor, by their names in lower case."""
        key = {"authorization": f"Bearer {self.api_key.get_secret_value()}"} if self.api_key else {}
        return key | {name.lower(): value.get_secret_value() for name, value in self.headers.items()}


class ApiSettings(CallSettings):
    """The settings of an executor that makes its own connections."""

    base_url: Annotated[str, AfterValidator(_checked_base_url)] = Field(
        validation_alias=AliasChoices("baseURL", "baseUrl")
    )
    proxy: Annotated[SecretStr, Field(strict=False)] | None = None

    @field_validator("proxy")
    @classmethod
    def _proxy_url(cls, proxy: SecretStr) -> SecretStr:
        return SecretStr(_checked_proxy(proxy.get_secret_value()))

    @property
    def lacks_key(self) -> bool:
        """A local server needs no key, and a gateway may take its own in `headers`."""
        own_address = self.base_url == self.row.base_url
        excused = not own_address and (is_local(self.base_url) or bool(self.headers))
        return self.row.needs_key and not self.api_key and not excused


_Settings = TypeVar("_Settings", bound=CallSettings)


def read_settings(given: Mapping[str, object], kind: type[_Settings]) -> _Settings:
    settings = {key: value for key, value in given.items() if value is not None}
    try:
        row = PROVIDERS[_Choice.model_validate(settings, extra="ignore").provider]
        defaults: dict[str, object] = {"protocol": row.protocol, "format": row.format}
        if kind is ApiSettings and row.base_url and settings.keys().isdisjoint(_ADDRESS_KEYS):
            defaults["baseURL"] = row.base_url
        return kind.model_validate(defaults | settings)
    except ValidationError as complaint:
        error = shape_error(complaint, "CONFIG_INVALID", "config")
    # Raised out here, so that it has no `__context__`: pydantic's complaint holds the key.
    raise error


def settings_for_client(given: Mapping[str, object], provider: ProviderName) -> CallSettings:
    """The settings beside a caller's own client. `provider` is the default that its address suggests."""
    for key in (*_ADDRESS_KEYS, "proxy"):
        if given.get(key) is not None:
            raise bad_setting(key, "cannot be given with client. Set it on the client")
    return read_settings({**given, "provider": given.get("provider") or provider}, CallSettings)


def settings_from_table(table: Mapping[str, object], environ: Mapping[str, str]) -> ApiSettings:
    """A data file's table. Its key is read from the environment alone, because data files get committed."""
    given = dict(table)
    for key in ("apiKey", "api_key"):
        if key in given:
            raise bad_setting(key, "may not stand in a data file. Put it in a variable, and name that in apiKeyEnv")
    variable = given.pop("apiKeyEnv" if "apiKeyEnv" in given else "api_key_env", None)
    if variable is not None and not isinstance(variable, str):
        raise bad_setting("apiKeyEnv", "should be the name of an environment variable")
    given["apiKey"] = environ.get(variable or _KEY_VARIABLE)
    if given.get("model") is None:
        given["model"] = environ.get(_VARIABLES["model"]) or None
    if given["model"] is None:
        raise bad_setting("model", f"is missing. Give it, or set the environment variable {_VARIABLES['model']}")
    settings = read_settings(given, ApiSettings)
    if settings.lacks_key or (variable and not settings.api_key):
        raise _no_key(variable or _KEY_VARIABLE)
    return settings


def settings_from_environment(environ: Mapping[str, str]) -> ApiSettings:
    given = {key: environ.get(variable, "").strip() or None for key, variable in _VARIABLES.items()}
    try:
        settings = read_settings(given | {"apiKey": environ.get(_KEY_VARIABLE)}, ApiSettings)
    except IntentError as error:
        key, _, cause = error.message.partition(" ")
        variable = _VARIABLES.get(key, _KEY_VARIABLE)
        raise IntentError(error.code, f"{variable} {cause}", error.stage, error.details) from None
    if settings.lacks_key:
        raise bad_setting(_KEY_VARIABLE, f"is missing. Set it to your key for {settings.provider}")
    return settings


def _no_key(variable: str) -> IntentError:
    if _PLAINLY_A_NAME.fullmatch(variable):
        return bad_setting("apiKeyEnv", f"names {variable}, which is not set. Set that variable to the provider's key")
    return bad_setting("apiKeyEnv", "names no variable that is set. It takes a variable's name, not the key itself")


def bad_setting(key: str, cause: str) -> IntentError:
    return error_at("CONFIG_INVALID", "config", f"/{key}", cause)
