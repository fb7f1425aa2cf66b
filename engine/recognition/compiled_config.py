"""An instance's configuration with its schemas compiled: which fields a goal has, and which a request selects."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import JsonValue

from ..contract.config import IntentConfig, OutputOptions
from ..contract.errors import ErrorDetails, IntentError, error_at
from ..contract.request import Request
from ..contract.result import IntentResult
from ..contract.snapshot import Goal, Snapshot
from ..contract.sources import pointer
from ..contract.wire import JsonObject
from ..schema.actions import compile_actions, facts_schema
from ..schema.business import BusinessSchema, compile_schema
from ..schema.secrets import conceal

_MAX_NAMES_IN_MESSAGE = 400

_State = TypeVar("_State", IntentResult, Snapshot)


class CompiledConfig:
    def __init__(self, config: IntentConfig) -> None:
        self.config = config
        if config.actions is not None and config.field_schema is not None:
            raise error_at("CONFIG_INVALID", "config", "/actions", "is given beside schema; keep one of them")
        self.actions = {} if config.actions is None else compile_actions(config.actions, config.limits)
        self.schema = facts_schema(self.actions) if self.actions else self._compile(config.field_schema, "schema")
        """What facts are held against. With `actions` it has the fields of them all; a goal's is `schema_for`."""
        self.labels = self._compile(config.extension_schema, "extensionSchema")
        self.fields = self.schema.fields if self.schema else ()
        self.secret = self.schema.secret if self.schema else frozenset[str]()
        schemas = [each for each in (*self.actions.values(), self.schema, self.labels) if each]
        self.has_classes = any(each.model for each in schemas)
        """Whether checks run the application's own code, which `settings` cannot record."""
        self.rule_count = max((len(each.rules) for each in schemas), default=0)
        """The most rules between fields that one goal can meet."""
        self._check_together()

    def schema_for(self, action: str | None) -> BusinessSchema | None:
        """The schema of a goal that has this action. With `actions`, a goal that has none has no fields."""
        return self.actions.get(action or "") if self.actions else self.schema

    def undeclared(self, action: str | None) -> str | None:
        """The hint for a violation, if this instance declares its actions and this is not one of them."""
        if action is None or not self.actions or action in self.actions:
            return None
        known = ", ".join(self.actions)[:_MAX_NAMES_IN_MESSAGE]
        return f"No such action is declared. Leave `action` out if none of `actions` fits: {known}."

    def check_selection(self, request: Request) -> None:
        if request.fields and not self.schema:
            cause = "selects fields, but this instance has no schema; configure one, or leave fields out"
            raise error_at("SCHEMA_NOT_CONFIGURED", "input", "/fields", cause)
        if request.output and request.output.extensions and not self.labels:
            cause = "is on, but this instance has no extensionSchema; configure one, or switch it off"
            raise error_at("SCHEMA_NOT_CONFIGURED", "input", "/output/extensions", cause)
        if isinstance(request.fields, list) and (unknown := set(request.fields).difference(self.fields)):
            index = next(index for index, name in enumerate(request.fields) if name in unknown)
            known = ", ".join(self.fields)[:_MAX_NAMES_IN_MESSAGE]
            message = f"fields names {request.fields[index][:64]!r}, which the schema does not have. It has: {known}."
            raise IntentError("FIELD_UNKNOWN", message, "input", ErrorDetails(path=f"/fields/{index}"))

    def output_for(self, request: Request) -> OutputOptions:
        return request.output.over(self.config.default_output) if request.output else self.config.default_output

    def selects_all(self, request: Request) -> bool:
        return request.fields == "all" or (request.fields is None and bool(self.actions))

    def fields_for(self, request: Request) -> tuple[str, ...]:
        """The selected fields, of whatever action."""
        return self.fields if self.selects_all(request) else tuple(dict.fromkeys(request.fields or ()))

    def goal_fields(self, request: Request, action: str | None) -> tuple[str, ...]:
        """The selected fields of one goal. A class cannot be built without its required ones, so they always count."""
        schema = self.schema_for(action)
        if schema is None or self.selects_all(request):
            return schema.fields if schema else ()
        needed = schema.required if self.actions and schema.model else frozenset[str]()
        chosen = (field for field in request.fields or () if field in schema.own)
        return tuple(dict.fromkeys([*chosen, *(field for field in schema.fields if field in needed)]))

    def labels_for(self, request: Request) -> tuple[str, ...]:
        return self.labels.fields if self.labels and self.output_for(request).extensions else ()

    def typed(self, goal: Goal) -> Any:
        """A goal's inputs in the form that declared them, or None for a goal that is no action."""
        schema = self.schema_for(goal.action)
        if schema is None or (goal.action is None and not goal.inputs):
            return None
        return schema.typed(goal.inputs)

    def conceal(self, state: _State) -> _State:
        """The same result or snapshot, whose `repr` now shows no value of a secret field."""
        if self.secret:
            conceal(state, self._secrets_of(state) if isinstance(state, IntentResult) else self.secrets_in(state))
        return state

    def secrets_in(self, state: Snapshot) -> Iterator[JsonValue]:
        """The values of secret fields: stored, in doubt, or named by a prohibition."""
        holders = [goal.inputs for goal in state.walk()]
        holders += (
            each.values or {} for rule in state.all_constraints() for each in (rule.origin, rule.forbids) if each
        )
        yield from (values.get(field) for values in holders for field in self.secret)
        drafts = (draft for goal in state.walk() for draft in goal.drafts if draft.field in self.secret)
        yield from (value for draft in drafts for value in (draft.before, draft.proposed))

    def _secrets_of(self, result: IntentResult) -> Iterator[JsonValue]:
        yield from self.secrets_in(result.effective)
        yield from (result.turn.facts.get(field) for field in self.secret)
        # The user may have spelled a value otherwise than it is stored.
        for report in (each for each in result.field_results if each.field in self.secret):
            yield from (report.raw_text, *(source.quote for source in report.source_refs or ()))
        places = {pointer(holder, field) for holder in ("inputs", "drafts") for field in self.secret}
        for delta in (each for change in result.turn.changes for each in change.deltas or () if each.path in places):
            draft = delta.before if delta.path.startswith("/drafts") and isinstance(delta.before, dict) else None
            yield [draft.get("before"), draft.get("proposed")] if draft else delta.before

    def settings(self) -> JsonObject:
        """The configuration as JSON that `Intent` takes. It has no executor, and a class stands as its JSON Schema."""
        settings = self.config.to_dict()
        if not self.config.language_set:
            del settings["language"]
        if self.actions:
            settings["actions"] = {name: action.document for name, action in self.actions.items()}
        elif self.schema:
            settings["schema"] = self.schema.document
        if self.labels:
            settings["extensionSchema"] = self.labels.document
        return settings

    def _compile(self, source: object, key: str) -> BusinessSchema | None:
        return None if source is None else compile_schema(source, key=key, limits=self.config.limits)

    def _check_together(self) -> None:
        """Refuse settings that are each well formed, but contradict one another."""
        for name in self.labels.fields if self.labels else ():
            if name in self.fields:
                path = pointer("extensionSchema", "properties", name)
                raise error_at("CONFIG_INVALID", "config", path, "is also the name of a field; rename one of them")
        if self.config.default_output.extensions and not self.labels:
            cause = "is on, but there is no extensionSchema; add one"
            raise error_at("SCHEMA_NOT_CONFIGURED", "config", "/defaultOutput/extensions", cause)
        for index, action in enumerate((self.config.semantics and self.config.semantics.actions) or ()):
            if self.undeclared(action.name):
                path = pointer("semantics", "actions", index, "name")
                raise error_at("CONFIG_INVALID", "config", path, "is not one of `actions`; declare it, or remove it")
