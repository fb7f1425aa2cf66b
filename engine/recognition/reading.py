"""Step one: from a model's text to a `Candidate`. Nothing is repaired or guessed.

Only the wrappers that models put around a whole answer are dropped. JSON that readers disagree on is refused, since
the model's meaning would then depend on ours.
"""

import json
import re
from collections.abc import Iterator, Mapping

import jiter
from pydantic import JsonValue, ValidationError
from pydantic_core import ErrorDetails as Complaint

from ..contract.candidate import Candidate
from ..contract.config import Limits
from ..contract.errors import MAX_VIOLATIONS, IntentError, Violations, cause_of, error_at, over_limit, place_of
from ..contract.plain import NotPlainError, has_surrogate, plain_copy, read_json
from ..contract.sources import pointer
from ..contract.wire import JsonObject

_FENCE = "```"
_FENCE_LANGUAGE = re.compile(r"[\w-]*")
_ENTRY_LISTS = ("goals", "constraints", "values", "facts", "relations", "decisions", "issues", "suggestions", "options")
_MAX_PATH = 200


def candidate_text(candidate: object) -> str:
    """A candidate as text, also where the caller has decoded it already."""
    if isinstance(candidate, str):
        return candidate
    try:
        if isinstance(candidate, Mapping):
            return json.dumps(candidate, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        pass
    raise error_at(
        "INPUT_INVALID", "input", "/candidateText", "should be the model's answer: text, or a dict of JSON values"
    )


def read_candidate(text: str, limits: Limits) -> Candidate:
    document = _decode(text, limits)
    entries = list(_entries(document))
    if len(entries) > limits.max_edits:
        raise over_limit("The candidate", "maxEdits", limits.max_edits, len(entries), None, "validation")
    for entry in (document, *entries):
        if isinstance(entry, dict):
            _drop_nulls(entry)
    try:
        return Candidate.model_validate(document, by_name=False)
    except ValidationError as error:
        violations = Violations()
        for complaint in error.errors(include_url=False, include_input=False)[:MAX_VIOLATIONS]:
            _report(complaint, violations)
        raise violations.error() from None


def _decode(text: str, limits: Limits) -> JsonObject:
    if (size := len(text.encode(errors="surrogatepass"))) > limits.max_output_bytes:
        raise over_limit("The candidate", "maxOutputBytes", limits.max_output_bytes, size, "bytes", "validation")
    if has_surrogate(text):
        raise _malformed("", "Remove the lone surrogate character.")
    try:
        decoded = read_json(unwrap(text).encode())
        document = plain_copy(
            decoded,
            what="The candidate",
            limit="maxOutputBytes",
            max_bytes=limits.max_output_bytes,
            max_depth=limits.max_depth,
            stage="validation",
        )
    except NotPlainError as fault:
        raise _malformed(pointer(*fault.steps), f"It holds {fault}. Give a number that JSON can carry.") from None
    except ValueError as fault:
        if str(fault).startswith("recursion limit"):
            raise over_limit("The candidate", "maxDepth", limits.max_depth, None, "depth", "validation") from None
        hint = f"Answer with exactly one JSON object and nothing else ({str(fault)[:_MAX_PATH]})."
        raise _malformed("", hint) from None
    if not isinstance(document, dict):
        raise _malformed("", 'Answer with one JSON object, such as {"kind": "statement"}.')
    return document


def unwrap(text: str) -> str:
    """Drop the reasoning and the code fence around an answer.

    Some chat templates open `<think>` in the prompt, so only the closing tag is looked for. Where the text is JSON as
    it stands, the tag is part of a string in it.
    """
    answer = _unfenced(text)
    if "</think>" not in answer:
        return answer
    try:
        jiter.from_json(answer.encode())
    except ValueError:
        return _unfenced(text.partition("</think>")[2])
    return answer


def _unfenced(text: str) -> str:
    text = text.strip()
    if text.startswith(_FENCE) and text.endswith(_FENCE):
        return _FENCE_LANGUAGE.sub("", text[len(_FENCE) : -len(_FENCE)], count=1)
    return text


def _entries(owner: JsonObject) -> Iterator[JsonValue]:
    for key in _ENTRY_LISTS:
        if isinstance(entries := owner.get(key), list):
            for entry in entries:
                yield entry
                if isinstance(entry, dict):
                    yield from _entries(entry)


def _drop_nulls(entry: JsonObject) -> None:
    """A null counts as left out, except as a field's value."""
    for key in [key for key, part in entry.items() if part is None]:
        if key != "value" or "field" not in entry:
            del entry[key]


def _report(complaint: Complaint, violations: Violations) -> None:
    path = place_of(complaint)[:_MAX_PATH]
    if complaint["type"] == "missing":
        violations.add("MISSING_REQUIRED", path, "Add this key.")
    elif complaint["type"] == "extra_forbidden":
        violations.add("UNKNOWN_KEY", path, "Remove this key, or use one that outputSchema has at this place.")
    else:
        violations.add("TYPE_MISMATCH", path, f"This {cause_of(complaint)}.")


def _malformed(path: str, hint: str) -> IntentError:
    violations = Violations()
    violations.add("STRUCTURE", path[:_MAX_PATH], hint)
    return violations.error()
