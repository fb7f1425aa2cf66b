"""One turn, as the caller gives it. Sizes are checked before shapes, so that too much is refused quickly."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict, cast

from pydantic import ValidationError, ValidatorFunctionWrapHandler, field_validator

from .config import Limits, OutputOptions
from .errors import error_at, over_limit, shape_error
from .integrity import faults_in
from .plain import NotPlainError, has_surrogate, json_size, plain_copy
from .result import Unread
from .retirement import Retirement, check_ids, retire
from .snapshot import Snapshot
from .wire import Extra, Items, JsonObject, Omittable, WireModel


class TurnOptions(TypedDict, total=False):
    """What may accompany a message in Python. None counts as left out."""

    fields: Sequence[str] | Literal["all"] | None
    context: Mapping[str, Any] | None
    reference_time: str | datetime | None
    output: OutputOptions | Mapping[str, bool] | None


class RequestOptions(TurnOptions, total=False):
    """The keyword arguments of `prepare` and `parse`."""

    baseline: Snapshot | Mapping[str, Any] | None
    done: Sequence[str] | None
    dismiss: Sequence[str] | None


class Request(WireModel):
    input: str
    fields: Omittable[Items[str] | Literal["all"]] = None
    context: Omittable[JsonObject] = None
    baseline: Omittable[Snapshot] = None
    done: Omittable[Items[str]] = None
    dismiss: Omittable[Items[str]] = None
    unread: Extra[Unread] = []
    """Set by a conversation, never by a tool's caller."""
    reference_time: Omittable[str] = None
    output: Omittable[OutputOptions] = None

    @field_validator("input")
    @classmethod
    def _not_blank(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("is blank; give the user's message")
        return text

    @field_validator("fields", mode="wrap")
    @classmethod
    def _names_or_all(cls, fields: object, check: ValidatorFunctionWrapHandler) -> object:
        try:
            return check(fields)
        except ValidationError:
            raise ValueError('should be an array of field names, or "all"') from None

    @field_validator("reference_time")
    @classmethod
    def _has_offset(cls, text: str | None) -> str | None:
        try:
            has_offset = text is None or datetime.fromisoformat(text).tzinfo is not None
        except ValueError:
            has_offset = False
        if not has_offset:
            raise ValueError("should be an ISO date-time with an offset, such as 2026-03-01T10:00:00+08:00")
        return text

    @property
    def previous_facts(self) -> JsonObject:
        """The facts that earlier turns carried into the context."""
        facts = (self.context or {}).get("previousFacts")
        return facts if isinstance(facts, dict) else {}

    def start(self) -> Retirement:
        """The baseline less what is done or dismissed, and what left it. This message ends any suspension."""
        return retire(self.baseline and self.baseline.resumed(), self.done or (), self.dismiss or (), self.unread)

    def starting_state(self) -> Snapshot | None:
        """The state that the turn's edits apply to."""
        return self.start().state


def wire_arguments(input: str, options: Mapping[str, object]) -> dict[str, object]:
    """The arguments of a Python call, under their wire names."""
    arguments = {"input": input, **options}
    if (time := arguments.pop("reference_time", None)) is not None:
        arguments["referenceTime"] = time.isoformat() if isinstance(time, datetime) else time
    return arguments


def read_request(arguments: Mapping[str, object], limits: Limits) -> Request:
    """Check and copy a request given under its wire names. None counts as left out."""
    if any(map(has_surrogate, arguments)):
        raise error_at("INPUT_INVALID", "input", "", "has a key with a lone surrogate, which JSON cannot carry")
    plain = {key: _copy(key, value, limits) for key, value in arguments.items() if value is not None}
    if (size := json_size(plain)) > limits.max_request_bytes:
        raise over_limit("The request", "maxRequestBytes", limits.max_request_bytes, size, "bytes", "input")
    if isinstance(baseline := plain.get("baseline"), dict) and "effective" in baseline:
        raise error_at("INPUT_INVALID", "input", "/baseline", "is a whole result; give only its `effective`")
    try:
        request = Request.model_validate(plain, by_name=False)
    except ValidationError as error:
        raise shape_error(error, "INPUT_INVALID", "input") from None
    if request.baseline and (fault := next(faults_in(request.baseline), None)):
        raise error_at("INPUT_INVALID", "input", f"/baseline{fault[0]}", fault[1])
    check_ids(request.baseline, request.done or (), request.dismiss or (), request.unread)
    return request


def check_from_tool(arguments: Mapping[str, object], state: Snapshot | None) -> None:
    """Refuse what only the application may ask for, since a tool's caller may be the model that the rules bind."""
    if arguments.get("unread") is not None:
        raise error_at("INPUT_INVALID", "input", "/unread", "is kept by the conversation and cannot be given")
    dismiss = arguments.get("dismiss")
    if state and isinstance(dismiss, list | tuple):
        rules = {each.id for each in state.all_constraints() if each.kind == "prohibition"}
        for index, each in enumerate(cast(Sequence[object], dismiss)):
            if isinstance(each, str) and each in rules:
                cause = "is a prohibition, which a tool cannot dismiss; only the user's own permission lifts it"
                raise error_at("INPUT_INVALID", "input", f"/dismiss/{index}", cause)


def _copy(key: str, value: object, limits: Limits) -> object:
    if key == "input" and isinstance(value, str):
        size = len(value.encode(errors="surrogatepass"))
        if size > limits.max_input_bytes:
            raise over_limit("input", "maxInputBytes", limits.max_input_bytes, size, "bytes", "input")
    what, limit, max_bytes = {
        "context": (key, "maxContextBytes", limits.max_context_bytes),
        "baseline": (key, "maxBaselineBytes", limits.max_baseline_bytes),
    }.get(key, ("The request", "maxRequestBytes", limits.max_request_bytes))
    try:
        return plain_copy(value, what=what, limit=limit, max_bytes=max_bytes, max_depth=limits.max_depth, stage="input")
    except NotPlainError as fault:
        raise fault.to_error("INPUT_INVALID", "input", key[:64]) from None
