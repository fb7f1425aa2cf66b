"""One server for two tenants. The host checks their tokens; `identify` gives each its own instance and handoffs.

SHOP_TOKEN=... HOTEL_TOKEN=... python examples/embed_identify.py      # serves http://127.0.0.1:8000/mcp
"""

import hmac
import os

from mcp.server import MCPServer, ServerRequestContext
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from intent_runtime import Intent
from intent_runtime.transports import Caller, IntentTools

TOKENS = {"shop": os.environ["SHOP_TOKEN"], "hotel": os.environ["HOTEL_TOKEN"]}
INSTANCES_OF = {"shop": ["orders"], "hotel": ["bookings"]}


class FixedTokens:
    """Stands in for your own authentication."""

    async def verify_token(self, token: str) -> AccessToken | None:
        for tenant, expected in TOKENS.items():
            if expected and hmac.compare_digest(token.encode(), expected.encode()):
                return AccessToken(token=token, client_id=tenant, scopes=[])
        return None


def identify(context: ServerRequestContext) -> Caller:
    tenant = context.request.user.access_token.client_id
    return Caller(owner=tenant, instances=INSTANCES_OF[tenant])


auth = AuthSettings(issuer_url="https://auth.example.com", resource_server_url=None)
server = MCPServer("tenants", token_verifier=FixedTokens(), auth=auth)
instances = {
    "orders": Intent(schema={"type": "object", "properties": {"orderId": {"type": "string"}}}),
    "bookings": Intent(schema={"type": "object", "properties": {"nights": {"type": "integer"}}}),
}
IntentTools(instances, identify=identify).attach(server)

if __name__ == "__main__":
    server.run("streamable-http")
