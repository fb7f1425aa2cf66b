"""Technical failures. Missing, ambiguous or illegal information is a normal result, never one of these.

A message names the cause and the next step. It never holds the user's text, a key or a token, so it is safe to log.
"""

from typing import Any, Literal, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails as Complaint

from .sources import pointer
from .wire import Omittable, WireModel

_SetupCode = Literal[
    "CONFIG_INVALID",
    "SCHEMA_INVALID",
    "SCHEMA_UNSUPPORTED_FOR_EXTRACTION",
    "SCHEMA_NOT_CONFIGURED",
    "EXECUTOR_NOT_CONFIGURED",
    "STORE_INVALID",
]
_CallerCode = Literal[
    "INPUT_INVALID",
    "FIELD_UNKNOWN",
    "RESOURCE_LIMIT",
    "REQUEST_ABORTED",
    "INSTANCE_DISPOSED",
    "HOST_REQUEST_NOT_FOUND",
    "HOST_SUBMISSION_CONFLICT",
]
_ProviderCode = Literal[
    "STORE_UNAVAILABLE", "MODEL_AUTH_FAILED", "MODEL_RATE_LIMITED", "MODEL_REQUEST_FAILED", "MODEL_TIMEOUT"
]
_ModelCode = Literal["MODEL_REFUSED", "MODEL_OUTPUT_INCOMPLETE", "MODEL_OUTPUT_INVALID"]
_RuntimeCode = Literal["INTERNAL_PROCESSING_FAILED"]

ErrorCode = Literal[_SetupCode, _CallerCode, _ProviderCode, _ModelCode, _RuntimeCode]
Stage = Literal["config", "input", "model", "validation", "output", "transport", "store"]
Fault = Literal["setup", "caller", "provider", "model", "runtime"]
Unit = Literal["bytes", "depth", "calls"]
Rule = Literal[
    "STRUCTURE",
    "MISSING_REQUIRED",
    "TYPE_MISMATCH",
    "UNKNOWN_KEY",
    "DUPLICATE_ID",
    "REFERENCE_NOT_FOUND",
    "SOURCE_INVALID",
    "FIELD_OWNERSHIP",
    "SEMANTIC_INVARIANT",
    "PROHIBITION_UNREAD",
]

_CODES_BY_FAULT: dict[Fault, tuple[str, ...]] = {
    "setup": get_args(_SetupCode),
    "caller": get_args(_CallerCode),
    "provider": get_args(_ProviderCode),
    "model": get_args(_ModelCode),
    "runtime": get_args(_RuntimeCode),
}
_PASSING = ("STORE_UNAVAILABLE", "MODEL_RATE_LIMITED", "MODEL_REQUEST_FAILED", "MODEL_TIMEOUT")
MAX_VIOLATIONS = 20


class Violation(WireModel):
    """One reason for rejecting a candidate. `path` points into the candidate, and `hint` says how to mend it."""

    rule: Rule
    path: str
    hint: str


class ErrorDetails(WireModel):
    path: Omittable[str] = None
    limit: Omittable[str] = None
    allowed: Omittable[int] = None
    observed: Omittable[int] = None
    unit: Omittable[Unit] = None
    violations: Omittable[list[Violation]] = None
    newer_request_id: Omittable[str] = None
    retry_after_ms: Omittable[int] = None


class ErrorBody(WireModel):
    """An `IntentError` as data."""

    name: Literal["IntentError"]
    code: ErrorCode
    message: str
    stage: Stage
    details: Omittable[ErrorDetails] = None
    retryable: Omittable[bool] = None
    """Left out unless it is true."""

    def to_error(self) -> "IntentError":
        return IntentError(self.code, self.message, self.stage, self.details, retryable=bool(self.retryable))


class IntentError(Exception):
    """The one exception of this library. Branch on `code`, or on `fault` for whose fault it is.

    `retryable` says that the cause may pass, so the same request is worth sending again. Unless it is given, that
    holds for a rate limit, a failed request, a deadline and a store that is down.
    """

    def __init__(
        self,
        code: ErrorCode,
        message: str,
        stage: Stage,
        details: ErrorDetails | None = None,
        *,
        retryable: bool | None = None,
    ) -> None:
        super().__init__(code, message, stage, details)
        self.code: ErrorCode = code
        self.message = message
        self.stage: Stage = stage
        self.details = details
        self.retryable = code in _PASSING if retryable is None else retryable

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"

    @property
    def fault(self) -> Fault:
        return next(fault for fault, codes in _CODES_BY_FAULT.items() if self.code in codes)

    @property
    def violations(self) -> list[Violation]:
        """Why a candidate was rejected; empty for any other error."""
        return (self.details and self.details.violations) or []

    def to_body(self) -> ErrorBody:
        return ErrorBody(
            name="IntentError",
            code=self.code,
            message=self.message,
            stage=self.stage,
            details=self.details,
            retryable=self.retryable or None,
        )

    def to_dict(self) -> dict[str, Any]:
        return self.to_body().to_dict()


def over_limit(
    what: str, limit: str, allowed: int, observed: int | None, unit: Unit | None, stage: Stage
) -> IntentError:
    """`RESOURCE_LIMIT` for a configurable limit. `observed` is None where counting stopped at the limit."""
    seen = "" if observed is None else f" with {observed}"
    message = f"{what} is past {limit} ({allowed}){seen}. Make it smaller, or raise the limit in the configuration."
    details = ErrorDetails(limit=limit, allowed=allowed, observed=observed, unit=unit)
    return IntentError("RESOURCE_LIMIT", message, stage, details)


def internal_fault(cause: BaseException) -> IntentError:
    """Our own fault. Only the exception's type is named, since its text may hold the user's."""
    message = f"intent-runtime failed with {type(cause).__name__}. This is a bug in it: please report it."
    error = IntentError("INTERNAL_PROCESSING_FAILED", message, "validation")
    error.__cause__ = cause
    return error


class Violations:
    """Gathers what is wrong with a candidate, so that one correction can mend it all."""

    def __init__(self) -> None:
        self._found: dict[tuple[Rule, str], str] = {}

    def add(self, rule: Rule, path: str, hint: str) -> None:
        if len(self._found) < MAX_VIOLATIONS:
            self._found.setdefault((rule, path), hint)

    def error(self) -> IntentError:
        found = [Violation(rule=rule, path=path, hint=hint) for (rule, path), hint in self._found.items()]
        rules = ", ".join(dict.fromkeys(each.rule for each in found))
        message = f"The candidate was rejected ({rules}) and nothing changed. details.violations says what to mend."
        return IntentError("MODEL_OUTPUT_INVALID", message, "validation", ErrorDetails(violations=found))

    def raise_any(self) -> None:
        if self._found:
            raise self.error()


# From pydantic's complaint about a caller's data to our error: one place, one cause, and none of the data.

_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not a known key; remove it or correct its spelling",
    "model_type": "should be an object",
    "model_attributes_type": "should be an object",
    "dict_type": "should be an object",
    "list_type": "should be an array",
    "union_tag_invalid": "has a `type` that is not known",
    "union_tag_not_found": "has no `type`",
}
_MAX_PATH_IN_MESSAGE = 200


def cause_of(complaint: Complaint) -> str:
    """What is wrong, as the end of a sentence whose subject is the place."""
    return _CAUSES.get(complaint["type"]) or complaint["msg"].removeprefix("Input ").removeprefix("Value error, ")


def place_of(complaint: Complaint) -> str:
    """Where it is wrong. Pydantic lists the tag of a tagged union as a step, which it is not in the data."""
    return pointer(*(step for step in complaint["loc"] if not str(step).startswith("<type ")))


def error_at(code: ErrorCode, stage: Stage, path: str, cause: str) -> IntentError:
    place = path.removeprefix("/")[:_MAX_PATH_IN_MESSAGE] or "The value"
    return IntentError(code, f"{place} {cause}.", stage, ErrorDetails(path=path))


def shape_error(error: ValidationError, code: ErrorCode, stage: Stage, under: str = "") -> IntentError:
    first = error.errors(include_url=False, include_input=False)[0]
    return error_at(code, stage, under + place_of(first), cause_of(first))
