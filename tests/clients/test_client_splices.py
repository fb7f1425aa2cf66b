"""However a settings file is laid out, entries put in and taken out in any order leave its very bytes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intent_runtime.adapters.clients.records import Scaffold
from intent_runtime.adapters.clients.settings import SettingsFile, splicer_for

GAPS = st.lists(st.sampled_from([" ", "\t", "\n", "\r\n", "\n    ", '// it\'s "a", }\n', "/* {,\n */"]), max_size=3)
gap = GAPS.map("".join)
scalar = st.sampled_from(["1.50", "null", '"订单 // ,}"', '"\\u4e2d\\""', "[1, ]", '{"a": {}}'])


@st.composite
def json_object(draw, values):
    members = [
        f"{draw(gap)}{json.dumps(key)}{draw(gap)}:{draw(gap)}{value}{draw(gap)}"
        for key, value in draw(st.fixed_dictionaries({}, optional=values)).items()
    ]
    trailing_comma = "," if members and draw(st.booleans()) else ""
    return "{" + ",".join(members) + trailing_comma + draw(gap) + "}"


@st.composite
def json_list(draw):
    items = [f"{draw(gap)}{value}{draw(gap)}" for value in draw(st.lists(scalar, max_size=2))]
    return "[" + ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(gap) + "]"


hooks = json_object({"Start": json_list(), "Other": json_list(), "Tool": json_list()})
root = json_object({"a": scalar, "servers": json_object({"x": scalar, "y": scalar}), "hooks": hooks, "z": scalar})
json_file = st.tuples(gap, root | st.just(""), gap | st.just("// end")).map("".join)

TOML_LINES = ["", "# 注释", "  ", "n = nan", 's = """\n[servers.a]\n"""', "[servers]", "[servers.x]", "[[z]] # z"]
toml_file = st.builds(str.join, st.sampled_from(["\n", "\r\n"]), st.lists(st.sampled_from(TOML_LINES), unique=True))


@pytest.mark.parametrize(("name", "texts"), [("s.json", json_file), ("s.toml", toml_file)], ids=["json", "toml"])
@settings(max_examples=60)
@given(data=st.data())
def test_entries_come_and_go_without_a_trace(tmp_path_factory, name, texts, data):
    path, scaffold = tmp_path_factory.getbasetemp() / name, Scaffold()
    original = data.draw(texts).encode(data.draw(st.sampled_from(["utf-8", "utf-8-sig"])))
    path.write_bytes(original)

    def edit(change, *arguments):
        file = SettingsFile(path, splicer_for(path), scaffold)
        change(file, *arguments)
        for each in file.changes(created=False):
            path.write_bytes(each.after)
        return SettingsFile(path, splicer_for(path), scaffold)

    for server, command in [("a", "old"), ("b", "C:\\我的 #1\\python"), ("a", "new")]:
        entry = {"command": command, "args": ["-m", "x"]}
        assert edit(SettingsFile.put, ("servers", server), entry).get(("servers", server)) == entry
    if name == "s.json":
        before = SettingsFile(path, splicer_for(path), scaffold)
        own = {event: before.items(("hooks", event)) for event in ("Start", "Tool")}
        for event, items in own.items():
            after = edit(SettingsFile.put, ("hooks", event, len(items)), {"command": "ours"})
            assert after.items(("hooks", event)) == [*items, {"command": "ours"}]
        for event, items in reversed(own.items()):
            edit(SettingsFile.remove, ("hooks", event, len(items)))
    for server in data.draw(st.permutations("ab")):
        edit(SettingsFile.remove, ("servers", server))
    assert path.read_bytes() == original
