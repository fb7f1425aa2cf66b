"""An oracle that shares nothing with the engine: it lists whole objects, and asks another validator about them."""

from functools import cache
from itertools import combinations, product

from jsonschema import Draft202012Validator

# Every bound and constant in the random schemas is 1 or 3, so these values reach every class.
KINDS = {
    "boolean": ({"type": "boolean"}, [True, False]),
    "enum": ({"enum": ["x", "y", "z"]}, ["x", "y", "z"]),
    "integer": ({"type": "integer", "minimum": 0}, [0, 1, 2, 3, 4]),
    "number": ({"type": "number", "exclusiveMinimum": 1, "maximum": 3}, [1.5, 2, 3]),
    "string": ({"type": "string", "minLength": 1}, ["x", "y", "w", "ww", "www", "wwww"]),
}
JOINT = ("not", "anyOf", "oneOf", "minProperties", "maxProperties")


class Oracle:
    def __init__(self, rules, kinds, absent):
        self.rules = rules
        self.domains = {field: KINDS[kind][1] for field, kind in kinds.items()}
        self.absent = absent
        self.validator = Draft202012Validator(True)
        self.broken = cache(self._broken)
        self.conflict = cache(self._conflict)
        self.joint = {}

    def holds(self, schema, value):
        return self.validator.evolve(schema=schema).is_valid(value)

    def completions(self, known, free):
        free = [field for field in free if field not in known]
        for values in product(*([None, *self.domains[field]] for field in free)):
            yield known | {field: value for field, value in zip(free, values, strict=True) if value is not None}

    def _broken(self, items):
        return list(self._breaches(self.rules, dict(items)))

    def _breaches(self, schema, world):
        for field, rule in schema.get("properties", {}).items():
            if field in world and not self.holds(rule, world[field]):
                yield "value", field
        yield from (("missing", field) for field in schema.get("required", ()) if field not in world)
        for keyword in JOINT:
            if keyword in schema and not self.holds({keyword: schema[keyword]}, world):
                self.joint[id(schema), keyword] = {keyword: schema[keyword]}
                yield "joint", (id(schema), keyword)
        for branch in self._branches(schema, world):
            yield from self._breaches(branch, world)

    def _branches(self, schema, world):
        yield from schema.get("allOf", ())
        if "if" in schema:
            yield schema.get("then" if self.holds(schema["if"], world) else "else", {})
        for field, need in (schema.get("dependentRequired", {}) | schema.get("dependentSchemas", {})).items():
            if field in world:
                yield {"required": need} if isinstance(need, list) else need

    def _can_hold(self, joint, known, free):
        return any(self.holds(self.joint[joint], world) for world in self.completions(known, free))

    def _conflict(self, joint, items):
        """Who is blamed for a broken joint rule: the smallest sets of known values that rule it out, else a gap."""
        known = dict(items)
        if self._can_hold(joint, known, self.domains):
            return "unknown" if self._can_hold(joint, known, self.domains.keys() - self.absent) else set()
        if not self._can_hold(joint, {}, self.domains):
            raise NoWorldError
        for size in range(1, len(known) + 1):
            groups = [{field: known[field] for field in group} for group in combinations(known, size)]
            if guilty := [group for group in groups if not self._can_hold(joint, group, self.domains)]:
                return {field for group in guilty for field in group}
        raise AssertionError("all the known values together are a conflict")

    def worlds(self, known):
        """Each possible world, with the known fields that are illegal in it."""
        found = []
        for world in self.completions(known, [field for field in self.domains if field not in self.absent]):
            blamed, possible = set(), True
            for kind, subject in self.broken(tuple(sorted(world.items()))):
                if kind == "joint":
                    culprits = self.conflict(subject, tuple(sorted(known.items())))
                    possible &= culprits != "unknown"
                    blamed |= culprits if possible else set()
                elif subject in known:
                    blamed.add(subject)
                else:
                    possible &= subject in self.absent
            if possible:
                found.append((world, blamed))
        if not found:
            raise NoWorldError
        return found

    def verdict(self, field, known):
        illegal = [field in blamed for _, blamed in self.worlds(known)]
        return "never" if all(illegal) else "sometimes" if any(illegal) else "always"

    def requires(self, field, known):
        return all(field in world for world, _ in self.worlds(known))


class NoWorldError(Exception):
    """A rule contradicts itself, or those on the unknown fields contradict each other."""
