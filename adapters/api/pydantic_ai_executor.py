"""`PydanticAIExecutor`: any model of pydantic-ai, which brings Anthropic, Gemini, Bedrock and many more.

The model is asked directly, not through an agent. The engine checks the reply and asks for corrections itself.
"""

import math
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ...engine.contract.errors import IntentError
from ...engine.contract.model import ModelReply, ModelTask, Usage, lasting_error, report_usage
from . import failures
from .ambient import AmbientGuard, package_of
from .failures import Diagnosis, Retries
from .prompts import Prompt, prompt_for
from .settings import bad_setting

if TYPE_CHECKING:
    from pydantic_ai.exceptions import ModelAPIError
    from pydantic_ai.messages import ModelResponse
    from pydantic_ai.models import Model
    from pydantic_ai.settings import ModelSettings

_REJECTED = Diagnosis("MODEL_REQUEST_FAILED", "Check the model's name and settings")


class PydanticAIExecutor:
    """`model` is a pydantic-ai `Model`, or a name such as "anthropic:claude-sonnet-4-5". `settings` override its own.

    The model keeps its credentials, proxies and retries, and runs on the caller's event loop. One that would send
    a key from the environment to a host that it is not meant for raises `CONFIG_INVALID`.
    """

    def __init__(self, model: "Model | str", settings: "ModelSettings | None" = None) -> None:
        self.model = _model_for(model)
        self._settings = settings
        self._retries = Retries(resends=False)
        self._guarded = list(_guarded_clients(self.model))
        self._refuse_ambient()

    async def generate(self, task: ModelTask) -> ModelReply:
        return await self._retries.reply(partial(self._ask, prompt_for(task, strict=False)))

    def __repr__(self) -> str:
        return f"PydanticAIExecutor(model={self.model.model_name!r})"

    def _refuse_ambient(self) -> None:
        """pydantic-ai has no way to leave a header out of a request, so such a model is not asked at all."""
        given = (self._settings or {}).get("extra_headers") or {}
        for model, client, guard in self._guarded:
            address = model.base_url or ""
            stray = guard.stray_headers(client, address)
            if guard.has_stray_key(client, address):
                stray["Authorization"] = "OPENAI_API_KEY"
            if names := sorted({name for header, name in stray.items() if header not in given}):
                cause = f"may send {' and '.join(names)} to a host other than {guard.sdk.domain}"
                step = "Give its provider a key of its own and unset what it should not pick up"
                raise bad_setting("model", f"{cause}. {step}, or name its address in {guard.sdk.address_variable}")

    async def _ask(self, prompt: Prompt) -> ModelReply:
        from pydantic_ai import direct, exceptions
        from pydantic_ai.messages import ModelRequest
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.output import OutputObjectDefinition

        self._refuse_ambient()
        messages = [ModelRequest.user_text_prompt(prompt.user, instructions=prompt.system)]
        # Every model has the prompted mode, which also turns on a provider's JSON mode. Our prompt holds the schema.
        parameters = ModelRequestParameters(
            output_mode="prompted", output_object=OutputObjectDefinition(prompt.schema), prompted_output_template=False
        )
        try:
            response = await direct.model_request(
                self.model, messages, model_settings=self._settings, model_request_parameters=parameters
            )
        except exceptions.ContentFilterError:
            return ModelReply(status="refusal")
        except exceptions.ModelAPIError as failure:
            error = _translated(failure)
        except exceptions.FallbackExceptionGroup as group:
            errors = [_translated(each) for each in group.exceptions if isinstance(each, exceptions.ModelAPIError)]
            if not errors:
                raise
            # If any of the models may come back, the request may succeed later.
            error = max(errors, key=lambda each: each.retryable)
        else:
            return _reply(response)
        # Raised out here, so that it has no `__context__`: the provider's error may echo the key or the message.
        raise error


