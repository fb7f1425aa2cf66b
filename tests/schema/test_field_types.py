"""Every field type that pydantic and pydantic-extra-types document goes from a message to a typed value."""

import collections
import collections.abc
import dataclasses
import datetime
import decimal
import enum
import fractions
import importlib
import ipaddress
import json
import os
import pathlib
import pkgutil
import re
import stat
import threading
import typing
import uuid
import zoneinfo
from typing import Annotated, Any, Literal, NamedTuple

import pydantic
import pydantic_extra_types
import pytest
from helpers import error_of
from pydantic import BaseModel, create_model
from typing_extensions import TypedDict

from intent_runtime import Intent

NOW = "2031-03-03T10:00:00+08:00"


class Size(enum.Enum):
    LARGE = "large"


class Floor(enum.IntEnum):
    THIRD = 3


class Point(NamedTuple):
    x: int
    y: int


class Named(TypedDict):
    name: str


@dataclasses.dataclass
class Pet:
    name: str


class Owner(BaseModel):
    name: str


def said(text, value=None):
    """What the user writes, and the JSON value that a model gives for it."""
    return text, text if value is None else value


def uuid_of(version):
    return said(f"3f2504e0-4f89-{version}1d3-9a0c-0305e82c3301")


TWO_NUMBERS = said("3 and 4", [3, 4])
STANDARD = [
    (bool, said("yes please", True)),
    (str, said("Main Street")),
    (bytes, said("abc")),
    (int, said("forty-two", 42)),
    (float, said("2.5", 2.5)),
    (decimal.Decimal, said("$19.99", 19.99)),
    (decimal.Decimal, said("12345678901234567.891")),
    (complex, said("1+2j")),
    (fractions.Fraction, said("3/4")),
    (datetime.date, said("tomorrow", "2031-03-04")),
    (datetime.datetime, said("tomorrow at 7 pm", "2031-03-04T19:00:00+08:00")),
    (datetime.time, said("7:30 pm", "19:30")),
    (datetime.timedelta, said("two hours", "PT2H")),
    (zoneinfo.ZoneInfo, said("Europe/Paris")),
    (Size, said("a big one", "large")),
    (Floor, said("the third floor", 3)),
    (Literal["rail", "air"], said("by train", "rail")),
    (None, ("none", None)),
    (int | str, said("A7")),
    (Any, said("whatever")),
    (collections.abc.Hashable, said("key")),
    *((kind[int], TWO_NUMBERS) for kind in (list, set, frozenset, collections.deque, collections.abc.Sequence)),
    (collections.abc.Iterable[int], TWO_NUMBERS),
    (tuple[int, int], TWO_NUMBERS),
    (Point, TWO_NUMBERS),
    *((kind[str, int], said("apples 3", {"apples": 3})) for kind in (dict, collections.OrderedDict, typing.Mapping)),
    (collections.defaultdict[str, int], said("apples 3", {"apples": 3})),
    (collections.Counter[str], said("apples 3", {"apples": 3})),
    *((kind, said("Rex", {"name": "Rex"})) for kind in (Named, Pet, Owner)),
    (ipaddress.IPv4Address, said("192.0.2.1")),
    (ipaddress.IPv4Interface, said("192.0.2.1/24")),
    (ipaddress.IPv4Network, said("192.0.2.0/24")),
    (ipaddress.IPv6Address, said("2001:db8::1")),
    (ipaddress.IPv6Interface, said("2001:db8::1/64")),
    (ipaddress.IPv6Network, said("2001:db8::/32")),
    (uuid.UUID, uuid_of(4)),
    (pathlib.Path, said("src/app/main.py")),
    (pathlib.PurePosixPath, said("/var/log")),
    (re.Pattern, said("^ab+c$")),
]
DSNS = {
    "PostgresDsn": said("postgresql://app@db.example:5432/shop"),
    "CockroachDsn": said("cockroachdb://app@db.example:26257/shop"),
    "AmqpDsn": said("amqp://mq.example:5672"),
    "RedisDsn": said("redis://cache.example:6379/0"),
    "MongoDsn": said("mongodb://one.example:27017,two.example:27017/shop"),
    "KafkaDsn": said("kafka://log.example:9092"),
    "NatsDsn": said("nats://bus.example:4222"),
    "MySQLDsn": said("mysql://app@db.example/shop"),
    "MariaDBDsn": said("mariadb://app@db.example/shop"),
    "ClickHouseDsn": said("clickhouse://db.example:9000/shop"),
    "SnowflakeDsn": said("snowflake://app@account.example/shop"),
}
PATHS = {"FilePath": said("{folder}/there.txt"), "DirectoryPath": said("{folder}"), "NewPath": said("{folder}/new.txt")}
CARD = said("4242 4242 4242 4242", "4242424242424242")
PYDANTIC = {
    **DSNS,
    **PATHS,
    **{f"UUID{version}": uuid_of(version) for version in (1, 3, 4, 5, 6, 7, 8)},
    **dict.fromkeys(("PositiveInt", "NonNegativeInt", "StrictInt", "conint"), said("3", 3)),
    **dict.fromkeys(("NegativeInt", "NonPositiveInt"), said("minus 3", -3)),
    **dict.fromkeys(("PositiveFloat", "NonNegativeFloat", "StrictFloat", "FiniteFloat"), said("2.5", 2.5)),
    **dict.fromkeys(("confloat", "condecimal"), said("2.5", 2.5)),
    **dict.fromkeys(("NegativeFloat", "NonPositiveFloat"), said("-2.5", -2.5)),
    **dict.fromkeys(("StrictStr", "StrictBytes", "constr", "conbytes", "JsonValue"), said("abc")),
    **dict.fromkeys(("SecretStr", "SecretBytes", "Secret"), said("hunter2")),
    **dict.fromkeys(("conlist", "conset", "confrozenset"), TWO_NUMBERS),
    **dict.fromkeys(("Base64Bytes", "Base64Str", "Base64UrlBytes", "Base64UrlStr"), said("aGVsbG8=")),
    **dict.fromkeys(("AnyUrl", "AnyHttpUrl", "HttpUrl"), said("https://example.com/a?b=1")),
    **dict.fromkeys(("WebsocketUrl", "AnyWebsocketUrl"), said("wss://example.com/feed")),
    **dict.fromkeys(("FutureDate", "condate"), said("4 March 2131", "2131-03-04")),
    "StrictBool": said("yes please", True),
    "SocketPath": said("{folder}/app.sock"),
    "ImportString": said("math.cos"),
    "Json": said("[1, 2]"),
    "PaymentCardNumber": CARD,
    "ByteSize": said("1.5 GB"),
    "PastDate": said("4 March 1990", "1990-03-04"),
    "PastDatetime": said("4 March 1990 at 7 pm", "1990-03-04T19:00:00"),
    "FutureDatetime": said("4 March 2131 at 7 pm", "2131-03-04T19:00:00"),
    "AwareDatetime": said("tomorrow at 7 pm", "2031-03-04T19:00:00+08:00"),
    "NaiveDatetime": said("tomorrow at 7 pm", "2031-03-04T19:00:00"),
    "FileUrl": said("file:///srv/report.pdf"),
    "FtpUrl": said("ftp://example.com/pub"),
    "EmailStr": said("ann@example.com"),
    "NameEmail": said("Ann Lee <ann@example.com>"),
    "IPvAnyAddress": said("192.0.2.1"),
    "IPvAnyInterface": said("192.0.2.1/24"),
    "IPvAnyNetwork": said("192.0.2.0/24"),
}
MADE = {
    "conint": pydantic.conint(gt=0),
    "confloat": pydantic.confloat(le=3),
    "condecimal": pydantic.condecimal(max_digits=3),
    "constr": pydantic.constr(to_upper=True),
    "conbytes": pydantic.conbytes(max_length=5),
    "conlist": pydantic.conlist(int, min_length=2),
    "conset": pydantic.conset(int),
    "confrozenset": pydantic.confrozenset(int),
    "condate": pydantic.condate(gt=datetime.date(2030, 1, 1)),
    "Secret": pydantic.Secret[str],
}
# Markers for `Annotated`, and helpers.
NO_TYPES = {
    *("Strict", "AllowInfNan", "EncoderProtocol", "EncodedBytes", "EncodedStr", "Base64Encoder", "GetPydanticSchema"),
    *("StringConstraints", "Tag", "Discriminator", "OnErrorOmit", "FailFast", "UrlConstraints", "validate_email"),
    *("path.ResolvedPathType", "phone_numbers.PhoneNumberValidator"),
}
EXTRA = {
    **{f"dsn.{name}": sample for name, sample in DSNS.items()},
    **{f"path.Resolved{name}": sample for name, sample in PATHS.items()},
    **{f"uuid_types.UUID{version}": uuid_of(version) for version in (6, 7, 8)},
    "color.Color": said("#ff8800"),
    "coordinate.Latitude": said("48.85", 48.85),
    "coordinate.Longitude": said("2.35", 2.35),
    "coordinate.Coordinate": said("48.85, 2.35", {"latitude": 48.85, "longitude": 2.35}),
    "country.CountryAlpha2": said("FR"),
    "country.CountryAlpha3": said("FRA"),
    "country.CountryNumericCode": said("250"),
    "country.CountryShortName": said("France"),
    "cron.CronStr": said("*/5 * * * *"),
    "currency_code.ISO4217": said("euros", "EUR"),
    "currency_code.Currency": said("euros", "EUR"),
    "domain.DomainStr": said("example.com"),
    "epoch.Number": said("1700000000.5", 1700000000.5),
    "epoch.Integer": said("1700000000", 1700000000),
    "iban.IBAN": said("GB82 WEST 1234 5698 7654 32"),
    "isbn.ISBN": said("978-0-306-40615-7", "9780306406157"),
    "language_code.LanguageAlpha2": said("fr"),
    "language_code.LanguageName": said("French"),
    "language_code.ISO639_3": said("French", "fra"),
    "language_code.ISO639_5": said("Romance languages", "roa"),
    "mac_address.MacAddress": said("00:00:5e:00:53:01"),
    "mime_types.MimeType": said("application/json"),
    "mongo_object_id.MongoObjectId": said("5f9f1b9b9c9d440000a1b2c3"),
    "payment.PaymentCardNumber": CARD,
    "pendulum_dt.DateTime": said("tomorrow at 7 pm", "2031-03-04T19:00:00+08:00"),
    "pendulum_dt.Time": said("7:30 pm", "19:30:00"),
    "pendulum_dt.Date": said("tomorrow", "2031-03-04"),
    "pendulum_dt.Duration": said("two hours", "PT2H"),
    "phone_numbers.PhoneNumber": said("+1 (650) 253-0000", "+16502530000"),
    "routing_number.ABARoutingNumber": said("122105155"),
    "s3.S3Path": said("s3://reports/2031/march.csv"),
    "script_code.ISO_15924": said("Latin script", "Latn"),
    "semantic_version.SemanticVersion": said("1.2.3"),
    "semver.ManifestVersion": said("1.2.3"),
    "timezone_name.TimeZoneName": said("Paris time", "Europe/Paris"),
    "ulid.ULID": said("01BTGNYV6HRNK8K8VKZASZCFPE"),
}

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def extra_module(name):
    return importlib.import_module(f"pydantic_extra_types.{name}")


