import pickle

import pytest
from helpers import ORDER, error_of

from intent_runtime import Intent, Limits


@pytest.mark.parametrize(
    ("settings", "code", "path"),
    [
        ({"langauge": "en"}, "CONFIG_INVALID", "/langauge"),
        ({"language": "not a tag"}, "CONFIG_INVALID", "/language"),
        ({"timeout_ms": -1}, "CONFIG_INVALID", "/timeout_ms"),
        ({"timeoutMs": "5"}, "CONFIG_INVALID", "/timeoutMs"),
        ({"corrections": True}, "CONFIG_INVALID", "/corrections"),
        ({"limits": {"maxEdits": 0}}, "CONFIG_INVALID", "/limits/maxEdits"),
        ({"limits": {"maxDepth": 129}}, "CONFIG_INVALID", "/limits/maxDepth"),
        ({"executor": "gpt"}, "CONFIG_INVALID", "/executor"),
        ({"schema": ORDER, "extension_schema": ORDER}, "CONFIG_INVALID", "/extensionSchema/properties/orderId"),
        ({"default_output": {"extensions": True}}, "SCHEMA_NOT_CONFIGURED", "/defaultOutput/extensions"),
        (
            {"semantics": {"terms": [{"name": "PO", "meaning": "order"}, {"name": "PO", "meaning": "post office"}]}},
            "CONFIG_INVALID",
            "/semantics/terms",
        ),
    ],
)
def test_a_bad_setting_names_its_place(settings, code, path):
    error = error_of(Intent, **settings)
    assert (error.code, error.stage, error.fault, error.details.path) == (code, "config", "setup", path)


def test_settings_are_copied_and_take_either_spelling():
    semantics = {"terms": [{"name": "PO", "meaning": "purchase order"}]}
    intent = Intent(language="zh-cn", semantics=semantics, timeoutMs=50_000, limits=Limits(max_edits=3))
    semantics["terms"].clear()
    assert intent.prepare("x").task.input["semantics"] == {"terms": [{"name": "PO", "meaning": "purchase order"}]}
    assert (intent.config.language, intent.config.timeout_ms, intent.config.limits.max_edits) == ("zh-CN", 50_000, 3)


def test_an_error_crosses_the_wire_and_a_process_boundary():
    error = error_of(Intent(limits={"maxInputBytes": 1}).prepare, "xy")
    assert pickle.loads(pickle.dumps(error)).to_dict() == {
        "name": "IntentError",
        "code": "RESOURCE_LIMIT",
        "message": error.message,
        "stage": "input",
        "details": {"limit": "maxInputBytes", "allowed": 1, "observed": 2, "unit": "bytes"},
    }
