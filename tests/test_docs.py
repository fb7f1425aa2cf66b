"""The manual's Python samples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *(page for folder in ("docs", "diagrams") for page in ROOT.glob(f"{folder}/*.md"))])
SAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUN = """
import ast, asyncio, sys
code = compile(sys.stdin.read(), sys.argv[1], "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if work := eval(code, {"__name__": "__main__"}):
    asyncio.run(work)
"""


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if SAMPLE.search(text_of(page))], ids=lambda page: page.name)
def test_the_samples_of_a_page_run_in_order(page, tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("INTENT_", "OPENAI_"))}
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", RUN, page.name],
        input="\n".join(SAMPLE.findall(text_of(page))),
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", text_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}
