"""An executor's settings, checked once. Whatever may be a secret is a `SecretStr`, so that it prints as stars."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

from pydantic import AfterValidator, AliasChoices, Field, PositiveInt, SecretStr, ValidationError, field_validator

from ...engine.contract.config import MIB
from ...engine.contract.errors import IntentError
from ...engine.contract.plain import has_surrogate, json_text
from ...engine.contract.shape import error_at, shape_error
from ...engine.contract.wire import JsonObject, WireModel
from .addresses import checked_base_url, checked_proxy, is_local
from .providers import PROVIDERS, Format, ProtocolName, Provider, ProviderName

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OWN_HEADERS = {"accept-encoding", "content-length", "content-type", "host", "transfer-encoding"}
_OWN_BODY_KEYS = {"background", "input", "instructions", "messages", "model", "response_format", "store", "stream"}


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


class ApiSettings(_Choice):
    model: str
    api_key: _HeaderValue = SecretStr("")
    base_url: Annotated[str, AfterValidator(checked_base_url)] = Field(
        validation_alias=AliasChoices("baseURL", "baseUrl")
    )
    protocol: ProtocolName
    format: Format
    max_output_tokens: PositiveInt = 8192
    max_response_bytes: PositiveInt = 8 * MIB
    headers: dict[str, _HeaderValue] = Field(default_factory=dict[str, SecretStr])
    extra_body: JsonObject = Field(default_factory=JsonObject, repr=False)
    proxy: Annotated[SecretStr, Field(strict=False)] | None = None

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

    @field_validator("proxy")
    @classmethod
    def _proxy_url(cls, proxy: SecretStr) -> SecretStr:
        return SecretStr(checked_proxy(proxy.get_secret_value()))

    @property
    def row(self) -> Provider:
        return PROVIDERS[self.provider]

    @property
    def strict(self) -> bool:
        return self.format == "json_schema" and self.row.strict

    @property
    def lacks_key(self) -> bool:
        """A local server needs no key, and a gateway may take its own in `headers`."""
        own_address = self.base_url == self.row.base_url
        excused = not own_address and (is_local(self.base_url) or bool(self.headers))
        return self.row.needs_key and not self.api_key and not excused


def read_settings(given: Mapping[str, object]) -> ApiSettings:
    settings = {key: value for key, value in given.items() if value is not None}
    try:
        choice = _Choice.model_validate(settings, extra="ignore")
        return ApiSettings.model_validate(_defaults(PROVIDERS[choice.provider], settings) | settings)
    except ValidationError as complaint:
        error = shape_error(complaint, "CONFIG_INVALID", "config")
    # Raised out here, so that it has no `__context__`: pydantic's complaint holds the key.
    raise error


def _defaults(row: Provider, settings: Mapping[str, object]) -> dict[str, object]:
    defaults: dict[str, object] = {"protocol": row.protocol, "format": row.format}
    if row.base_url and settings.keys().isdisjoint({"base_url", "baseURL", "baseUrl"}):
        defaults["baseURL"] = row.base_url
    return defaults


def bad_setting(key: str, cause: str) -> IntentError:
    return error_at("CONFIG_INVALID", "config", f"/{key}", cause)
