"""One server for two tenants. The host checks tokens; `identify` gives each person the tenant's instance.

MEI_TOKEN=... BEN_TOKEN=... ANA_TOKEN=... python examples/embed_identify.py      # serves http://127.0.0.1:8000/mcp
"""

import hmac
import os

from mcp.server import MCPServer, ServerRequestContext
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from intent_runtime import Intent
from intent_runtime.transports import Caller, IntentTools

TENANT_OF = {"mei": "shop", "ben": "shop", "ana": "hotel"}
INSTANCES_OF = {"shop": ["orders"], "hotel": ["bookings"]}
TOKENS = {user: os.environ[f"{user.upper()}_TOKEN"] for user in TENANT_OF}


class FixedTokens:
    """Stands in for your own authentication. Everyone signs in through the same application."""

    async def verify_token(self, token: str) -> AccessToken | None:
        for user, expected in TOKENS.items():
            if expected and hmac.compare_digest(token.encode(), expected.encode()):
                return AccessToken(token=token, client_id="chat-app", subject=user, scopes=[])
        return None


def identify(context: ServerRequestContext) -> Caller | None:
    # The subject is the person. The client id names an application, and all its users would share one owner.
    user = context.request.user.access_token.subject
    return Caller(owner=user, instances=INSTANCES_OF[TENANT_OF[user]]) if user in TENANT_OF else None


auth = AuthSettings(issuer_url="https://auth.example.com", resource_server_url=None)
server = MCPServer("tenants", token_verifier=FixedTokens(), auth=auth)
instances = {
    "orders": Intent(schema={"type": "object", "properties": {"orderId": {"type": "string"}}}),
    "bookings": Intent(schema={"type": "object", "properties": {"nights": {"type": "integer"}}}),
}
IntentTools(instances, identify=identify).attach(server)

if __name__ == "__main__":
    server.run("streamable-http")
