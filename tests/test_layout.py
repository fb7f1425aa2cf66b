"""The shape of the package: who may import whom, and what is public."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import intent_runtime

ROOT = Path(__file__).parent.parent
FORBIDDEN = {
    "engine": (
        *("intent_runtime.adapters", "intent_runtime.transports", "mcp", "mcp_types", "openai"),
        *("httpx", "socket", "urllib.request", "pathlib", "subprocess"),
    ),
    "adapters": ("intent_runtime.transports",),
    "transports": (),
}


def imports():
    """Each module of the source, with every name that it imports."""
    found = {}
    for file in (file for folder in FORBIDDEN for file in (ROOT / folder).rglob("*.py")):
        parts = ("intent_runtime", *file.relative_to(ROOT).with_suffix("").parts)
        names = found[".".join(parts).removesuffix(".__init__")] = set()
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                names.update(f"{module}.{alias.name}" for alias in node.names)
    return found


def test_each_folder_imports_only_what_it_may():
    modules = imports()
    assert "intent_runtime.engine.contract.errors.IntentError" in modules["intent_runtime.engine.lifecycle.handoff"]
    for module, names in modules.items():
        forbidden = tuple(f"{each}." for each in FORBIDDEN[module.split(".")[1]])
        assert not [name for name in names if f"{name}.".startswith(forbidden)], module


def test_there_is_no_circle_of_imports():
    modules = imports()
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in names} & modules.keys()
        for module, names in modules.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)


def test_importing_the_library_loads_no_sdk():
    program = (
        "import sys, intent_runtime, intent_runtime.adapters, intent_runtime.transports;"
        "intent_runtime.Intent().prepare('hi').accept({'kind': 'statement'});"
        "print(sorted({'mcp', 'openai', 'httpx'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_the_public_names():
    assert all(hasattr(intent_runtime, name) for name in intent_runtime.__all__)
    assert " ".join(intent_runtime.__all__) == (
        "INTENT_RESULT_SCHEMA SCHEMA_VERSION Change Constraint Conversation Conversations Executor FieldResult Goal "
        "Handoff Intent IntentError IntentResult Issue Limits MemoryStore ModelReply ModelTask OutputOptions Relation "
        "ScriptedExecutor Semantics Snapshot SourceRef Step Store Transition Usage Verdict Violation"
    )
