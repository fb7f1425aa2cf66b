"""Each format, as people save it and as they get it wrong."""

import json
import subprocess
import sys
import tomllib

import pytest

from intent_runtime.adapters.config_formats import read_table
from intent_runtime.engine.contract.errors import IntentError

NOTE = "订单 // not a comment, /* nor this */ ,] # it's text"
TABLE = {"mode": "host", "instances": {"orders": {"semantics": {"description": NOTE}}}}
LITERAL = f"""{{
  // it's the 模式
  mode: 'host', /* "x" */
  instances: {{orders: {{semantics: {{description: "{NOTE}"}},}}}},
}}"""
SAVED = {
    "c.toml": f'# 配置\nmode = "host" # x\n[instances.orders.semantics]\ndescription = "{NOTE}"\n',
    "c.json": f"""// it's the 配置
{{"mode": "host", /* "x"
*/ "instances": {{"orders": {{"semantics": {{"description": "{NOTE}"}}, /**/ }}}},
}} // end""",
    "c.py": f"# 配置\nconfig = {TABLE!r}\n",
    "c.mjs": f"/** @type {{Config}} */\nexport default {LITERAL};\n// end",
    "c.js": f"'use strict';\nmodule.exports = {LITERAL}\n",
    "named.JS": f"const config = {LITERAL};\n\nexport default config;\n",
}


def refusal(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(IntentError) as raised:
        read_table(path)
    return raised.value.message


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, encoding, newline):
    path = tmp_path / "我的 配置" / name
    path.parent.mkdir()
    path.write_text(SAVED[name], encoding=encoding, newline=newline)
    assert read_table(path) == TABLE


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.yaml", "mode: host", ".toml, .json, .py, .js, .mjs"),
        ("c.toml", 'mode = "host"\nmode = "executor"\n', "line 2"),
        ("c.toml", "\nmode = “host”", "line 2"),
        ("c.toml", 'mode = "订单"'.encode("gbk"), "Save it as UTF-8"),
        ("c.toml", "a = " + "[" * 5000, "nests too deeply"),
        ("c.json", '{"mode": "host"}'.encode("utf-16"), "Save it as UTF-8"),
        ("c.json", '/* a\nb */ {"a": 1,\n"a": 2}', 'duplicate key "a" at line 3'),
        ("c.json", '{"a": NaN}', "line 1"),
        ("c.json", '{"a": [,]}', "line 1"),
        ("c.json", '{"a": 1}\n/* never closed', "line 2"),
        ("c.json", "[" * 5000, "recursion limit"),
        ("c.json", "", "line 1"),
        ("c.js", "export default {a: 1, a: 2}", 'Duplicate key "a"'),
        ("c.py", "\nconfig = {", "line 2 is not valid Python"),
        ("c.py", "settings = {}", "should define `config`"),
        ("c.py", "def load():\n    raise OSError('no disk\\nmore')\nload()", "line 2 raised OSError: no disk"),
        ("c.py", "import sys\nsys.exit('set REGION')", "line 2 raised SystemExit: set REGION"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_with_its_cause(tmp_path, name, content, cause):
    message = refusal(tmp_path, name, content)
    assert cause in message
    assert "\n" not in message


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("// a\nimport {x} from 'y';\nexport default {};", 2),
        ("export default {\n  mode: process.env.MODE,\n};", 2),
        ("export default {\n\n  ...base};", 3),
        ("export default {mode: `host`};", 1),
        ("const config = {};\nconfig.mode = 'host';\nexport default config;", 2),
        ("module.exports = {};\nmodule.exports.mode = 'host';", 2),
        ("", 1),
    ],
)
def test_javascript_that_needs_running_gets_toml_to_write(tmp_path, code, line):
    cause, _, toml = refusal(tmp_path, "c.mjs", code).partition("\n")
    assert cause.startswith(f"line {line} ")
    assert tomllib.loads(toml)["mode"] == "host"


def test_an_exception_does_not_show_a_key(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-very-secret")
    message = refusal(tmp_path, "c.py", "import os\nint(os.environ['MY_API_KEY'])")
    assert "$MY_API_KEY" in message
    assert "sk-very-secret" not in message


def run_reader(path, then=""):
    code = "import sys, pathlib; from intent_runtime.adapters.config_formats import read_table\n"
    code += f"read_table(pathlib.Path(sys.argv[1])); {then}"
    return subprocess.run([sys.executable, "-I", "-c", code, path], capture_output=True, text=True, check=True)


def test_what_a_python_file_prints_goes_to_stderr(tmp_path):
    path = tmp_path / "c.py"
    path.write_text("import os, sys\nprint('a')\nos.system('echo b')\nsys.__stdout__.write('c')\nconfig = {}")
    done = run_reader(path, "print('protocol')")
    assert done.stdout == "protocol\n"
    assert sorted(done.stderr.split()) == ["a", "b", "c"]


def test_json_loads_no_other_parser(tmp_path):
    """json5 would take seconds over a large schema."""
    path = tmp_path / "c.json"
    path.write_text("// a comment\n" + json.dumps(TABLE))
    assert run_reader(path, "print({'json5', 'tomlkit', 'tomllib'} & set(sys.modules))").stdout == "set()\n"
