import httpx
import pytest
from helpers import error_of
from loopback import Site, connect, hello, look_up_order, running

from intent_runtime.transports import http_app
from intent_runtime.transports.http.app import HttpApp
from intent_runtime.transports.http.settings import HttpSettings

pytestmark = pytest.mark.anyio

PUBLIC = "https://mcp.example.com"


def served(**settings):
    """The app that the command builds from these settings, though on 127.0.0.1 whatever they say."""
    checked = HttpSettings(**settings)
    return running(HttpApp(Site().tools, checked))


async def statuses(http, rows):
    """The status for each (Host, Origin), in which PORT stands for the listening port."""
    found = {}
    for row in rows:
        texts = [text and text.replace("PORT", str(http.base_url.port)) for text in row]
        headers = {name: text for name, text in zip(("host", "origin"), texts, strict=True) if text is not None}
        found[row] = (await http.post("/mcp", json=hello(), headers=headers)).status_code
    return found


async def test_by_default_only_loopback_names_with_the_port_pass():
    expected = {
        ("127.0.0.1:PORT", None): 200,
        ("LocalHost:PORT", "http://localhost:PORT"): 200,
        ("[::1]:PORT", "http://[::1]:PORT"): 200,
        ("localhost", None): 403,
        ("localhost:1", None): 403,
        ("", None): 403,
        ("other.example:PORT", None): 403,
        ("other.example:PORT", "http://other.example:PORT"): 403,
        ("localhost.other.example:PORT", None): 403,
        ("localhost:PORT", "http://other.example"): 403,
        ("localhost:PORT", "http://localhost:1"): 403,
        ("localhost:PORT", "https://localhost:PORT"): 403,
        ("localhost:PORT", "http://127.0.0.1:PORT"): 403,
        ("localhost:PORT", "null"): 403,
        ("localhost:PORT", ""): 403,
    }
    async with served() as http:
        assert await statuses(http, expected) == expected


async def test_on_every_address_the_public_origin_passes_and_no_other_name():
    expected = {
        ("mcp.example.com", None): 200,
        ("mcp.example.com:443", PUBLIC): 200,
        ("localhost:PORT", None): 200,
        ("mcp.example.com", "http://mcp.example.com"): 403,
        ("mcp.example.com:PORT", None): 403,
        ("192.0.2.7:PORT", None): 403,
        ("localhost:PORT", PUBLIC): 403,
    }
    async with served(host="0.0.0.0", public_origin=PUBLIC) as http:
        assert await statuses(http, expected) == expected


async def test_the_bind_address_passes():
    expected = {("192.0.2.7:PORT", "http://192.0.2.7:PORT"): 200, ("192.0.2.8:PORT", None): 403}
    async with served(host="192.0.2.7") as http:
        assert await statuses(http, expected) == expected


async def test_the_guard_comes_first_and_forwarded_headers_do_not_widen_it():
    wrong = {"host": "other.example", "x-forwarded-host": "mcp.example.com", "x-forwarded-proto": "https"}
    async with served(public_origin=PUBLIC, token="s3cret") as http:
        for method, path in (("POST", "/mcp"), ("GET", "/mcp/"), ("OPTIONS", "/mcp"), ("DELETE", "/")):
            response = await http.request(method, path, headers=wrong, content=b" " * (5 << 20))
            assert response.status_code == 403
            assert "other.example" not in response.text
        own = f"http://127.0.0.1:{http.base_url.port}"
        assert (await http.get("/mcp", headers=[("origin", own), ("origin", "null")])).status_code == 403


async def test_other_paths_get_404_and_no_redirect():
    async with served(path="/a/b") as http:
        for path in ("/", "/mcp", "/a/b/", "/a/b/c"):
            response = await http.post(path, json=hello())
            assert response.status_code == 404
            assert "/a/b" in response.json()["error"]["message"]
        assert (await http.post("/a/b?x=1", json=hello())).status_code == 200


async def test_with_a_token_every_request_needs_it():
    site = Site()
    async with site.running(token="s3cret\r\n") as http:
        for wrong in (b"", b"s3cret", b"Bearer", b"Bearer s3cre", b"Basic s3cret", "Bearer 密码".encode()):
            response = await http.post("/mcp", json=hello(), headers={"authorization": wrong})
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
        assert site.sessions.count == 0
        http.headers["authorization"] = "bearer s3cret"
        peer = await connect(http)
        await look_up_order(peer.call)
        del http.headers["authorization"]
        for method in ("POST", "GET", "DELETE"):
            assert (await http.request(method, "/mcp", headers=peer.headers)).status_code == 401


async def test_an_app_whose_lifespan_does_not_run_says_so_and_one_can_run_twice():
    app = http_app(Site().tools)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
        for _ in range(2):
            assert "lifespan" in (await http.post("/mcp", json=hello())).json()["error"]["message"]
            async with app.lifespan():
                await look_up_order((await connect(http)).call)


@pytest.mark.parametrize(
    ("given", "spelt"),
    [
        ("HTTPS://MCP.Example.com:443/", PUBLIC),
        ("http://[2001:DB8:0::1]:8080", "http://[2001:db8::1]:8080"),
        ("https://例子.测试", "https://xn--fsqu00a.xn--0zwm56d"),
        ("http://my_service:3001", "http://my_service:3001"),
    ],
)
def test_a_public_origin_is_spelt_as_a_browser_does(given, spelt):
    assert str(HttpSettings(public_origin=given).public) == spelt


BAD_ORIGINS = ["", "a.example", "ftp://a", "https://", "https://a/mcp", "https://a?", "https://a#", "https://*.a"]
BAD_SETTINGS = {
    "--port": [{"port": 0}, {"port": 65536}],
    "--path": [{"path": each} for each in ("", "mcp", "/mcp?x=1", "/mcp#x", "/a b", "/a%20b", "/a/../b")],
    "--host": [{"host": each} for each in ("", "http://localhost", "localhost:80", "a b")],
    "needs --public-origin": [{"host": each} for each in ("0.0.0.0", "::", "[::]", "0:0::0")],
    "--public-origin": [
        {"public_origin": each} for each in (*BAD_ORIGINS, "https://u:s3cret@a", "https://a:0", "https://a:x")
    ],
    "INTENT_RUNTIME_TOKEN": [{"token": each} for each in ("", " ", "s3cret two", "s3cret密码")],
}


@pytest.mark.parametrize("cause", BAD_SETTINGS)
def test_bad_settings_are_refused_by_name(cause):
    for settings in BAD_SETTINGS[cause]:
        error = error_of(HttpSettings, **settings)
        assert error.code == "CONFIG_INVALID"
        assert cause in error.message
        assert "s3cret" not in error.message


def test_the_token_is_not_shown():
    assert "s3cret" not in repr(HttpSettings(token="s3cret"))
