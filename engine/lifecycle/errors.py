"""The errors with which a handoff, a parse or a look-up can end, other than a rejected candidate."""

from typing import Literal

from ..contract.errors import ErrorDetails, IntentError, error_at

CancelReason = Literal["cancelled", "refusal", "incomplete"]


def cancelled(reason: str = "cancelled") -> IntentError:
    """The error that stands for a `CancelReason`."""
    match reason:
        case "cancelled":
            return IntentError("REQUEST_ABORTED", "The request was cancelled. Start a new one to go on.", "model")
        case "refusal":
            return IntentError("MODEL_REFUSED", "The model refused the task. Reword it or use another model.", "model")
        case "incomplete":
            message = "The model's answer was cut short. Allow it more output tokens and try again."
            return IntentError("MODEL_OUTPUT_INCOMPLETE", message, "model")
        case _:
            raise error_at("INPUT_INVALID", "input", "/reason", "should be cancelled, refusal or incomplete")


def disposed() -> IntentError:
    return IntentError("INSTANCE_DISPOSED", "This Intent has been disposed. Create a new one.", "input")


def timed_out(timeout_ms: int) -> IntentError:
    message = f"No valid candidate came within timeoutMs ({timeout_ms}). Try again, or raise timeoutMs."
    return IntentError("MODEL_TIMEOUT", message, "model", ErrorDetails(limit="timeoutMs", allowed=timeout_ms))


def not_found(key: str = "requestId") -> IntentError:
    """What belongs to another owner gets the same answer as what never was, so the answer tells a stranger nothing."""
    advice = {
        "requestId": "Prepare the message again.",
        "previous": "Give the requestId of this instance's last accepted handoff, or its `effective` as the baseline.",
        "conversation": 'Give the name that a task or result gave you, or "new" to start one.',
    }[key]
    noun = "conversation" if key == "conversation" else "handoff"
    message = f"{key} names no {noun} of this caller: it is unknown or has expired. {advice}"
    return IntentError("HOST_REQUEST_NOT_FOUND", message, "transport", ErrorDetails(path=f"/{key}"))


def unreadable(noun: str, cause: str) -> IntentError:
    message = f"The stored {noun} is damaged, or from a newer release, and was left as it is: {cause}"
    return IntentError("STORE_INVALID", message, "store")


def conflict(message: str) -> IntentError:
    return IntentError("HOST_SUBMISSION_CONFLICT", message, "transport")


def superseded(newer_id: str | None) -> IntentError:
    message = "A newer turn has moved the conversation on. Prepare the message again on top of it"
    if newer_id is None:
        return conflict(f"{message}.")
    details = ErrorDetails(newer_request_id=newer_id)
    return IntentError("HOST_SUBMISSION_CONFLICT", f"{message} (details.newerRequestId).", "transport", details)
