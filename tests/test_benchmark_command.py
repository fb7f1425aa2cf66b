"""Each benchmark that needs no peer still runs, at a tiny size. A row fails by itself if it gets a wrong answer."""

import subprocess
import sys
from pathlib import Path

import pytest

FIGURES = {"stdio": 3, "http": 1, "start": 1, "parse": 3, "scaling": 3, "holding": 2}
TINY = """
from benchmarks.__main__ import main
from benchmarks.rows import holding, scaling
holding.LOADS = {name: load for name, load in holding.LOADS.items() if "512 edits" in name or "million" in name}
scaling.STEPS = scaling.STEPS[::2]
main()
"""


def tables_of(*groups):
    """Each row's lines. The groups run side by side, since most of the time goes into starting servers."""
    options = {"cwd": Path(__file__).parents[1], "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [sys.executable, "-X", "utf8", "-c", TINY, "--scale", "0.001"]
    for process in [subprocess.Popen([*command, *rows], **options) for rows in groups]:
        output, _ = process.communicate(timeout=180)
        assert process.returncode == ("MISS" in output)
        for table in output.replace("\n  ", "\t").splitlines():
            row, *lines = table.split("\t")
            yield row, [" ".join(line.split()) for line in lines]


@pytest.fixture(scope="module")
def tables():
    return dict(tables_of(["stdio", "start", "scaling"], ["http", "parse", "tokens", "endurance", "holding", "faults"]))


def test_each_timed_row_gives_its_figures(tables):
    assert {row: len(tables[row]) for row in FIGURES} == FIGURES


def test_the_candidate_does_not_grow_and_the_task_is_small(tables):
    candidate, _, task = tables["tokens"]
    assert candidate.startswith("pass candidate")
    assert task.startswith("pass task")


def test_unruly_clients_get_no_wrong_answer(tables):
    assert tables["endurance"][1].startswith("pass wrong answers in 1")


def test_only_the_faults_of_understanding_get_through(tables):
    assert [line.endswith("THROUGH") for line in tables["faults"][1:-1]] == [False] * 7 + [True] * 5
