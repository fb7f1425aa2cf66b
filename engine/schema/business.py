"""A business schema, compiled once: each field's own rules, and the rules between fields.

Every rule is enforced or the schema is refused, because a rule that is skipped lets a wrong value look right.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from pydantic import JsonValue

from ..contract.config import Limits
from ..contract.errors import IntentError
from ..contract.plain import NotPlainError, plain_copy
from ..contract.sources import pointer
from ..contract.wire import JsonObject
from .describe import describe
from .dialect import invalid, raise_together, read_source, unsupported
from .inline import inline
from .keywords import Node, Schema, listed_values
from .models import ClassValidator, Failure, Model
from .openapi import with_components
from .rules import Rule, RuleReader, declared_fields
from .samples import Classes, classes_of, samples_for
from .secrets import holds_secret, masked
from .subschemas import applying, applying_to_fields, inside, member_schemas, takes_lists, unconditional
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
    """What kind of value a field takes."""

    refuses_lists: bool
    listed: list[JsonValue]


class BusinessSchema:
    def __init__(
        self,
        document: JsonObject,
        root: Schema,
        path: str,
        *,
        problems: Sequence[IntentError] = (),
        validator_for: Callable[[str, Schema], Validator] = lambda _, schema: Validator(schema),
        model: Model | None = None,
    ) -> None:
        """`root` is `document` written out. `problems` are those found so far, to be raised with any that are new."""
        found = list(problems)
        reader = RuleReader(root, path, found)
        raise_together(found)
        self.model = model
        self.document = document
        """What the model is shown and a trace records. It compiles to this same schema, less a class's validators."""
        descriptions = (node.get("description") for node in unconditional(root))
        self.description: str | None = next(filter(None, descriptions), None)
        self.fields = tuple(reader.own)
        self.own = {
            field: validator_for(field, each[0] if len(each) == 1 else {"allOf": each})
            for field, each in reader.own.items()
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
        self.secret = frozenset(field for field in self.fields if any(map(holds_secret, self._applying[field])))
        """The fields whose values stay out of questions, logs and `repr`."""

    def subschemas(self, path: Sequence[str | int]) -> list[JsonObject]:
        """Every subschema that may apply at a place, as `inline` writes it. `path[0]` is the field."""
        nodes = self._applying.get(str(path[0]), [])
        for step in path[1:]:
            nodes = inside(nodes, step, uncounted)
        return nodes

    def outline(self, field: str) -> Outline:
        """Worked out once, since a field can have thousands of branches and be asked for in every goal."""
        if field not in self._outlines:
            own = self.own[field].schema
            self._outlines[field] = Outline(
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

    def failures(self, values: Mapping[str, JsonValue], *, complete: bool) -> list[Failure]:
        """What a class's validators that read several fields say against `values`, each of which is legal alone.

        The model's own validators run only if the values are `complete`. A JSON Schema has no such validators.
        """
        if self.model is None:
            return []
        own = self._own_values(values)
        secrets = [own[field] for field in self.secret & own.keys()]
        found = self.model.failures(own, complete=complete and self.required <= own.keys())
        return [Failure(each.field, masked(each.message, secrets)) for each in found]

    def typed(self, values: Mapping[str, JsonValue]) -> Any:
        """The values as the application declared them. For a JSON Schema that is a copy."""
        own = self._own_values(values)
        return self.model.build(own) if self.model else copy.deepcopy(own)

    def _own_values(self, values: Mapping[str, JsonValue]) -> JsonObject:
        return {field: value for field, value in values.items() if field in self.own}

    def _link(self, tests: dict[str, list[Schema]], path: str) -> dict[str, Link]:
        samples = {field: samples_for([self.own[field].schema, *each]) for field, each in tests.items()}
        if sum(len(samples[field]) * len(each) for field, each in tests.items()) > MAX_SAMPLE_CHECKS:
            raise unsupported(path, f"needs over {MAX_SAMPLE_CHECKS} checks to sort its fields' values; split it")
        links: dict[str, Link] = {}
        for field, each in tests.items():
            compiled = [Validator(test) for test in each]
            links[field] = Link(compiled, classes_of(Validator(self.own[field].schema), compiled, samples[field]), [])
        for rule in self.rules:
            for field in rule.subjects:
                links[field].rules.append(rule)
        return links


def compile_schema(
    source: object, *, key: str | tuple[str, ...], limits: Limits, needs_fields: bool = True
) -> BusinessSchema:
    """Compile a JSON Schema, a class or a typed function. `key` is the setting that holds it, for errors."""
    path = pointer(key) if isinstance(key, str) else pointer(*key)
    try:
        if isinstance(source, Mapping):
            return _compile_document(cast(Mapping[str, Any], source), path, limits, needs_fields=needs_fields)
        if callable(source):
            return _compile_class(source, path, limits)
    except UncheckableError:
        raise unsupported(path, "has a pattern that backtracks too much on a field's name; simplify it") from None
    raise invalid(path, "should be a JSON Schema object, a pydantic class or a typed function")


def _compile_document(given: Mapping[str, Any], path: str, limits: Limits, *, needs_fields: bool) -> BusinessSchema:
    document = copy_document(given, path, limits)
    # A fragment of an OpenAPI document may bring along the components that it refers to.
    if isinstance(held := document.get("components"), dict) and isinstance(cast(Node, held).get("schemas"), dict):
        components = document.pop("components")["schemas"]
        document = with_components(document, components)
    source = read_source(document, path)
    try:
        root = inline(source, limits)
    except IntentError as problem:
        raise_together([*source.problems, problem])
        raise
    lists_fields = any("properties" in node for node in unconditional(root))
    if needs_fields and not lists_fields:
        raise_together(source.problems or [invalid(path, "should be an object schema with its fields in `properties`")])
    return BusinessSchema(document, root, path, problems=source.problems)


def _compile_class(source: Callable[..., Any], path: str, limits: Limits) -> BusinessSchema:
    model, *documents = describe(source, path)
    # A keyword that cannot be enforced is no problem here, since the class itself is run. It is kept as `x-keyword`.
    shown, bare = (read_source(copy_document(each, path, limits), path) for each in documents)
    root, shape = inline(shown, limits), inline(bare, limits)
    if not model.holds_fields:
        raise invalid(path, "should be a class with named fields")
    declared = declared_fields(root)
    cause = "is required, but has no JSON form; give it a default"
    hidden = [name for name, field in model.fields.items() if field.required and name not in declared]
    raise_together([unsupported(path + pointer(name), cause) for name in hidden])

    def validator_for(field: str, schema: Schema) -> Validator:
        parts = [each for node in unconditional(shape) for each in member_schemas(node, field)]
        complain = partial(model.complaint, field)
        return ClassValidator(schema, {"allOf": parts or [True]}, complain, secret=holds_secret(schema))

    return BusinessSchema(cast(Node, shown.places[path]), root, path, validator_for=validator_for, model=model)


def copy_document(source: object, path: str, limits: Limits) -> Node:
    what = path.removeprefix("/")
    try:
        plain = plain_copy(
            source,
            what=what,
            limit="maxSchemaBytes",
            max_bytes=limits.max_schema_bytes,
            max_depth=limits.max_depth,
            stage="config",
        )
    except NotPlainError as fault:
        raise invalid(path + pointer(*fault.steps), f"is {fault}, which JSON cannot carry") from None
    return cast(Node, plain)
