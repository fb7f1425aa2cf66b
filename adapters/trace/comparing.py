"""How two outcomes of one candidate differ, ids and times aside.

Ids are not blanked but matched up, so a value that moved to another goal still shows, and so does a change in a user's
value that happens to be called `id`.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, cast

from ...engine.contract.errors import ErrorBody
from ...engine.contract.plain import clipped, same_json
from ...engine.contract.result import IntentResult
from ...engine.contract.snapshot import Snapshot
from ...engine.contract.sources import pointer
from .records import models_in

Outcome = IntentResult | ErrorBody

_MAX_SHOWN = 160
_ABSENT: Any = object()
# The first release wrote none of these keys, so a result of its own does not differ by lacking them.
_NEWER_KEY = re.compile(
    r"/(unread|turn/(retired|notRules)|effective/questions|effective/intents/\d+(/children/\d+)*/drafts): "
)


def differences(recorded: Outcome, today: Outcome, baseline: Snapshot | None) -> list[str]:
    if isinstance(recorded, IntentResult) and isinstance(today, IntentResult):
        renamed = _renamed(_comparable(today), _matching_ids(today, recorded, baseline))
        if "agenda" in recorded.model_fields_set:
            return list(_compare("", _comparable(recorded), renamed))
        found = _compare("", _comparable(recorded), renamed | {"agenda": []})
        return [line for line in found if not _NEWER_KEY.match(line)]
    if _verdict(recorded) == _verdict(today):
        return []
    return [f"was: {_verdict(recorded)}", f"now: {_verdict(today)}", *_reasons(today)]


def _verdict(outcome: Outcome) -> str:
    """An error is its code and its broken rules. The wording of a hint is advice, and no outcome."""
    if isinstance(outcome, IntentResult):
        return "accepted"
    details = outcome.details
    if details and details.violations:
        return "rejected for " + ", ".join(sorted(f"{each.rule} at {each.path or '/'}" for each in details.violations))
    return f"{outcome.code} ({details.limit})" if details and details.limit else outcome.code


def _reasons(outcome: Outcome) -> list[str]:
    if isinstance(outcome, IntentResult):
        return []
    violations = (outcome.details and outcome.details.violations) or []
    return [f"     {text}" for text in dict.fromkeys([each.hint for each in violations] or [outcome.message])]


def _comparable(result: IntentResult) -> dict[str, Any]:
    """With no time or tokens, and with the reports under their fields' names, so that a new one shifts no other."""
    document = result.model_dump(mode="json", exclude={"diagnostics": {"duration_ms", "input_tokens", "output_tokens"}})
    seen, reports = Counter[str](), dict[str, Any]()
    for report in document["fieldResults"]:
        seen[field := report["field"]] += 1
        reports[field if seen[field] == 1 else f"{field} ({seen[field]})"] = report
    return document | {"fieldResults": reports}


def _matching_ids(today: IntentResult, recorded: IntentResult, baseline: Snapshot | None) -> dict[str, str]:
    """The recorded id for each id that today's run made: that of the new object of the same kind and rank."""
    old = {each for ids in _ids_by_kind(baseline).values() for each in ids}
    recorded_ids = _ids_by_kind(recorded)
    matches: dict[str, str] = {}
    for kind, ours in _ids_by_kind(today).items():
        theirs = recorded_ids.get(kind, [])
        matches.update(zip((x for x in ours if x not in old), (x for x in theirs if x not in old), strict=False))
    return matches


def _ids_by_kind(part: IntentResult | Snapshot | None) -> dict[type, list[str]]:
    """Those of the state and of the issues, where every id is made. All other parts of a result only refer to them."""
    found: dict[type, list[str]] = defaultdict(list)
    for _, each in models_in([part.effective, *part.issues] if isinstance(part, IntentResult) else part):
        if made := vars(each).get("id"):
            found[type(each)].append(made)
    return found


def _renamed(value: Any, ids: dict[str, str]) -> Any:
    """Today's ids are fresh and random, so a text that equals one is that id."""
    if isinstance(value, dict):
        return {key: _renamed(part, ids) for key, part in cast(dict[str, Any], value).items()}
    if isinstance(value, list):
        return [_renamed(part, ids) for part in cast(list[Any], value)]
    return ids.get(value, value) if isinstance(value, str) else value


def _compare(place: str, was: Any, now: Any) -> Iterator[str]:
    before, after = _parts(was), _parts(now)
    if before is not None and after is not None and type(was) is type(now):
        for key in before | after:
            yield from _compare(place + pointer(key), before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif not same_json(was, now):
        yield f"{place}: {_shown(was)} -> {_shown(now)}"


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, list):
        return dict(enumerate(cast(list[Any], value)))
    return cast(dict[str, Any], value) if isinstance(value, dict) else None


def _shown(value: Any) -> str:
    text = "(nothing)" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return clipped(text, _MAX_SHOWN)
