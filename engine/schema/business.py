"""A business schema, compiled once: each field's own rules, and the rules between fields.

Every rule is enforced or the schema is refused, because a rule that is skipped lets a wrong value look right.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from pydantic import BaseModel, JsonValue

from ..contract.config import Limits
from ..contract.plain import NotPlainError, plain_copy
from ..contract.pointers import pointer
from ..contract.wire import JsonObject
from .classes import Classes, classes_of, samples_for
from .dialect import invalid, read_source, unsupported
from .inline import inline
from .keywords import Node, Schema, listed_values
from .models import model_document
from .rules import Rule, RuleReader
from .subschemas import applying, applying_to_fields, inside, takes_lists, unconditional
from .validator import Spend, UncheckableError, Validator, uncounted

MAX_SAMPLE_CHECKS = 500_000


@dataclass(frozen=True, slots=True)
class Link:
    """How a field takes part in the rules between fields."""

    tests: list[Validator]
    classes: Classes
    rules: list[Rule]
    """Those that constrain it."""


@dataclass(frozen=True, slots=True)
class Outline:
    """What kind of value a field takes, and what to call it in a question."""

    label: str
    is_boolean: bool
    refuses_lists: bool
    listed: list[JsonValue]


class BusinessSchema:
    def __init__(self, document: JsonObject, root: Schema, path: str) -> None:
        reader = RuleReader(root, path)
        self.document = document
        """What the model is shown and a trace records. It compiles to this same schema."""
        self.fields = tuple(reader.own)
        self.own = {
            field: Validator(each[0] if len(each) == 1 else {"allOf": each}) for field, each in reader.own.items()
        }
        """The rules that a field's value must always meet."""
        always = [rule for rule in reader.rules if rule.kind == "required" and rule.condition is True]
        self.required = frozenset(field for rule in always for field in rule.subjects)
        linked = {field for rule in set(reader.rules).difference(always) for field in rule.fields}
        self.rules = [rule for rule in reader.rules if rule.fields <= linked]
        """The rules between fields. A flat schema has none."""
        self.links = self._link({field: tests for field, tests in reader.tests.items() if field in linked}, path)
        self._applying = applying_to_fields(root, self.fields)
        self._outlines: dict[str, Outline] = {}

    def subschemas(self, path: Sequence[str | int]) -> list[JsonObject]:
        """Every subschema that may apply at a place, as 2020-12 with no `$ref`. `path[0]` is the field."""
        nodes = self._applying.get(str(path[0]), [])
        for step in path[1:]:
            nodes = inside(nodes, step, uncounted)
        return nodes

    def outline(self, field: str) -> Outline:
        """Worked out once, since a field can have thousands of branches and be asked for in every goal."""
        if field not in self._outlines:
            nodes, own = self._applying[field], self.own[field].schema
            titles = (title for node in nodes if isinstance(title := node.get("title"), str) and title.strip())
            self._outlines[field] = Outline(
                label=next(titles, field),
                is_boolean=any(node.get("type") == "boolean" for node in nodes),
                refuses_lists=own is not False and not takes_lists(own),
                listed=[each for node in applying([own]) for each in listed_values(node)],
            )
        return self._outlines[field]

    def allows(self, field: str, value: JsonValue, spend: Spend = uncounted) -> bool:
        """Whether a value is known to meet the field's own rules, whatever the other fields hold."""
        try:
            spend(self.own[field].cost(value))
            return self.own[field].accepts(value)
        except UncheckableError:
            return False

    def _link(self, tests: dict[str, list[Schema]], path: str) -> dict[str, Link]:
        samples = {field: samples_for([self.own[field].schema, *each]) for field, each in tests.items()}
        if sum(len(samples[field]) * len(each) for field, each in tests.items()) > MAX_SAMPLE_CHECKS:
            raise unsupported(path, f"needs over {MAX_SAMPLE_CHECKS} checks to sort its fields' values; split it")
        links: dict[str, Link] = {}
        for field, each in tests.items():
            compiled = [Validator(test) for test in each]
            links[field] = Link(compiled, classes_of(self.own[field], compiled, samples[field]), [])
        for rule in self.rules:
            for field in rule.subjects:
                links[field].rules.append(rule)
        return links


def compile_schema(source: object, *, key: str, limits: Limits) -> BusinessSchema:
    """Compile a JSON Schema or a pydantic model class. `key` is the setting that holds it, for errors."""
    path = pointer(key)
    if isinstance(source, type) and issubclass(source, BaseModel):
        source = model_document(source, path)
    if not isinstance(source, Mapping):
        raise invalid(path, "should be a JSON Schema object or a pydantic model class")
    document = _copy(cast(object, source), key, limits)
    root = inline(read_source(document, path), limits)
    if not any("properties" in node for node in unconditional(root)):
        raise invalid(path, "should be an object schema that lists its fields in `properties`")
    try:
        return BusinessSchema(document, root, path)
    except UncheckableError:
        raise unsupported(path, "has a pattern that backtracks too much on a field's name; simplify it") from None


def _copy(source: object, key: str, limits: Limits) -> Node:
    try:
        copy = plain_copy(
            source,
            what=key,
            limit="maxSchemaBytes",
            max_bytes=limits.max_schema_bytes,
            max_depth=limits.max_depth,
            stage="config",
        )
    except NotPlainError as fault:
        raise fault.to_error("SCHEMA_INVALID", "config", key) from None
    return cast(Node, copy)
