"""A support desk. POST /customers/NAME/messages with {"text": "..."} answers with what was done and what to ask.

INTENT_PROVIDER, INTENT_MODEL and INTENT_API_KEY name the model, DESK_DATABASE the file, and PORT the port.
A real desk takes the customer from its own login, not from the address.
"""

import os
from decimal import Decimal
from typing import Annotated

import uvicorn
from fastapi import Body, FastAPI, HTTPException
from pydantic import BaseModel, EmailStr, Field

from intent_runtime import Conversation, Intent, IntentError
from intent_runtime.adapters import ApiExecutor
from intent_runtime.adapters.stores import SqliteStore

OrderId = Annotated[str, Field(pattern="^A[0-9]+$", title="order number")]


class Refund(BaseModel):
    """Pay back some or all of an order."""

    order_id: OrderId
    amount: Decimal = Field(gt=0, decimal_places=2, json_schema_extra={"x-question": "How much should we refund?"})


class EmailReceipt(BaseModel):
    """Email the receipt of an order."""

    order_id: OrderId
    address: EmailStr


def track(order_id: OrderId) -> str:
    """Say where an order is."""
    return f"Order {order_id} is on its way."


intent = Intent(
    actions={"refund": Refund, "email": EmailReceipt, "track": track}, executor=ApiExecutor.from_environment(os.environ)
)
store = SqliteStore(os.environ.get("DESK_DATABASE", "desk.db"))
app = FastAPI()


def carry_out(request: Refund | EmailReceipt | dict[str, str] | None) -> str:
    """A real desk also passes the goal's id as an idempotency key, so that a crash cannot repeat a refund."""
    if isinstance(request, Refund):
        return f"We have refunded {request.amount} on {request.order_id}."
    if isinstance(request, EmailReceipt):
        return f"We have sent the receipt to {request.address}."
    return track(**request) if request else "A colleague will answer that."


@app.post("/customers/{name}/messages")
async def receive(name: str, text: Annotated[str, Body(embed=True)]) -> dict[str, str]:
    try:
        chat = Conversation.open(intent, store, name)
        result = await chat.send(text)
    except IntentError as error:
        raise HTTPException(400 if error.fault == "caller" else 503, error.message) from None
    lines: list[str] = []
    for goal in result.ready():
        verdict = result.verdict(goal.action, goal.inputs)
        if verdict.kind == "asked":
            lines.append(carry_out(intent.typed(goal)))
            chat.complete(goal.id)
        elif verdict.rule:
            lines.append(f'We are holding "{goal.goal}", since you said: {verdict.rule.text}.')
    reply = " ".join([*lines, result.next_question or "Is there anything else?"])
    chat.reply(reply)
    return {"reply": reply}


if __name__ == "__main__":
    uvicorn.run(app, port=int(os.environ.get("PORT", "8000")))
