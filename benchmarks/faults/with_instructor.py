"""instructor, with `CitationMixin` and the message as its validation context. The model restates the whole order.

The mixin only drops a quote that it cannot find. Here that refuses the answer, which is stricter.
"""

import re
from typing import Any, Self

import instructor
from instructor.core import InstructorRetryException
from pydantic import ValidationError, ValidationInfo, model_validator

from tests.provider import FakeProvider

from ..rig.canned import tool_call
from .cases import Answer, Fault, State
from .order_model import Order


class CitedOrder(Order, instructor.CitationMixin):
    lifted_by: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _every_quote_is_found(cls, data: Any, validate: Any) -> Self:
        order = validate(data)
        if len(order.substring_quotes) < len(data["substring_quotes"]):
            raise ValueError("A quote is not in the message.")
        return order


class CheckedOrder(CitedOrder):
    """With checks that an application could write for these very faults."""

    @model_validator(mode="before")
    @classmethod
    def _rests_on_the_message(cls, data: Any, info: ValidationInfo) -> Any:
        message, before = info.context["context"], info.context["before"]
        changed = [str(data[key]) for key in ("order_id", "discount") if key in data and data[key] != before.get(key)]
        if not all(re.search(rf"\b{re.escape(each)}\b", message) for each in changed + data["substring_quotes"]):
            raise ValueError("A value or quote is not in the message.")
        if set(before.get("prohibitions", [])) - set(data.get("prohibitions", [])) and not data["lifted_by"]:
            raise ValueError("A prohibition is gone.")
        return data


def extract(provider: FakeProvider, fault: Fault, answer: Answer, model: type[Order] = CitedOrder) -> State | None:
    cited = {"substring_quotes": answer.quotes, "lifted_by": answer.lifts}
    provider.replies = [tool_call(model.__name__, answer.restated(fault.before) | cited)]
    client = instructor.from_provider("openai/m", base_url=provider.url, api_key="none")
    messages = [{"role": "system", "content": f"So far: {fault.before}"}, {"role": "user", "content": fault.message}]
    context = {"context": fault.message, "before": fault.before}
    try:
        order = client.create(response_model=model, messages=messages, context=context)
    except InstructorRetryException as failure:
        if not isinstance(failure.failed_attempts[-1].exception, ValidationError):
            raise
        return None
    return order.model_dump(include=set(Order.model_fields))


def extract_checked(provider: FakeProvider, fault: Fault, answer: Answer) -> State | None:
    return extract(provider, fault, answer, CheckedOrder)
