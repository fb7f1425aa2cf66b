"""Two people who use one OAuth client reach nothing of each other's, in every way that the tools can be served."""

import json

import httpx
import pytest
from fastmcp import FastMCP
from fastmcp.server import auth as fastmcp_auth
from helpers import ORDER, STATEMENT, Clock
from mcp.server import MCPServer, Server
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp_peers import ERAS, client_of, listening
from starlette.middleware.authentication import AuthenticationMiddleware

from intent_runtime import Intent
from intent_runtime.adapters.stores import open_store
from intent_runtime.transports import IntentTools, http_app

pytestmark = pytest.mark.anyio

AUTH = AuthSettings(issuer_url="https://auth.example.com", resource_server_url=None)
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Verifier:
    """A token is the name of its user."""

    async def verify_token(self, token):
        return AccessToken(token=token, client_id="shared-app", scopes=[], subject=token)


class FastVerifier(fastmcp_auth.TokenVerifier):
    async def verify_token(self, token):
        return fastmcp_auth.AccessToken(token=token, client_id="shared-app", scopes=[], subject=token)


def mounted(tools):
    return AuthenticationMiddleware(http_app(tools), BearerAuthBackend(Verifier()))


def low_level(tools):
    tools.attach(server := Server("host"))
    return server.streamable_http_app(json_response=True, auth=AUTH, token_verifier=Verifier())


def mcp_server(tools):
    tools.attach(server := MCPServer("host", token_verifier=Verifier(), auth=AUTH))
    return server.streamable_http_app(json_response=True)


def fast_mcp(tools):
    tools.attach(server := FastMCP("host", auth=FastVerifier()))
    return server.http_app(json_response=True)


def signed_in(user):
    return {"authorization": f"Bearer {user}"}


async def request(url, user, method, session=None, verb="POST"):
    headers = signed_in(user) | {"accept": "application/json, text/event-stream"}
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": HELLO if method == "initialize" else {}}
    async with httpx.AsyncClient(trust_env=False, verify=False) as http:
        return await http.request(
            verb, url, json=message, headers=headers | ({"mcp-session-id": session} if session else {})
        )


async def session_of(url, user):
    return (await request(url, user, "initialize")).headers["mcp-session-id"]


async def state(tools, **arguments):
    return (await tools.client.call_tool("intent_state", {"format": "json", **arguments})).content[0].text


@pytest.mark.parametrize("era", ERAS)
@pytest.mark.parametrize("serve", [mounted, low_level, mcp_server, fast_mcp])
async def test_sessions_tickets_and_names_are_their_users_alone(serve, era):
    async with listening(serve(IntentTools({"orders": Intent(schema=ORDER)}, store=open_store("memory")))) as url:
        async with client_of(url, era, signed_in("mei")) as mei:
            done, waiting = await mei.recognise(), await mei.prepare("谢谢")
            await mei.recognise(conversation="refund")
        async with client_of(url, era, signed_in("eve")) as eve:
            assert await eve.cannot_reach(done)
            assert await eve.cannot_reach(waiting)
            assert json.loads(await state(eve)) == {"conversations": []}
            assert "000123" not in await state(eve, conversation="refund")
            task = await eve.prepare("谢谢", conversation="refund")
            assert (await eve.accept(task, STATEMENT))["effective"]["intents"] == []
        async with client_of(url, era, signed_in("mei")) as mei:
            assert "error" not in await mei.accept(waiting, STATEMENT)
            assert "000123" in await state(mei, conversation="refund")

        session = await session_of(url, "mei")
        for verb in ("POST", "GET", "DELETE"):
            assert (await request(url, "eve", "ping", session, verb)).status_code == 404
        assert (await request(url, "mei", "ping", session)).status_code == 200


async def test_another_users_request_does_not_renew_a_session():
    clock, steps = Clock(), []
    async with listening(mounted(IntentTools({"main": Intent()}, clock=clock, on_transition=steps.append))) as url:
        session = await session_of(url, "mei")
        clock.now += 1799
        before = list(steps)
        assert (await request(url, "eve", "ping", session)).status_code == 404
        assert steps == before
        clock.now += 1
        assert (await request(url, "mei", "ping", session)).status_code == 404
