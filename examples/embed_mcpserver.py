"""The intent tools beside a tool of your own, in the SDK's `MCPServer`. Running this file serves stdio."""

from mcp.server import MCPServer

from intent_runtime import Intent
from intent_runtime.transports import IntentTools

server = MCPServer("shop")


@server.tool()
def order_status(order_id: str) -> str:
    """Look up an order."""
    return f"Order {order_id} has shipped."


orders = Intent(schema={"type": "object", "properties": {"orderId": {"type": "string"}}})
IntentTools({"orders": orders}).attach(server)

if __name__ == "__main__":
    server.run()
