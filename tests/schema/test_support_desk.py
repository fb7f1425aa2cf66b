"""The support desk example as a real process, killed in the middle of a conversation."""

import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from helpers import goal, value
from provider import FakeProvider
from streamable.loopback import free_port, process

from intent_runtime.engine.contract.plain import json_text

DESK = Path(__file__).parents[2] / "examples" / "support_desk.py"
PATIENCE = 60


def model(request):
    task = request.task_input
    if task["message"].startswith("Refund"):
        rule = {"kind": "prohibition", "quote": "don't email me", "forbids": {"action": "email"}}
        refund = goal("Refund", action="refund", values=[value("order_id", "A100")], constraints=[rule])
        return json_text({"kind": "request", "goals": [refund]})
    if task["message"].startswith("19.99"):
        answer = {"id": task["state"]["goals"][0]["id"], "values": [value("amount", 19.99)]}
        track = goal("where is", action="track", values=[value("order_id", "A200")])
        return json_text({"kind": "mixed", "goals": [answer, track]})
    values = [value("order_id", "A100"), value("address", "ann@example.com")]
    return json_text({"kind": "request", "goals": [goal("Send the receipt", action="email", values=values)]})


@contextmanager
def desk(provider, home):
    port = free_port()
    environment = {"HOME": str(home), "PORT": str(port), "DESK_DATABASE": str(home / "desk.db")}
    environment |= {"INTENT_PROVIDER": "compatible", "INTENT_MODEL": "m", "INTENT_BASE_URL": provider.url}
    with (
        process([sys.executable, DESK], port, **environment),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False) as http,
    ):
        yield lambda name, text: http.post(f"/customers/{name}/messages", json={"text": text}).json()["reply"]


def test_the_desk_goes_on_after_a_restart_and_keeps_the_rule_of_a_finished_goal(tmp_path):
    receipt = "Send the receipt of A100 to ann@example.com"
    with FakeProvider([model]) as provider:
        with desk(provider, tmp_path) as say:
            assert say("ann", "Refund A100, and don't email me") == "How much should we refund?"
        with desk(provider, tmp_path) as say:
            done = "We have refunded 19.99 on A100. Order A200 is on its way. Is there anything else?"
            assert say("ann", "19.99, and where is A200?") == done
            held = 'We are holding "Send the receipt", since you said: don\'t email me. Is there anything else?'
            assert say("ann", receipt) == held
            assert say("bob", receipt).startswith("We have sent the receipt to ann@example.com.")


def test_the_desk_is_short():
    assert len(DESK.read_text(encoding="utf-8").splitlines()) < 80
