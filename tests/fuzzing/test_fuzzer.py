"""A short seeded run of the fuzzer, and the trials of the limits. Each is a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import limit_trials
import pytest

PROJECT = Path(__file__).parents[2]


def output_of(*arguments):
    # Out of memory, Rust can hang while it writes a backtrace.
    env = os.environ | {"RUST_BACKTRACE": "0"}
    ran = subprocess.run(
        [sys.executable, *arguments], cwd=PROJECT, env=env, capture_output=True, text=True, timeout=600
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.splitlines()


def test_the_fuzzer_finds_nothing_and_each_target_reaches_a_result():
    lines = output_of("-m", "benchmarks.fuzz", "--rounds", "40")
    assert len(lines) == 10
    assert all(": 40 rounds: " in line and " result" in line for line in lines), lines


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on the address space")
def test_each_limit_and_each_costly_shape_has_its_outcome_under_a_memory_cap():
    outcomes = {each["name"]: each["outcome"] for each in map(json.loads, output_of(limit_trials.__file__))}
    assert outcomes == {name: outcome for name, (outcome, _) in limit_trials.TRIALS.items()}
