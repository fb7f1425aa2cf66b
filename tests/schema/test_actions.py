"""Actions from classes, functions, MCP tools and OpenAPI components, each from a message to a typed request."""

import dataclasses
import datetime
import enum
import functools
import json
import logging
from decimal import Decimal
from typing import Annotated, Literal

import pydantic
import pytest
from fastapi import FastAPI
from helpers import error_of, goal, turn, value
from mcp import Client
from mcp.server import MCPServer
from pydantic import (
    UUID4,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    EmailStr,
    Field,
    Secret,
    SecretStr,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

from intent_runtime import Intent, IntentResult


def asked(intent, action, **values):
    """One turn that asks for an action. The message holds each value as JSON."""
    quotes = {field: each if isinstance(each, str) else json.dumps(each) for field, each in values.items()}
    entries = [value(field, values[field], quote) for field, quote in quotes.items()]
    candidate = {"kind": "request", "goals": [goal("Do it", action=action, values=entries)]}
    return turn(f"Do it: {' ; '.join(quotes.values())}", candidate, intent=intent)


def amended(intent, before, **values):
    entry = {"id": before.effective.intents[0].id, "values": [value(*each) for each in values.items()]}
    message = f"Make it {' ; '.join(map(str, values.values()))}"
    return turn(message, {"kind": "amendment", "goals": [entry]}, before, intent)


def typed(action, /, **values):
    intent = Intent(actions={"act": action})
    result = asked(intent, "act", **values)
    assert result.ready(), result.issues
    return intent.typed(result.ready()[0])


def drafts(result):
    return {each.field: each.explanation for each in result.effective.intents[0].drafts}


class Refund(BaseModel):
    """Pay back some of an order."""

    order_id: str = Field(alias="orderId")
    amount: Decimal = Field(gt=0, decimal_places=2)

    @field_validator("order_id")
    @classmethod
    def _known(cls, order_id):
        if not order_id.startswith("A"):
            raise ValueError("Order numbers start with A")
        return order_id


class Stay(BaseModel):
    first: int
    last: int
    guest: str

    @model_validator(mode="after")
    def _in_order(self):
        if self.last < self.first:
            raise ValueError("The stay ends before it starts")
        return self


def test_a_class_gives_its_meaning_its_fields_and_an_instance():
    intent = Intent(actions={"refund": Refund})
    assert intent.prepare("x").task.input["actions"]["refund"]["description"] == "Pay back some of an order."
    (ready,) = asked(intent, "refund", orderId="A100", amount=19.99).ready()
    assert ready.inputs == {"orderId": "A100", "amount": 19.99}
    assert intent.typed(ready) == Refund(orderId="A100", amount=Decimal("19.99"))


def test_a_goal_with_no_action_is_none_and_one_that_is_not_ready_is_an_error():
    intent = Intent(actions={"refund": Refund})
    assert intent.typed(asked(intent, None).ready()[0]) is None
    error = error_of(intent.typed, asked(intent, "refund", orderId="A1").effective.intents[0])
    assert (error.code, "Refund refuses amount" in error.message) == ("INPUT_INVALID", True)


def test_a_narrow_selection_leaves_no_ready_goal_that_cannot_be_built():
    candidate = {"kind": "request", "goals": [goal("Refund", action="refund", values=[value("orderId", "A1")])]}
    result = turn("Refund A1", candidate, intent=Intent(actions={"refund": Refund}), fields=["orderId"])
    assert (result.ready(), result.next_question.field) == ([], "amount")


def test_a_field_validator_runs_when_its_value_arrives():
    result = asked(Intent(actions={"refund": Refund}), "refund", orderId="B100")
    assert "Order numbers start with A" in drafts(result)["orderId"]


@pytest.mark.parametrize("setting", [{"actions": {"stay": Stay}}, {"schema": Stay}])
def test_a_model_validator_runs_once_the_goal_is_otherwise_complete(setting):
    intent = Intent(**setting)
    entries = [value("first", 5), value("last", 3)]
    candidate = {"kind": "request", "goals": [goal("Stay", action="stay", values=entries)]}
    first = turn("Stay 5 to 3", candidate, intent=intent, fields="all")
    assert drafts(first) == {}
    entry = {"id": first.effective.intents[0].id, "values": [value("guest", "Ann")]}
    second = turn("For Ann", {"kind": "answer", "goals": [entry]}, first, intent, fields="all")
    assert second.ready() == []
    assert "The stay ends before it starts" in "".join(drafts(second).values())
    entry["values"] = [value("last", 8)]
    third = turn("Until 8", {"kind": "answer", "goals": [entry]}, second, intent, fields="all")
    assert intent.typed(third.ready()[0]) == Stay(first=5, last=8, guest="Ann")


def test_a_validator_that_reads_earlier_fields_waits_for_them():
    class Span(BaseModel):
        low: int
        high: int
        name: str

        @field_validator("high")
        @classmethod
        def _above(cls, high, info):
            if high <= info.data["low"]:
                raise ValueError("It must be above the low end")
            return high

    intent = Intent(actions={"span": Span})
    alone = asked(intent, "span", high=3)
    assert alone.effective.intents[0].inputs == {"high": 3}
    assert "It must be above the low end" in drafts(amended(intent, alone, low=5))["high"]
    assert drafts(amended(intent, alone, low=1)) == {}


def test_any_other_exception_names_the_class_and_not_the_value():
    class Lookup(BaseModel):
        code: str

        @field_validator("code")
        @classmethod
        def _look_up(cls, code):
            return {}[code]

    error = error_of(asked, Intent(actions={"look": Lookup}), "look", code="XK42")
    assert (error.code, error.fault) == ("SCHEMA_INVALID", "setup")
    assert error.message.startswith("Lookup raised KeyError in ")
    assert "XK42" not in error.message


def test_the_class_overrules_its_own_json_schema():
    class Tidy(BaseModel, str_strip_whitespace=True):
        code: Annotated[str, Field(pattern="^[A-Z]+$"), BeforeValidator(str.upper)]
        digits: str = Field(pattern=r"^\d+$")
        mail: EmailStr

    class Prepared(BaseModel):
        code: str = Field(pattern="^[A-Z]+$")

        @model_validator(mode="before")
        @classmethod
        def _upper(cls, data):
            return {"code": data["code"].upper()}

    assert typed(Tidy, code="abc", digits="१२", mail="用户@example.com").code == "ABC"
    assert typed(Prepared, code="abc").code == "ABC"


def test_types_are_not_coerced_and_extra_schema_rules_still_hold():
    class Order(BaseModel):
        count: int = 1
        size: int = Field(default=1, json_schema_extra={"maximum": 9, "widget": "slider"})

    assert drafts(asked(Intent(actions={"act": Order}), "act", count="3", size=12)).keys() == {"count", "size"}


def test_aliases_of_every_kind_and_a_strict_class():
    class Odd(BaseModel, strict=True, extra="forbid"):
        a: int = Field(validation_alias=AliasChoices("first", "premier"))
        b: int = Field(validation_alias=AliasPath("deep", 0))
        day: datetime.date = Field(gt=datetime.date(2030, 1, 1))

    odd = typed(Odd, first=1, b=2, day="2031-03-04")
    assert (odd.a, odd.b, odd.day) == (1, 2, datetime.date(2031, 3, 4))
    assert "2030-01-01" in drafts(asked(Intent(actions={"act": Odd}), "act", day="2029-03-04"))["day"]


class Card(BaseModel):
    kind: Literal["card"]
    last4: str


class Cash(BaseModel):
    kind: Literal["cash"]


class Tree(BaseModel):
    name: str
    left: "Tree | None" = None
    right: "Tree | None" = None
    pay: Annotated[Card | Cash, Field(discriminator="kind")] | None = None


def test_recursion_goes_as_deep_as_max_depth():
    branch = functools.reduce(lambda inner, _: {"name": "n", "left": inner}, range(50), {"name": "leaf"})
    for action in (Tree, Tree.model_json_schema()):
        assert "leaf" in repr(typed(action, name="root", left=branch, pay={"kind": "cash"}))
        result = asked(Intent(actions={"act": action}), "act", left={"name": "n", "right": {"name": 7}})
        assert [each.path for each in result.field_results if each.status == "invalid"] == ["/left/right/name"]


def test_a_tagged_union_recurs_as_deep_as_any_schema():
    def branch(op):
        return {"properties": {"args": {"items": {"$ref": "#/$defs/n"}}, "op": {"const": op}}, "required": ["op"]}

    schema = {
        "properties": {"v": {"$ref": "#/$defs/n"}},
        "$defs": {"n": {"oneOf": [*map(branch, ("and", "or", "not"))]}},
    }
    intent = Intent(actions={"act": schema})
    for leaf, status in (("and", "present"), ("xor", "invalid")):
        deep = functools.reduce(lambda inner, _: {"args": [inner], "op": "not"}, range(25), {"op": leaf})
        assert asked(intent, "act", v=deep).field_results[0].status == status


def test_a_class_is_given_only_what_it_would_read():
    class Swapped(BaseModel):
        a: int = Field(alias="b")
        b: float = Field(default=float("inf"), alias="a")

    @dataclasses.dataclass
    class Computed:
        count: int
        total: int = dataclasses.field(init=False, default=0)

    assert typed(Swapped, b=1).b == float("inf")
    assert Intent(actions=[Computed]).recognizer.compiled.fields == ("count",)


def test_branches_that_each_recur_cannot_take_for_ever():
    twice = {"anyOf": [{"properties": {"a": {"$ref": "#/$defs/n"}, "z": {"const": n}}} for n in (1, 2)]}
    schema = {"properties": {"v": {"$ref": "#/$defs/n"}}, "$defs": {"n": twice}}
    deep = functools.reduce(lambda inner, _: {"a": inner, "z": 2}, range(50), {})
    result = asked(Intent(actions={"act": schema}), "act", v=deep)
    assert [each.code for each in result.issues] == ["FIELD_VALIDATION_UNDETERMINED"]


def test_dataclasses_typed_dicts_and_root_models():
    @dataclasses.dataclass
    class Plain:
        count: int

    @pydantic.dataclasses.dataclass
    class Checked:
        count: int = Field(alias="n")

    class Keys(TypedDict):
        count: int

    class Wrapped(pydantic.RootModel[Stay]):
        pass

    assert (typed(Plain, count=2), typed(Checked, n=2).count, typed(Keys, count=2)) == (Plain(2), 2, {"count": 2})
    assert typed(Wrapped, first=1, last=2, guest="Ann").root.last == 2
    assert error_of(Intent, actions={"act": int}).code == "SCHEMA_INVALID"


def test_a_function_gives_its_arguments_and_is_never_called():
    def track(database, order_id: "Decimal", schema: Annotated[int, Field(ge=1)] = 1, *, _fast: bool = False, **rest):
        """Say where an order is."""
        raise AssertionError

    intent = Intent(actions={"track": functools.partial(track, database=object())})
    compiled = intent.recognizer.compiled
    assert (compiled.fields, compiled.actions["track"].description) == (
        ("order_id", "schema", "_fast"),
        "Say where an order is.",
    )
    arguments = intent.typed(asked(intent, "track", order_id=7).ready()[0])
    assert arguments == {"order_id": Decimal(7), "schema": 1, "_fast": False}
    assert "schema" in drafts(asked(intent, "track", schema=0))


def test_a_change_of_action_keeps_the_values_that_the_new_one_has():
    exchange = {"properties": {"orderId": {"type": "string"}, "size": {"type": "string"}}}
    intent = Intent(actions={"refund": Refund, "exchange": exchange})
    first = asked(intent, "refund", orderId="A1", amount=5)
    entry = {"id": first.effective.intents[0].id, "quote": "exchange it", "action": "exchange"}
    second = turn("No, exchange it", {"kind": "amendment", "goals": [entry]}, first, intent)
    assert intent.typed(second.ready()[0]) == {"orderId": "A1"}


def test_a_fact_passes_if_any_action_takes_it():
    intent = Intent(actions={"refund": Refund, "count": {"properties": {"orderId": {"type": "integer"}}}})
    said = {"A1": "A1", "7": 7, "B2": "B2"}
    facts = [
        turn(text, {"kind": "statement", "facts": [value("orderId", each)]}, intent=intent)
        for text, each in said.items()
    ]
    assert [each.turn.facts for each in facts] == [{"orderId": "A1"}, {"orderId": 7}, {}]


class Login(BaseModel):
    password: SecretStr
    pin: Secret[int] | None = None

    @field_validator("password")
    @classmethod
    def _long(cls, password):
        if len(password) < 8:
            raise ValueError(f"{password.get_secret_value()} is too short")
        return password


@pytest.mark.parametrize("password", ["hunter2", "hunter2-and-more"])
def test_a_secret_stays_out_of_questions_logs_and_repr(password, caplog):
    caplog.set_level(logging.DEBUG)
    intent = Intent(actions={"login": Login})
    result = asked(intent, "login", password=password, pin=918273)
    worded = [str(result.next_question), *(each.message for each in result.issues)]
    requests = [intent.typed(each) for each in result.ready()]
    shown = f"{worded} {result!r} {result} {result.effective.intents[0]!r} {requests} {caplog.text}"
    assert "hunter2" not in shown
    assert "918273" not in shown
    assert [each.password.get_secret_value() for each in requests] == [password] * (len(password) > 8)
    assert IntentResult.model_validate_json(result.to_json()) == result
    assert password in result.to_json()


def test_a_secret_that_its_quote_does_not_support_is_not_read_back():
    intent = Intent(actions={"login": {"properties": {"token": {"type": "string", "x-secret": True}}}})
    candidate = {"kind": "request", "goals": [goal("Log in", action="login", values=[value("token", "zq77x", "zq77")])]}
    result = turn("Log in with zq77", candidate, intent=intent)
    assert result.next_question.field == "token"
    assert "zq77" not in json.dumps(result.to_dict()["agenda"]) + repr(result)


class Speed(enum.StrEnum):
    EXPRESS = "express"


class Address(BaseModel):
    city: str
    postcode: Annotated[int, BeforeValidator(int), Field(ge=1000)] | None = None


class Shipment(BaseModel):
    """Send a parcel."""

    to: Address
    speed: Speed = Speed.EXPRESS
    value: Decimal | None = None
    token: UUID4 | None = None
    key: SecretStr | None = None
    parts: list[Tree] = []


@pytest.mark.anyio
async def test_the_tools_of_a_real_mcp_server_load_as_they_are():
    server = MCPServer("shop")

    @server.tool()
    def ship(parcel: Shipment, copies: Annotated[int, Field(gt=0)] = 1) -> str:
        """Send a parcel."""

    @server.tool()
    def ping() -> str:
        """See whether the shop is open."""

    async with Client(server) as client:
        tools = (await client.list_tools()).tools
    wire = [each.model_dump(by_alias=True, exclude_none=True) for each in tools]
    for actions in (tools, wire, {each["name"]: each["inputSchema"] for each in wire}):
        intent = Intent(actions=actions)
        parcel = {"to": {"city": "Oslo"}}
        assert intent.typed(asked(intent, "ship", parcel=parcel).ready()[0]) == {"parcel": parcel}
        assert asked(intent, "ship", parcel=parcel, copies=0).ready() == []
        assert intent.typed(asked(intent, "ping").ready()[0]) == {}
    assert Intent(actions=tools).recognizer.compiled.actions["ping"].description == "See whether the shop is open."


def test_the_components_of_a_fastapi_application_load_as_they_are():
    app = FastAPI()

    @app.post("/shipments")
    def ship(parcel: Shipment, order: Literal["asc", "desc"] = "asc") -> Refund: ...

    document = app.openapi()
    fragment = {"$ref": "#/components/schemas/Shipment", "components": document["components"]}
    for actions in (document["components"]["schemas"], {"Shipment": fragment}):
        intent = Intent(actions=actions)
        compiled = intent.recognizer.compiled
        assert ("Speed" in compiled.actions, compiled.actions["Shipment"].secret) == (False, {"key"})
        assert asked(intent, "Shipment", to={"city": "Oslo"}, speed="express").ready()
        wrong = asked(intent, "Shipment", to={"city": "Oslo", "postcode": 12}, speed="slow", token="A1")
        assert drafts(wrong).keys() == {"to", "speed", "token"}
        assert Intent(**compiled.settings()).recognizer.compiled.fields == compiled.fields


@pytest.mark.parametrize(
    ("settings", "code", "path"),
    [
        ({"actions": {"a": Refund}, "schema": Refund}, "CONFIG_INVALID", "/actions"),
        ({"actions": {}}, "CONFIG_INVALID", "/actions"),
        ({"actions": "refund"}, "CONFIG_INVALID", "/actions"),
        ({"actions": {" ": Refund}}, "CONFIG_INVALID", "/actions/0"),
        ({"actions": [Refund, Refund]}, "CONFIG_INVALID", "/actions/Refund"),
        ({"actions": {"a": 3}}, "SCHEMA_INVALID", "/actions/a"),
        ({"actions": {"a": {"type": "string"}}}, "SCHEMA_INVALID", "/actions/a"),
        (
            {"actions": [Refund], "semantics": {"actions": [{"name": "b", "meaning": "c"}]}},
            "CONFIG_INVALID",
            "/semantics/actions/0/name",
        ),
    ],
)
def test_a_bad_setting_is_refused_with_its_place(settings, code, path):
    error = error_of(Intent, **settings)
    assert (error.code, error.details.path) == (code, path)


def test_a_secret_stays_hidden_when_it_is_replaced_named_by_a_rule_or_left_in_an_origin():
    intent = Intent(actions={"login": {"properties": {"pin": {"type": "string", "x-secret": True}}}})
    rules = [{"kind": "prohibition", "quote": "never print Kx91"}]
    login = goal("Log in", action="login", values=[value("pin", "Kx91")], constraints=rules)
    first = turn("Log in with Kx91, never print Kx91", {"kind": "request", "goals": [login]}, intent=intent)
    [held] = first.effective.intents
    lifting = {"kind": "amendment", "decisions": [{"op": "withdraw", "id": held.constraints[0].id, "quote": "hmm"}]}
    replacing = {"kind": "amendment", "goals": [{"id": held.id, "values": [value("pin", "Zz77")]}]}
    shown = [
        turn("hmm", lifting, first, intent).next_question,
        repr(turn("Use Zz77", replacing, first, intent)),
        repr(turn("ok", {"kind": "statement"}, first, intent, done=[held.id])),
    ]
    assert all("never print **" in each and "Kx91" not in each for each in shown)


@pytest.mark.parametrize("note", [pydantic.PlainValidator(SecretStr), pydantic.WithJsonSchema({"type": "string"})])
def test_a_secret_is_known_under_an_annotation_that_replaces_its_schema(note):
    intent = Intent(actions={"login": pydantic.create_model("Login", pin=(Annotated[SecretStr, note], ...))})
    login = goal("Log in", action="login", values=[value("pin", "Kx91", "as usual")])
    assert "Kx91" not in turn("Log in as usual", {"kind": "request", "goals": [login]}, intent=intent).next_question


def test_a_class_with_no_fields_may_refuse():
    class Call(BaseModel):
        @model_validator(mode="after")
        def closed(self):
            raise ValueError("We are closed today.")

    result = turn(
        "Call", {"kind": "request", "goals": [goal("Call", action="call")]}, intent=Intent(actions={"call": Call})
    )
    assert (result.ready(), result.next_question) == ([], "We are closed today.")


@pytest.mark.parametrize(("unit", "kept"), [("kilograms", {"weight": 5}), ("g", {})])
def test_a_number_does_not_pass_to_an_action_that_counts_in_another_unit(unit, kept):
    units = {"ship": "kg", "post": unit}
    intent = Intent(
        actions={name: {"properties": {"weight": {"type": "number", "x-unit": units[name]}}} for name in units}
    )
    shipping = goal("Ship", action="ship", values=[value("weight", 5, "5 kg")])
    result = turn("Ship 5 kg", {"kind": "request", "goals": [shipping]}, intent=intent)
    change = {"id": result.agenda[0].intent_id, "quote": "by post", "action": "post"}
    result = turn("by post", {"kind": "amendment", "goals": [change]}, result, intent)
    assert (result.effective.intents[0].inputs, bool(result.ready())) == (kept, bool(kept))
