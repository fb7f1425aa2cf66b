"""Takes secrets out of a record before it is written. What is left is still a valid record.

Every string and number counts as the user's unless it is one of our own names: a key or a constant of the contract, a
field, an action or an id. So a key that the contract gains later is redacted without a change here.

Only an accepted candidate tells which words of a message are a secret field's. Where an instance has such a field, all
text that no accepted candidate has explained is therefore withheld whole.
"""

import hashlib
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import suppress
from copy import deepcopy
from functools import cache
from threading import Lock
from typing import Any, Self, cast

import jiter
from cachetools import LRUCache

from ...engine.contract.candidate import candidate_schema
from ...engine.contract.plain import read_json, strings_and_numbers, without_surrogates
from ...engine.contract.sources import pointer, pointer_steps
from ...engine.contract.wire import JsonObject, WireSchema
from ...engine.recognition.compiled_config import CompiledConfig
from ...engine.recognition.reading import unwrap
from ...engine.schema.keywords import descendants
from ...engine.schema.secrets import holds_secret
from .records import StepRecord, models_in

SECRET = "[secret]"
WITHHELD = "[withheld]"

Rewrite = Callable[[str], str]
Document = dict[str, Any]

_log = logging.getLogger("intent_runtime")

_CARRIED_NAMES = {"previousFacts", "previousGoals", "previousIssues", "previousInferences", "previousMessages"}
_LABEL = re.compile(r"(new|q)\d{1,3}")
_ESCAPES = re.compile(r"(\\u[0-9a-fA-F]{4})+")
# These keys hold the user's words even where those happen to be one of our names.
_PROSE = ("input", "normalizedInput", "quote", "text")
_OWN_PLACES = {
    ("request", "referenceTime"),
    ("result", "diagnostics"),
    *(("error", "details", key) for key in ("limit", "allowed", "observed", "retryAfterMs", "newerRequestId")),
}
_BY_FIELD = ("inputs", "extensions", "facts", "previousFacts", "values")
_OF_A_FIELD = ("value", "add", "before", "after", "proposed", "options", "quote", "rawText", "note", "description")
# A quote or a goal's wording may hold only part of a secret. This many characters in a row give it away, or fewer if
# they are a word by themselves or are ideographs. A shorter match is likely chance, and masking it would be a hint.
_TELLING_RUN, _TELLING_WIDE_RUN = 6, 3
_TELLING_WORD = re.compile(r"[^\W_]{4,}")
_MARKS = re.compile(f"({re.escape(SECRET)}|{re.escape(WITHHELD)})")
# A text this short may well come again with another meaning, so it is not remembered as one that spells a secret.
_SHORT_TEXT = 12


