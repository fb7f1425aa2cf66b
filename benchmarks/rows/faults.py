"""What gets through: the same bad answers, put to each library. It shows our misses too."""

import json
import sys
from importlib.util import find_spec

from ..faults.cases import FAULTS
from ..faults.trial import LIBRARIES, OURS
from ..rig.run import Finding, Run

AT_LEAST = 10


async def measure(run: Run) -> list[Finding]:
    verdicts = {name: _verdicts(run, name) for name, (package, _) in LIBRARIES.items() if find_spec(package)}
    rows = zip(*([name, *column] for name, column in verdicts.items()), strict=True)
    lines = ["".join(f"{cell:<16}" for cell in cells).rstrip() for cells in rows]
    stopped = sum(each != "THROUGH" for each in verdicts[OURS])
    findings = [
        *map(Finding, ["", *(fault.name for fault in FAULTS)], lines),
        Finding(
            "mistakes that this engine stops", f"{stopped} of {len(FAULTS)}; at least {AT_LEAST}", stopped >= AT_LEAST
        ),
    ]
    if missing := sorted({package for name, (package, _) in LIBRARIES.items() if name not in verdicts}):
        findings.append(Finding(", ".join(missing), "not installed: pip install '.[benchmarks]'"))
    return findings


def _verdicts(run: Run, library: str) -> list[str]:
    return json.loads(run.start([sys.executable, "-m", "benchmarks.faults.trial", library]).stdout.read())
