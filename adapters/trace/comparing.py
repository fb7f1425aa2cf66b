"""How two outcomes of one candidate differ, ids and times aside.

Ids are not blanked but matched up, so a value that moved to another goal still shows, and so does a change in a user's
value that happens to be called `id`.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, cast

from ...engine.contract.errors import ErrorBody
from ...engine.contract.plain import same_json
from ...engine.contract.pointers import pointer
from ...engine.contract.result import IntentResult
from ...engine.contract.snapshot import Snapshot

Outcome = IntentResult | ErrorBody

_MAX_SHOWN = 160
_ABSENT: Any = object()


def differences(recorded: Outcome, today: Outcome, baseline: Snapshot | None) -> list[str]:
    if isinstance(recorded, IntentResult) and isinstance(today, IntentResult):
        renamed = _renamed(_comparable(today), _matching_ids(today, recorded, baseline))
        return list(_compare("", _comparable(recorded), renamed))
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
    """With no time, and with the reports under their fields' names, so that a new field does not shift all others."""
    document = result.model_dump(mode="json", exclude={"diagnostics": {"duration_ms"}})
    seen, reports = Counter[str](), dict[str, Any]()
    for report in document["fieldResults"]:
        seen[field := report["field"]] += 1
        reports[field if seen[field] == 1 else f"{field} ({seen[field]})"] = report
    return document | {"fieldResults": reports}


def _matching_ids(today: IntentResult, recorded: IntentResult, baseline: Snapshot | None) -> dict[str, str]:
    """The recorded id for each id that today's run made: that of the new object of the same kind and rank."""
    old = {each for ids in _state_ids(baseline) for each in ids} if baseline else set[str]()
    matches: dict[str, str] = {}
    for ours, theirs in zip(_result_ids(today), _result_ids(recorded), strict=True):
        matches.update(zip((x for x in ours if x not in old), (x for x in theirs if x not in old), strict=False))
    return matches


def _state_ids(state: Snapshot) -> list[list[str]]:
    goals = list(state.walk())
    constraints = [each for owner in (state, *goals) for each in owner.constraints]
    return [[each.id for each in kind] for kind in (goals, constraints, state.relations)]


def _result_ids(result: IntentResult) -> list[list[str]]:
    options = [option.id for issue in result.issues for option in issue.candidates or ()]
    return [*_state_ids(result.effective), [issue.id for issue in result.issues], options]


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
    return text if len(text) <= _MAX_SHOWN else text[: _MAX_SHOWN - 1] + "…"