def check(annotation, sample, folder):
    (folder / "there.txt").touch()
    text, given = (each.replace("{folder}", str(folder)) if isinstance(each, str) else each for each in sample)
    action = create_model("Set", v=(annotation, ...))
    intent = Intent(actions={"set": action})
    goal = {
        "quote": "Set it",
        "goal": "Set it",
        "action": "set",
        "values": [{"field": "v", "value": given, "quote": text}],
    }
    result = intent.prepare(f"Set it to {text} for me", reference_time=NOW).accept({"kind": "request", "goals": [goal]})
    assert [each.message for each in result.issues] == []
    (ready,) = result.ready()
    typed, expected = intent.typed(ready).v, action.model_validate_json(json.dumps({"v": given})).v
    if isinstance(expected, collections.abc.Iterator):
        typed, expected = list(typed), list(expected)
    assert (type(typed), typed) == (type(expected), expected)
    # A trace records the class as its JSON Schema, which must take the same value.
    assert Intent(**intent.recognizer.compiled.settings()).recognizer.compiled.schema.allows("v", ready.inputs["v"])


@pytest.mark.parametrize(("annotation", "sample"), STANDARD, ids=lambda each: str(each)[:40])
def test_a_type_of_the_standard_library(annotation, sample, tmp_path):
    check(annotation, sample, tmp_path)


