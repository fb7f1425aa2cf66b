"""trustcall, with the earlier order as `existing`, so that the model writes JSON patches. It takes no quotes."""

from langchain_openai import ChatOpenAI
from trustcall import create_extractor

from tests.provider import FakeProvider

from ..rig.canned import tool_call
from ..rig.order import Json
from .cases import Answer, Fault, State
from .order_model import Order


def extract(provider: FakeProvider, fault: Fault, answer: Answer) -> State | None:
    if fault.before:
        first = tool_call("PatchDoc", _patching("Order", _patches(answer)))
    else:
        first = tool_call("Order", answer.restated({}))
    # Asked to mend its answer, the model stands by it, as it does for every library.
    provider.replies = [first, tool_call("PatchFunctionErrors", _patching("call-1", []))]
    model = ChatOpenAI(model="m", base_url=provider.url, api_key="none")
    existing = {"existing": {"Order": Order(**fault.before).model_dump()}} if fault.before else {}
    extractor = create_extractor(model, tools=[Order], tool_choice="Order")
    orders = extractor.invoke({"messages": [("user", fault.message)], **existing})["responses"]
    return orders[0].model_dump() if orders else None


def _patching(document: str, patches: list[Json]) -> Json:
    return {"json_doc_id": document, "planned_edits": "As below.", "patches": patches}


def _patches(answer: Answer) -> list[Json]:
    return [
        *([{"op": "replace", "path": "/prohibitions", "value": []}] if answer.lifts else []),
        *({"op": "add", "path": "/prohibitions/-", "value": each} for each in answer.prohibits),
        *({"op": "replace", "path": f"/{each.field}", "value": each.value} for each in answer.values),
    ]
