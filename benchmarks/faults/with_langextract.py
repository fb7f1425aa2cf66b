"""langextract, keeping only the extractions that it can place in the message. It has no state between messages.

An id or a number is the extraction's own text, which is what gets placed. Other values are attributes of a quote.
"""

import langextract as lx

from tests.provider import FakeProvider

from ..rig.order import Json
from .cases import Answer, Fault, State

_VERBATIM = {"order_id": str, "discount": int}
_EXAMPLE = lx.data.ExampleData("Track order 42", [lx.data.Extraction("order_id", "42")])
_EXACT = {"enable_fuzzy_alignment": False, "accept_match_lesser": False}


def extract(provider: FakeProvider, fault: Fault, answer: Answer, resolver: Json | None = None) -> State:
    if fault.before:
        raise NotImplementedError
    provider.replies = [{"extractions": _extractions(answer, fault.message)}]
    document = lx.extract(
        fault.message,
        prompt_description="Extract what the user wants done with an order. Use exact text.",
        examples=[_EXAMPLE],
        config=lx.factory.ModelConfig("m", "openai", {"api_key": "none", "base_url": provider.url}),
        resolver_params={"suppress_parse_errors": False} | (resolver or {}),
        show_progress=False,
    )
    return _state([each for each in document.extractions if each.char_interval])


def extract_exactly(provider: FakeProvider, fault: Fault, answer: Answer) -> State:
    return extract(provider, fault, answer, _EXACT)


def _extractions(answer: Answer, message: str) -> list[Json]:
    """In the order of the message, which its exact alignment needs."""
    values = [
        {field: str(value)} if field in _VERBATIM else {field: quote, f"{field}_attributes": {"value": value}}
        for field, value, quote in answer.values
    ]
    extractions = values + [{"prohibition": each} for each in answer.prohibits]
    return sorted(extractions, key=lambda each: message.find(next(iter(each.values()))))


def _state(extractions: list[lx.data.Extraction]) -> State:
    state: State = {"prohibitions": []}
    for each in extractions:
        field, text = each.extraction_class, each.extraction_text
        if field == "prohibition":
            state["prohibitions"].append(text)
        else:
            state[field] = _VERBATIM[field](text) if field in _VERBATIM else each.attributes["value"]
    return state