class Redactor:
    """Redacts the records of one instance."""

    def __init__(self, compiled: CompiledConfig, secret_fields: Set[str], hook: Rewrite | None) -> None:
        self._secret_fields = secret_fields
        self._hook = hook
        self._names = _contract_names() | set(compiled.actions) | set(_names_in(compiled.settings(), constants=False))
        self._lock = Lock()
        self._masked = LRUCache[bytes, str](4096)
        """Masked texts by a digest of what they were. A goal's wording may outlive the secret value that it spells."""
        self._rejected = LRUCache[str, set[str]](1024)
        """By recognition, what its rejected candidates gave as secrets. The accepted one may just leave them out."""
        self._warned = False

    @classmethod
    def of(cls, compiled: CompiledConfig, hook: Rewrite | None) -> Self | None:
        """None if there is nothing to redact."""
        secret = _secret_fields(compiled)
        return cls(compiled, secret, hook) if secret or hook else None

    def redacted(self, record: StepRecord) -> StepRecord:
        original = record.model_dump(mode="json", include={"request", "result", "error"})
        ids = {vars(each).get("id") for part in (record.request, record.result) for _, each in models_in(part)}
        names = self._names | {each for each in ids if each}
        parts, candidate = original, record.candidate
        if self._secret_fields:
            parts, candidate = self._without_secrets(record, parts, names)
        if self._hook:
            rewriter = _Rewriter(cache(self._hooked), names)
            parts, candidate = rewriter.value(parts), candidate and rewriter.candidate(candidate)
        if (parts, candidate) == (original, record.candidate):
            return record
        # The quotes' places have moved, and would tell how long a secret is.
        others = record.model_dump(mode="json", exclude={"request", "result", "error", "candidate", "quote_starts"})
        redacted = StepRecord.model_validate(others | parts | {"redacted": True})
        return redacted.model_copy(update={"candidate": candidate})

    def _without_secrets(self, record: StepRecord, parts: Document, names: Set[str]) -> tuple[Document, str | None]:
        finder, candidate, accepted = _SecretFinder(self._secret_fields), record.candidate, record.result is not None
        parts = finder.masked(parts)
        _withhold_unexplained(parts, names, accepted=accepted)
        if candidate is not None and accepted:
            # What a model writes around its JSON is dropped, since it may spell a secret in any way.
            candidate = unwrap(candidate)
            if (masked := finder.masked(decoded := json.loads(candidate))) != decoded:
                candidate = json.dumps(masked, ensure_ascii=False)
        elif candidate is not None:
            with suppress(ValueError):
                finder.masked(jiter.from_json(unwrap(candidate).encode(), partial_mode="trailing-strings"))
            candidate = _Rewriter(lambda _: WITHHELD, names).candidate(candidate)
        with self._lock:
            finder.found |= self._rejected.pop(record.id, set[str]())
            if record.event == "reject":
                self._rejected[record.id] = finder.found
        rewriter = _Rewriter(cache(self._masker(_Secrets(finder.found))), names)
        return rewriter.value(parts), rewriter.candidate(candidate) if candidate and accepted else candidate

    def _masker(self, secrets: "_Secrets") -> Rewrite:
        def mask(text: str) -> str:
            digest = hashlib.sha256(text.encode()).digest()
            with self._lock:
                known = self._masked.get(digest, text)
            masked = secrets.masked(known)
            if masked != text and len(text) > _SHORT_TEXT:
                with self._lock:
                    self._masked[digest] = masked
            return masked

        return mask

    def _hooked(self, text: str) -> str:
        """A hook that fails lets nothing through. Its exception is not logged whole, since it may hold the text."""
        if self._hook is None or text in (SECRET, WITHHELD) or not text.strip():
            return text
        try:
            redacted = self._hook(text)
            if not isinstance(redacted, str):  # pyright: ignore[reportUnnecessaryIsInstance]
                raise TypeError
        except Exception as fault:
            if not self._warned:
                _log.warning("A trace's redact hook failed with %s. Such texts are withheld.", type(fault).__name__)
            self._warned = True
            return WITHHELD
        return redacted if redacted == text else without_surrogates(redacted) if redacted.strip() else WITHHELD


def redacted_settings(compiled: CompiledConfig) -> JsonObject:
    """An instance's settings, less the values that its schemas give for secret fields.

    A default or an example may stand on a whole object or in a shared definition. They decide nothing, so all go.
    """
    settings = deepcopy(compiled.settings())
    if _secret_fields(compiled):
        actions = cast(Document, settings.get("actions", {}))
        schemas: list[Any] = [settings.get("schema"), settings.get("extensionSchema"), *actions.values()]
        for node in (each for schema in schemas for each in descendants(schema)):
            is_marked = holds_secret({key: node.get(key) for key in ("x-secret", "format")})
            for key in ("default", "examples", "example", *(("const", "enum") if is_marked else ())):
                node.pop(key, None)
    return settings


def _secret_fields(compiled: CompiledConfig) -> set[str]:
    return {field for schema in (compiled.schema, compiled.labels) if schema for field in schema.secret}


