"""Puts every fault to one library, in a process of its own, and prints the verdicts as JSON.

    python -m benchmarks.faults.trial NAME

A library must first take the right answer, or refusing everything would look perfect.
"""

import json
import logging
import pkgutil
import sys
import warnings
from collections.abc import Callable

from tests.provider import FakeProvider

from .cases import FAULTS, Answer, Fault, State, filled

Extract = Callable[[FakeProvider, Fault, Answer], State | None]
"""The state that the application is given, or None if the answer is refused."""

OURS = "intent-runtime"
LIBRARIES = {
    OURS: ("intent_runtime", "with_intent_runtime:extract"),
    "instructor": ("instructor", "with_instructor:extract"),
    "+ own checks": ("instructor", "with_instructor:extract_checked"),
    "trustcall": ("trustcall", "with_trustcall:extract"),
    "langextract": ("langextract", "with_langextract:extract"),
    "+ exact only": ("langextract", "with_langextract:extract_exactly"),
}
"""Each column, with the package that it needs and its function."""


def verdict(extract: Extract, provider: FakeProvider, fault: Fault) -> str:
    try:
        rightly = extract(provider, fault, fault.right)
    except NotImplementedError:
        return "no state"
    assert filled(rightly or {}) == fault.right.restated(fault.before), f"{fault.name}: the right answer gave {rightly}"
    state = extract(provider, fault, fault.wrong)
    if state is None:
        return "refused"
    return "THROUGH" if filled(state) == fault.wrong.restated(fault.before) else "kept out"


if __name__ == "__main__":
    # The peers log each answer that they refuse, and langextract warns of the set-up that its README gives.
    logging.disable()
    warnings.filterwarnings("ignore", "With 'config'")
    library = pkgutil.resolve_name(f"{__package__}.{LIBRARIES[sys.argv[1]][1]}")
    with FakeProvider() as canned:
        print(json.dumps([verdict(library, canned, fault) for fault in FAULTS]))
