"""What gets through: the same bad answers, put to each library. It has no bound, and shows our misses too."""

import json
import sys

from ..faults.cases import FAULTS
from ..faults.trial import LIBRARIES, OURS
from ..rig.run import NO_PEERS, Finding, Run


async def measure(run: Run) -> list[Finding]:
    columns = [[name, *_verdicts(run, name)] for name in LIBRARIES if run.peers or name == OURS]
    lines = ["".join(f"{cell:<16}" for cell in cells).rstrip() for cells in zip(*columns, strict=True)]
    findings = list(map(Finding, ["", *(fault.name for fault in FAULTS)], lines))
    return findings if run.peers else [*findings, Finding("the peers", NO_PEERS)]


def _verdicts(run: Run, library: str) -> list[str]:
    python = sys.executable if library == OURS else str(run.peers)
    return json.loads(run.start([python, "-m", "benchmarks.faults.trial", library]).stdout.read())
