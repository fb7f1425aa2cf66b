"""An editable install hides a file that the packaging patterns miss, so a real wheel is built."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ["__init__.py", "py.typed", "engine", "adapters", "transports"]


def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(tmp_path):
    # Built from a copy, since a build leaves files behind and packs what an earlier one left.
    leftovers = shutil.ignore_patterns(".*", "build", "dist", "venv", "node_modules", "__pycache__", "*.egg-info")
    project = shutil.copytree(ROOT, tmp_path / "project", ignore=leftovers)
    files = [path.relative_to(project) for path in project.rglob("*") if path.is_file()]
    wanted = {f"intent_runtime/{path.as_posix()}" for path in files if path.parts[0] in SOURCE}
    # The page of `inspect` shows the diagrams.
    wanted |= {f"intent_runtime/diagrams/{path.name}" for path in project.glob("diagrams/*.svg")}
    (project / "engine/__pycache__").mkdir()
    (project / "engine/__pycache__/__init__.cpython-311.pyc").touch()

    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    done = subprocess.run([sys.executable, "-P", "-c", build], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    with zipfile.ZipFile(next(tmp_path.glob("*-py3-none-any.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted
