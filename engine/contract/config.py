"""An instance's configuration: checked and copied once, so that no request meets a bad setting."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError, field_validator

from .errors import error_at, shape_error
from .model import Executor
from .plain import has_surrogate
from .wire import Omittable, WireModel

KIB = 1024
MIB = 1024 * KIB


def _written(text: str) -> str:
    if not text.strip() or has_surrogate(text):
        raise ValueError("should be text that is not blank and has no lone surrogate")
    return text


_Text = Annotated[str, AfterValidator(_written)]


class Limits(WireModel):
    max_input_bytes: PositiveInt = 64 * KIB
    max_context_bytes: PositiveInt = MIB
    max_baseline_bytes: PositiveInt = MIB
    max_schema_bytes: PositiveInt = 256 * KIB
    max_request_bytes: PositiveInt = 3 * MIB
    max_output_bytes: PositiveInt = MIB
    # The JSON readers on either side of the wire stop at 200 levels, and a result wraps its values in several more.
    max_depth: Annotated[int, Field(gt=0, le=128)] = 64
    max_validation_checks: PositiveInt = 256
    max_concurrent_parses: PositiveInt = 8
    max_submissions: PositiveInt = 4
    max_edits: PositiveInt = 512


class OutputOptions(WireModel):
    """The optional parts of a result. A key that is not given is None, so that a default can fill it."""

    suggestions: Omittable[bool] = None
    evidence: Omittable[bool] = None
    diagnostics: Omittable[bool] = None
    extensions: Omittable[bool] = None

    def over(self, defaults: Self) -> Self:
        return defaults.model_copy(update=self.to_dict())


class Term(WireModel):
    name: _Text
    meaning: _Text
    aliases: Omittable[list[_Text]] = None


class Action(WireModel):
    name: _Text
    meaning: _Text
    examples: Omittable[list[_Text]] = None
    counter_examples: Omittable[list[_Text]] = None


class Semantics(WireModel):
    """The application's vocabulary. It guides the model, and is never a user's fact."""

    domain: Omittable[_Text] = None
    description: Omittable[_Text] = None
    terms: Omittable[list[Term]] = None
    actions: Omittable[list[Action]] = None

    @field_validator("terms", "actions")
    @classmethod
    def _one_meaning_each(cls, entries: list[Term] | list[Action] | None) -> list[Term] | list[Action] | None:
        meanings: dict[str, str] = {}
        for entry in entries or ():
            aliases = entry.aliases if isinstance(entry, Term) else None
            for name in (entry.name, *(aliases or ())):
                if meanings.setdefault(name, entry.meaning) != entry.meaning:
                    raise ValueError(f"gives {name!r} two meanings; keep one")
        return entries


ActionSource = Mapping[str, Any] | Callable[..., Any] | BaseModel
"""What declares an action: a JSON Schema, a class, a typed function, or a tool as MCP or a model API lists it."""


class IntentSettings(TypedDict, total=False):
    """The keyword arguments of `Intent`."""

    language: str
    schema: Mapping[str, Any] | type[BaseModel] | None
    actions: Mapping[str, ActionSource] | Sequence[ActionSource] | None
    extension_schema: Mapping[str, Any] | type[BaseModel] | None
    semantics: Semantics | Mapping[str, Any] | None
    executor: Executor | None
    timeout_ms: int
    default_output: OutputOptions | Mapping[str, bool]
    corrections: int
    limits: Limits | Mapping[str, int]


class IntentConfig(WireModel):
    """`IntentSettings`, checked. The schemas are checked as they are compiled."""

    language: str = "en"
    field_schema: Any = Field(default=None, alias="schema", exclude=True)
    actions: Any = Field(default=None, exclude=True)
    extension_schema: Any = Field(default=None, exclude=True)
    semantics: Omittable[Semantics] = None
    executor: Any = Field(default=None, exclude=True, repr=False)
    timeout_ms: Annotated[int, Field(ge=0, le=2**53)] = 0
    default_output: OutputOptions = Field(default_factory=OutputOptions)
    corrections: NonNegativeInt = 1
    limits: Limits = Field(default_factory=Limits)

    @field_validator("language")
    @classmethod
    def _standard_tag(cls, tag: str) -> str:
        # Loading langcodes takes a twentieth of a server's start, so the tags of our own two wordings go without it.
        if tag in ("en", "zh-CN"):
            return tag
        import langcodes

        if not langcodes.tag_is_valid(tag):
            raise ValueError("should be a BCP 47 tag, such as en or zh-CN")
        return langcodes.standardize_tag(tag)

    @field_validator("executor")
    @classmethod
    def _can_generate(cls, executor: object) -> object:
        if executor is not None and not isinstance(executor, Executor):
            raise ValueError("should be an object with `async def generate(task)`")
        return executor

    @property
    def language_set(self) -> bool:
        """Whether `language` was given. Without it, prose follows the user's message."""
        return "language" in self.model_fields_set

    @property
    def chinese(self) -> bool:
        """Whether the engine writes its own explanations in Chinese."""
        return self.language.partition("-")[0] == "zh"


def read_config(settings: Mapping[str, object]) -> IntentConfig:
    try:
        return IntentConfig.model_validate(dict(settings))
    except ValidationError as error:
        raise shape_error(error, "CONFIG_INVALID", "config") from None


# The names under which instances and tools are served. Configuration files and embedding share these rules.

Mode = Literal["host", "executor"]

_INSTANCE_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
# MCP allows a tool's name 128 characters.
_MAX_PREFIX = 128 - len("intent_prepare")
_TOOL_PREFIX = re.compile(rf"[A-Za-z0-9_.-]{{0,{_MAX_PREFIX}}}")


def check_names(instances: Iterable[object], tool_prefix: object) -> None:
    names = list(instances)
    if not names:
        raise error_at("CONFIG_INVALID", "config", "/instances", "is empty; give at least one instance")
    for name in names:
        if not (isinstance(name, str) and _INSTANCE_NAME.fullmatch(name)):
            cause = f"has the name {name!r}; use 1 to 64 ASCII letters, digits or _.-"
            raise error_at("CONFIG_INVALID", "config", "/instances", cause)
    if not (isinstance(tool_prefix, str) and _TOOL_PREFIX.fullmatch(tool_prefix)):
        cause = f"should be at most {_MAX_PREFIX} ASCII letters, digits or _.-"
        raise error_at("CONFIG_INVALID", "config", "/toolPrefix", cause)
