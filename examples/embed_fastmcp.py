"""The intent tools in a fastmcp server (`pip install fastmcp`). Running this file serves stdio."""

from fastmcp import FastMCP
from pydantic import BaseModel, Field

from intent_runtime import Intent
from intent_runtime.transports import IntentTools


class Order(BaseModel):
    order_id: str = Field(alias="orderId")


server = FastMCP("shop")


@server.tool
def order_status(order_id: str) -> str:
    """Say where an order is."""
    return f"Order {order_id} has shipped."


IntentTools({"orders": Intent(schema=Order)}).attach(server)

if __name__ == "__main__":
    server.run(show_banner=False)