class _Rewriter:
    """Passes each text of a JSON value through a function, and leaves our own names alone."""

    def __init__(self, rewrite: Rewrite, names: Set[str]) -> None:
        self._rewrite = rewrite
        self._names = names

    def value(self, value: Any, place: tuple[str, ...] = ()) -> Any:
        if place in _OWN_PLACES or value is None or isinstance(value, bool):
            return value
        if isinstance(value, dict):
            return {self._text(key): self.value(part, (*place, key)) for key, part in cast(Document, value).items()}
        if isinstance(value, list):
            return [self.value(part, place) for part in cast(list[Any], value)]
        if isinstance(value, str):
            return self._rewrite(value) if place and place[-1] in _PROSE else self._text(value)
        rewritten = self._rewrite(str(value))
        return value if rewritten == str(value) else rewritten

    def candidate(self, text: str) -> str:
        """A model's text stays as it came unless something in it changes. JSON's escapes hide nothing."""
        inner = unwrap(text)
        try:
            document = read_json(inner.encode())
        except ValueError:
            plain = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
            return text if (rewritten := self._rewrite(plain)) == plain else rewritten
        before, _, after = text.rpartition(inner)
        if (rewritten := self.value(document)) != document:
            inner = json.dumps(rewritten, ensure_ascii=False)
        return "".join((before.strip() and self._rewrite(before), inner, after))

    def _text(self, text: str) -> str:
        steps = pointer_steps(text) if text.startswith("/") else []
        is_pointer = steps and steps[0] in self._names and all(_is_own_step(step, self._names) for step in steps)
        return text if not text or is_pointer or text in self._names or _LABEL.fullmatch(text) else self._rewrite(text)


class _SecretFinder:
    """Masks what stands as a secret field's value or quote, and gathers it, to be looked for in all other text."""

    def __init__(self, fields: Set[str]) -> None:
        self._fields = fields
        self.found: set[str] = set()

    def masked(self, value: Any, key: str = "", *, about_secret: bool = False, in_context: bool = False) -> Any:
        if isinstance(value, list):
            items = cast(list[Any], value)
            return [self.masked(each, about_secret=about_secret, in_context=in_context) for each in items]
        if not isinstance(value, dict):
            return value
        entry = cast(Document, value)
        about_secret = about_secret or self._is_about_a_secret(entry)
        has_fields = in_context or key in (*_BY_FIELD, "context")
        return {
            name: self._mask(part, name)
            if (has_fields and name in self._fields) or (about_secret and name in _OF_A_FIELD)
            else self.masked(
                part,
                name,
                about_secret=about_secret,
                in_context=in_context or (key == "context" and name not in _CARRIED_NAMES),
            )
            for name, part in entry.items()
        }

    def _is_about_a_secret(self, entry: Document) -> bool:
        """An entry, report, issue, draft or question names its field. A delta has a path such as `/inputs/pin`."""
        field = entry.get("field")
        if "operation" in entry and isinstance(path := entry.get("path"), str):
            field = next(iter(pointer_steps(path)[1:]), None)
        return isinstance(field, str) and field in self._fields

    def _mask(self, value: Any, name: str) -> Any:
        self.found.update(map(str, strings_and_numbers(value)))
        if name == "options" and isinstance(value, list):
            return [SECRET] * len(cast(list[Any], value))
        return None if value is None else SECRET


class _Secrets:
    """Finds secrets and parts of them in running text, also in another case, width, spacing or punctuation."""

    def __init__(self, secrets: Iterable[str]) -> None:
        written = {each for each in secrets if each.strip() and each not in (SECRET, WITHHELD)}
        exact = written | {json.dumps(each, ensure_ascii=False)[1:-1] for each in written}
        self._bare = {bare for each in exact if (bare := _bare(each)[0])}
        self._exact_runs, self._bare_runs = _telling_runs(exact), _telling_runs(self._bare)

    def masked(self, text: str) -> str:
        if not self._exact_runs:
            return text
        return "".join(part if part in (SECRET, WITHHELD) else self._masked(part) for part in _MARKS.split(text))

    def _masked(self, text: str) -> str:
        bare, places = _bare(text)
        spans = list(_spans(self._exact_runs, text))
        spans += [(places[start], places[end - 1] + 1) for start, end in _spans(self._bare_runs, bare)]
        for word in _TELLING_WORD.finditer(text):
            if (letters := _bare(word[0])[0]) and any(letters in each for each in self._bare):
                spans.append(word.span())
        pieces: list[str] = []
        done = 0
        for start, end in sorted(spans):
            if start > done or not pieces:
                pieces += [text[done:start], SECRET]
            done = max(done, end)
        return "".join([*pieces, text[done:]])


