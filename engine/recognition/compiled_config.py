"""An instance's configuration with its schemas compiled, and what that makes of a request's selection."""

from ..contract.config import IntentConfig, OutputOptions
from ..contract.errors import ErrorDetails, IntentError
from ..contract.pointers import pointer
from ..contract.request import Request
from ..contract.shape import error_at
from ..schema.business import BusinessSchema, compile_schema

_MAX_NAMES_IN_MESSAGE = 400


class CompiledConfig:
    def __init__(self, config: IntentConfig) -> None:
        self.config = config
        self.schema = self._compile(config.field_schema, "schema")
        self.labels = self._compile(config.extension_schema, "extensionSchema")
        self.fields = self.schema.fields if self.schema else ()
        for name in self.labels.fields if self.labels else ():
            if name in self.fields:
                path = pointer("extensionSchema", "properties", name)
                raise error_at("CONFIG_INVALID", "config", path, "is also a field of schema; rename one of them")
        if config.default_output.extensions and not self.labels:
            cause = "is on, but there is no extensionSchema; add one"
            raise error_at("SCHEMA_NOT_CONFIGURED", "config", "/defaultOutput/extensions", cause)

    def check_selection(self, request: Request) -> None:
        if request.fields and not self.schema:
            cause = "selects fields, but this instance has no schema; configure one, or leave fields out"
            raise error_at("SCHEMA_NOT_CONFIGURED", "input", "/fields", cause)
        if request.output and request.output.extensions and not self.labels:
            cause = "is on, but this instance has no extensionSchema; configure one, or switch it off"
            raise error_at("SCHEMA_NOT_CONFIGURED", "input", "/output/extensions", cause)
        if isinstance(request.fields, list) and (unknown := set(request.fields).difference(self.fields)):
            index = next(index for index, name in enumerate(request.fields) if name in unknown)
            known = ", ".join(self.fields)[:_MAX_NAMES_IN_MESSAGE]
            message = f"fields names {request.fields[index][:64]!r}, which the schema does not have. It has: {known}."
            raise IntentError("FIELD_UNKNOWN", message, "input", ErrorDetails(path=f"/fields/{index}"))

    def output_for(self, request: Request) -> OutputOptions:
        return request.output.over(self.config.default_output) if request.output else self.config.default_output

    def fields_for(self, request: Request) -> tuple[str, ...]:
        return self.fields if request.fields == "all" else tuple(dict.fromkeys(request.fields or ()))

    def labels_for(self, request: Request) -> tuple[str, ...]:
        return self.labels.fields if self.labels and self.output_for(request).extensions else ()

    def _compile(self, source: object, key: str) -> BusinessSchema | None:
        return None if source is None else compile_schema(source, key=key, limits=self.config.limits)