def _model_for(model: object) -> "Model":
    if not find_spec("pydantic_ai"):
        message = "PydanticAIExecutor needs pydantic-ai. Install intent-runtime with its extra pydantic-ai."
        raise IntentError("CONFIG_INVALID", message, "config")
    from pydantic_ai.exceptions import UserError
    from pydantic_ai.models import Model, infer_model

    if not isinstance(model, Model | str):
        raise bad_setting("model", "should be a pydantic-ai Model or the name of one. For an Agent, give agent.model")
    try:
        return infer_model(model)  # pyright: ignore[reportUnknownArgumentType]
    except (UserError, ImportError, ValueError) as fault:
        raise bad_setting("model", f"cannot be set up: {str(fault).rstrip('.')}") from None


def _guarded_clients(model: "Model") -> Iterator[tuple["Model", Any, AmbientGuard]]:
    """Each model that may be asked in the end, with its client, if that is one that reads the environment."""
    from pydantic_ai.models.fallback import FallbackModel
    from pydantic_ai.models.wrapper import WrapperModel

    if isinstance(model, FallbackModel | WrapperModel):
        for inner in model.models if isinstance(model, FallbackModel) else [model.wrapped]:
            yield from _guarded_clients(inner)
    elif package := package_of(client := getattr(model, "client", None)):
        yield model, client, AmbientGuard(client, package)


def _reply(response: "ModelResponse") -> ModelReply:
    counted = response.usage
    usage = Usage(input_tokens=counted.input_tokens, output_tokens=counted.output_tokens)
    reported = usage if usage.input_tokens or usage.output_tokens else None
    match response.finish_reason:
        case "content_filter":
            return ModelReply(status="refusal", usage=reported)
        case "length":
            return ModelReply(status="incomplete", usage=reported)
        case "error":
            report_usage(reported)
            raise failures.OUTAGE.error("The provider's reply holds no answer")
        case None if response.state != "complete":
            report_usage(reported)
            raise failures.TRY_AGAIN.error("The provider's reply broke off")
        case _:
            # `response.text` would put line breaks between the parts of one JSON text.
            text = "".join(part.content for part in response.parts if part.part_kind == "text")
            return ModelReply(text=text, usage=reported)


def _translated(failure: "ModelAPIError") -> IntentError:
    from pydantic_ai import exceptions

    if isinstance(failure, exceptions.ModelConnectionError) and (lasting := lasting_error(failure)):
        return lasting
    what, diagnosis = f"The model failed with {type(failure).__name__}", failures.TRY_AGAIN
    if isinstance(failure, exceptions.ModelHTTPError):
        what = f"The provider answered HTTP {failure.status_code}"
        diagnosis = failures.diagnose(failure.status_code, str(failure.body))
    elif isinstance(failure, exceptions.ModelRequestRejectedError):
        diagnosis = _REJECTED
    elif reported := _reported_in(failure):
        diagnosis = failures.diagnose_reported(reported)
    categories = {
        exceptions.ModelAuthenticationError: failures.BAD_KEY,
        exceptions.ModelQuotaExceededError: failures.NO_QUOTA,
        exceptions.ModelRateLimitError: failures.RATE_LIMITED,
        exceptions.ModelContextWindowExceededError: failures.OVERFLOW,
        exceptions.ModelUnavailableError: failures.OUTAGE,
        exceptions.ModelTimeoutError: failures.SILENT,
        exceptions.ModelRequestTimeout: failures.SILENT,
        exceptions.ModelConnectionError: failures.UNREACHABLE,
    }
    diagnosis = next((each for category, each in categories.items() if isinstance(failure, category)), diagnosis)
    return diagnosis.error(what, None if failure.retry_after is None else math.ceil(failure.retry_after * 1000))


def _reported_in(failure: "ModelAPIError") -> object:
    """The error that a reply with status 200 held in place of an answer."""
    match failure.body:
        case {"error": object() as reported} if reported:
            return reported
        case _:
            return failure.provider_error_code and {"code": failure.provider_error_code, "message": failure.message}