def _telling_runs(secrets: Iterable[str]) -> set[str]:
    """The shortest stretches that give a secret away. A short secret is its own only one."""
    runs: set[str] = set()
    for secret in secrets:
        runs.update(_runs(secret, min(len(secret), _TELLING_RUN)))
        wide = (run for run in _runs(secret, _TELLING_WIDE_RUN) if set(map(unicodedata.east_asian_width, run)) == {"W"})
        runs.update(wide)
    return runs


def _runs(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(len(text) - size + 1))


def _spans(runs: Set[str], text: str) -> Iterator[tuple[int, int]]:
    for size in set(map(len, runs)):
        yield from ((start, start + size) for start, run in enumerate(_runs(text, size)) if run in runs)


def _bare(text: str) -> tuple[str, list[int]]:
    """The letters and digits of a text, in one case and width, and for each its place in the text."""
    kept = [
        (letter, place)
        for place, character in enumerate(text)
        for letter in unicodedata.normalize("NFKD", character).casefold()
        if letter.isalnum()
    ]
    return "".join(letter for letter, _ in kept), [place for _, place in kept]


def _withhold_unexplained(parts: Document, names: Set[str], *, accepted: bool) -> None:
    """Earlier turns' texts go too: what was secret in them may have left the state, and each has its own record."""
    request, result = parts.get("request", {}), parts.get("result", {})
    context = request.get("context", {})
    if request and not accepted:
        request["input"] = WITHHELD
        context |= {key: WITHHELD for key in context if key != "previousFacts"}
    context |= dict.fromkeys(context.keys() & {"previousMessages", "previousIssues", "previousInferences"}, WITHHELD)
    retired = [each for each in result.get("turn", {}).get("retired", ()) if each["kind"] == "message"]
    messages = [*request.get("unread", ()), *result.get("unread", ()), *retired]
    for message in messages:
        message |= dict.fromkeys(message.keys() - {"id", "kind"}, WITHHELD)
    for question in (each for entry in result.get("agenda", ()) for each in entry["questions"]):
        if any(question.get("id") == message["id"] for message in messages):
            question["question"] = WITHHELD
    for violation in parts.get("error", {}).get("details", {}).get("violations", ()):
        steps = (step if _is_own_step(step, names) else WITHHELD for step in pointer_steps(violation["path"]))
        violation |= {"hint": WITHHELD, "path": pointer(*steps)}


def _is_own_step(step: str, names: Set[str]) -> bool:
    """Whether a step of a JSON Pointer is one of our names or an index. A longer number may be a user's."""
    return step in names or (step.isdecimal() and len(step) <= 3)


@cache
def _contract_names() -> frozenset[str]:
    schemas = [StepRecord.model_json_schema(schema_generator=WireSchema), candidate_schema()]
    return frozenset((*_names_in(schemas, constants=True), *_CARRIED_NAMES, "role", "user", "assistant"))


def _names_in(schema: Any, *, constants: bool) -> Iterator[str]:
    """The names of the properties that JSON Schemas define, and if asked for, the strings that they enumerate."""
    parts = cast(list[Any], schema) if isinstance(schema, list) else []
    if isinstance(schema, dict):
        node = cast(Document, schema)
        parts = list(node.values())
        for key in ("properties", "enum") if constants else ("properties",):
            if isinstance(names := node.get(key), dict | list):
                yield from (each for each in cast(Iterable[Any], names) if isinstance(each, str))
    for part in parts:
        yield from _names_in(part, constants=constants)
