"""What reading a value costs: a date and an amount beside a plain string, and the longest messages of numbers."""

import time
from functools import partial
from itertools import cycle, islice

from intent_runtime import Intent

from ..rig.order import Json
from ..rig.run import Finding, Run, time_ratio

ROUNDS, AT_MOST = 500, 2
LONG_ROUNDS, LONG_BYTES, STEP, AT_MOST_PER_STEP = 5, 64 * 1024, 8, 10

FIELDS = {"payee": {"type": "string"}, "amount": {"type": "number"}, "day": {"type": "string", "format": "date"}}
MESSAGE = "Pay Robin 19 dollars and 99 cents next Friday"
PLAIN = [{"field": "payee", "value": "Robin", "quote": "Robin"}]
DATE_AND_AMOUNT = [
    {"field": "amount", "value": 19.99, "quote": "19 dollars and 99 cents"},
    {"field": "day", "value": "2027-03-05", "quote": "next Friday"},
]
FILLINGS = {
    "one run of digits": ["1234567890"],
    "spaced digits": ["7 ", "12 ", "345 ", "6,789 "],
    "English number words": ["twenty ", "one ", "hundred ", "and ", "five ", "thousand "],
    "Chinese numerals": ["三", "千", "五", "百", "万", "个"],
}


async def measure(run: Run) -> list[Finding]:
    intent = Intent(schema={"properties": FIELDS})
    works = (partial(_seconds, intent, MESSAGE, each, "present") for each in (DATE_AND_AMOUNT, PLAIN))
    findings = [time_ratio("a date and an amount, to a string", *await run.medians(ROUNDS, *works), at_most=AT_MOST)]
    for what, pieces in FILLINGS.items():
        texts = [_filled(pieces, size) for size in (LONG_BYTES, LONG_BYTES // STEP)]
        # The whole message is quoted for a number that it lacks, so all of it is read.
        entries = [[{"field": "amount", "value": 0.123, "quote": text}] for text in texts]
        works = (partial(_seconds, intent, *each, "unknown") for each in zip(texts, entries, strict=True))
        times = await run.medians(LONG_ROUNDS, *works)
        findings.append(time_ratio(f"64 KiB of {what}, to 8 KiB", *times, at_most=AT_MOST_PER_STEP))
    return findings


def _filled(pieces: list[str], size: int) -> str:
    return "".join(islice(cycle(pieces), size)).encode()[:size].decode(errors="ignore")


async def _seconds(intent: Intent, message: str, values: list[Json], status: str) -> float:
    candidate = {"kind": "request", "goals": [{"quote": message, "goal": "Pay", "values": values}]}
    fields = [each["field"] for each in values]
    began = time.process_time()
    handoff = intent.prepare(message, fields=fields, reference_time="2027-03-01T10:00:00+01:00")
    assert handoff.task.input_text
    result = handoff.accept(candidate)
    seconds = time.process_time() - began
    assert {each.status for each in result.field_results} == {status}
    return seconds
