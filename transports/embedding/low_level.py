"""The SDK's low-level `Server`. Its two tool handlers are wrapped, and keep whatever is not ours."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, cast

from mcp import MCPError
from mcp.server.context import HandlerResult
from mcp.server.lowlevel import Server
from mcp.server.lowlevel.server import HandlerEntry
from mcp_types import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    CallToolRequestParams,
    ErrorData,
    ListToolsResult,
    PaginatedRequestParams,
)

from ...engine.contract.errors import IntentError
from .endpoint import Context, Endpoint, at_once, refuse_clash


def attach_to_low_level(endpoint: Endpoint, server: Server[Any]) -> None:
    lister, caller = server.get_request_handler("tools/list"), server.get_request_handler("tools/call")
    refuse_clash(endpoint, _known_names(lister))
    if look_up := server.get_tool_input_schema:

        def input_schema(name: str) -> Mapping[str, Any] | None:
            """None says that there is no header to validate, and our arguments never travel in one."""
            return None if name in endpoint.names else look_up(name)

        server.get_tool_input_schema = input_schema

    async def call_tool(context: Context, params: CallToolRequestParams) -> HandlerResult:
        if params.name in endpoint.names:
            return await endpoint.call_tool(context, params.name, params.arguments)
        if caller is None:
            raise MCPError(INVALID_PARAMS, f"Unknown tool: {params.name[:128]!r}")
        return await caller.handler(context, params)

    list_type = cast(type[PaginatedRequestParams], lister.params_type) if lister else PaginatedRequestParams
    call_type = cast(type[CallToolRequestParams], caller.params_type) if caller else CallToolRequestParams
    server.add_request_handler("tools/list", list_type, _Lister(endpoint, lister))
    server.add_request_handler("tools/call", call_type, call_tool)


@dataclass(frozen=True)
class _Lister:
    endpoint: Endpoint
    inner: HandlerEntry[Any] | None

    async def __call__(self, context: Context, params: PaginatedRequestParams) -> HandlerResult:
        page = await _page(self.inner, context, params)
        try:
            refuse_clash(self.endpoint, (tool.name for tool in page.tools))
        except IntentError as error:
            raise MCPError(INTERNAL_ERROR, error.message) from None
        if params.cursor:
            return page
        private = {"cache_scope": "private"} if self.endpoint.personal else {}
        return page.model_copy(update={"tools": [*page.tools, *await self.endpoint.list_tools(context)], **private})


async def _page(entry: HandlerEntry[Any] | None, context: Any, params: PaginatedRequestParams) -> ListToolsResult:
    page = await entry.handler(context, params) if entry else ListToolsResult(tools=[])
    if isinstance(page, ErrorData):
        raise MCPError.from_error_data(page)
    return ListToolsResult.model_validate(page)


def _known_names(entry: HandlerEntry[Any] | None) -> Iterator[str]:
    """The names that can be learnt with no request. A list that depends on one is checked whenever it is made."""
    while entry and isinstance(entry.handler, _Lister):
        yield from entry.handler.endpoint.names
        entry = entry.handler.inner
    if page := at_once(lambda: _page(entry, None, PaginatedRequestParams())):
        yield from (tool.name for tool in page.tools)