@pytest.mark.parametrize("name", PYDANTIC)
def test_a_type_of_pydantic(name, tmp_path):
    if name == "SocketPath":
        os.mknod(tmp_path / "app.sock", stat.S_IFSOCK)
    check(MADE.get(name) or getattr(pydantic, name), PYDANTIC[name], tmp_path)


@pytest.mark.parametrize("name", EXTRA)
def test_a_type_of_pydantic_extra_types(name, tmp_path):
    module, _, attribute = name.partition(".")
    check(getattr(extra_module(module), attribute), EXTRA[name], tmp_path)


def test_no_documented_type_is_left_out():
    documented = {*pydantic.types.__all__, *pydantic.networks.__all__}
    for module in (extra_module(each.name) for each in pkgutil.iter_modules(pydantic_extra_types.__path__)):
        for name, member in vars(module).items():
            is_own = getattr(member, "__module__", None) == module.__name__
            is_type = is_own and hasattr(member, "__get_pydantic_core_schema__")
            if not name.startswith("_") and (is_type or typing.get_origin(member) is Annotated):
                documented.add(f"{module.__name__.partition('.')[2]}.{name}")
    assert documented - NO_TYPES == {*PYDANTIC, *EXTRA}


@pytest.mark.parametrize("annotation", [collections.abc.Callable, type[int], pydantic.InstanceOf[threading.Thread]])
def test_a_type_with_no_json_form_is_no_field(annotation):
    optional = create_model("Optional", v=(annotation, None), n=(int, ...))
    assert Intent(actions={"set": optional}).recognizer.compiled.fields == ("n",)
    error = error_of(Intent, actions={"set": create_model("Required", v=(annotation, ...))})
    assert error.message == "actions/set/v is required, but has no JSON form; give it a default."
