"""The tools as `tools/list` gives them."""

from collections.abc import Mapping

from mcp_types import Tool, ToolAnnotations

from ...engine.contract.serving import Mode
from ...engine.lifecycle.intent import Intent
from . import descriptions, schemas
from .descriptions import describe_instances
from .schemas import Schema


def define_tools(mode: Mode, prefix: str, instances: Mapping[str, Intent]) -> list[Tool]:
    # A recognition changes nothing outside the server's own bookkeeping, so a client need not ask the user each time.
    hints = ToolAnnotations(read_only_hint=True, destructive_hint=False, open_world_hint=mode == "executor")

    def tool(name: str, title: str, text: str, takes: Schema, gives: Schema) -> Tool:
        return Tool(
            name=prefix + name,
            title=title,
            description=text,
            input_schema=takes,
            output_schema=gives,
            annotations=hints,
        )

    request, result = schemas.request_input(instances, previous=mode == "host"), schemas.result_output()
    listing = describe_instances(instances)
    if mode == "executor":
        return [tool("intent_parse", "Recognise intent", descriptions.PARSE + listing, request, result)]
    prepare, accept, cancel = (
        text.format(prefix=prefix) for text in (descriptions.PREPARE, descriptions.ACCEPT, descriptions.CANCEL)
    )
    return [
        tool("intent_prepare", "Start recognising intent", prepare + listing, request, schemas.TASK_OUTPUT),
        tool("intent_accept", "Check the reading and get the intent", accept, schemas.ACCEPT_INPUT, result),
        tool("intent_cancel", "Give up a recognition", cancel, schemas.CANCEL_INPUT, schemas.CANCEL_OUTPUT),
    ]
