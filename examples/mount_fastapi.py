"""Serves the intent tools at /mcp in a FastAPI application that has a lifespan of its own. PORT sets the port."""

import logging
import os
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI

from intent_runtime import Intent
from intent_runtime.transports import IntentTools, http_app
from intent_runtime.transports.operations import log_operations

orders = Intent(schema={"type": "object", "properties": {"orderId": {"type": "string"}}})
mcp = http_app(IntentTools({"orders": orders}), token=os.environ.get("INTENT_RUNTIME_TOKEN"))
log_operations({"orders": orders}, logging.getLogger("shop").info)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncGenerator[None]:
    async with orders, mcp.lifespan():
        yield


app = FastAPI(lifespan=lifespan)
app.add_route("/mcp", mcp)


@app.get("/health")
async def health() -> str:
    return "ok"


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    uvicorn.run(app, port=int(os.environ.get("PORT", "8000")))
