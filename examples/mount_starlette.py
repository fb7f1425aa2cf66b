"""Serves the intent tools at /mcp, beside a Starlette application's own routes. PORT sets the port."""

import os

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from intent_runtime import Intent
from intent_runtime.transports import IntentTools, http_app


async def health(request: Request) -> PlainTextResponse:
    return PlainTextResponse("ok")


orders = Intent(schema={"type": "object", "properties": {"orderId": {"type": "string"}}})
mcp = http_app(IntentTools({"orders": orders}), token=os.environ.get("INTENT_RUNTIME_TOKEN"))

# A Route, since a Mount would redirect /mcp to /mcp/.
app = Starlette(routes=[Route("/health", health), Route("/mcp", mcp)], lifespan=mcp.lifespan)

if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ.get("PORT", "8000")))
