"""The tools as `tools/list` gives them."""

from collections.abc import Mapping

from mcp_types import Tool, ToolAnnotations

from ...engine.contract.serving import Mode
from ...engine.lifecycle.intent import Intent
from . import descriptions, schemas
from .descriptions import describe

# A recognition changes nothing outside the server's own bookkeeping, so a client need not ask the user each time.
_HARMLESS = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=False)
_ASKS_A_PROVIDER = _HARMLESS.model_copy(update={"open_world_hint": True})


def define_tools(mode: Mode, prefix: str, instances: Mapping[str, Intent]) -> list[Tool]:
    if mode == "executor":
        return [
            Tool(
                name=f"{prefix}intent_parse",
                title="Recognise intent",
                description=describe(descriptions.PARSE, prefix, instances),
                input_schema=schemas.request_input(instances, previous=False),
                output_schema=schemas.result_output(),
                annotations=_ASKS_A_PROVIDER,
            )
        ]
    return [
        Tool(
            name=f"{prefix}intent_prepare",
            title="Start recognising intent",
            description=describe(descriptions.PREPARE, prefix, instances),
            input_schema=schemas.request_input(instances, previous=True),
            output_schema=schemas.TASK_OUTPUT,
            annotations=_HARMLESS,
        ),
        Tool(
            name=f"{prefix}intent_accept",
            title="Check the reading and get the intent",
            description=describe(descriptions.ACCEPT, prefix),
            input_schema=schemas.ACCEPT_INPUT,
            output_schema=schemas.result_output(),
            annotations=_HARMLESS,
        ),
        Tool(
            name=f"{prefix}intent_cancel",
            title="Give up a recognition",
            description=describe(descriptions.CANCEL, prefix),
            input_schema=schemas.CANCEL_INPUT,
            output_schema=schemas.CANCEL_OUTPUT,
            annotations=_HARMLESS,
        ),
    ]
