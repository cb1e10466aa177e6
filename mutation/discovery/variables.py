"""What the compiler's modules and registries hold: the homes of a pass, and its siblings."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from types import FunctionType
from typing import Any

from ..model.catalog import Locator, Traits
from .objects import attributes_of, functions_in, sharing_parts, trait, unwrap
from .source import locate

Variable = tuple[Any, Locator | None, str]


class Variables:
    def __init__(self, variables: Iterable[Variable], written: Collection[int]) -> None:
        """`written` are the ids of the objects that an item of a table makes."""
        self._written = written
        self._families: dict[type, tuple[dict[int, Any], list[Any]]] = {}
        self._homes: dict[int, list[Locator]] = defaultdict(list)
        self._of_type: dict[type, dict[int, Any]] = defaultdict(dict)
        self._states: dict[object, dict[int, Traits | None]] = {}
        for value, way, _ in variables:
            self._of_type[type(value)][id(value)] = value
            if way and len(way.steps) == 1:
                self._homes[id(value)].append(way)

    def homes(self, value: Any) -> list[Locator]:
        """The module variables that hold it."""
        return self._homes.get(id(value), [])

    def objects(self, kind: type) -> Collection[Any]:
        """Without copies."""
        return self._without_copies(kind)[1]

    def original(self, value: Any) -> Any:
        return self._without_copies(type(value))[0].get(id(value), value)

    def _without_copies(self, kind: type) -> tuple[dict[int, Any], list[Any]]:
        """A copy has the functions and the state of another, and no place of its own that makes it."""
        if kind in self._families:
            return self._families[kind]
        alike: dict[object, list[Any]] = defaultdict(list)
        for value in self._of_type[kind].values():
            if functions := tuple(functions_in(value)):
                held = tuple((id(getattr(f, "__func__", f)), id(getattr(f, "__self__", None))) for f in functions)
                alike[held, tuple(map(trait, attributes_of(value).values()))].append(value)
        originals: dict[int, Any] = {}
        for group in alike.values():
            made = [value for value in group if self.homes(value) or id(value) in self._written] or group[:1]
            for value in group:
                if not any(value is one for one in made):
                    original = made[0] if len(made) == 1 else sharing_parts(value, made)
                    originals |= {} if original is None else {id(value): original}
        others = [value for key, value in self._of_type[kind].items() if key not in originals]
        return self._families.setdefault(kind, (originals, others))

    @cached_property
    def closures(self) -> dict[object, dict[int, FunctionType]]:
        """The functions that each `def` or lambda has made."""
        made: dict[object, dict[int, FunctionType]] = defaultdict(dict)
        for values in list(self._of_type.values()):
            for function in map(unwrap, filter(callable, values.values())):
                if isinstance(function, FunctionType) and "<" in function.__code__.co_qualname:
                    made[locate(function)][id(function)] = function
        return made

    def traits(
        self, value: Any, family: object, members: Collection[Any], state_of: Callable[[Any], dict[str, Any]]
    ) -> Traits | None:
        """The state that tells it from the other members, if any does."""
        if id(value) not in self._states.get(family, ()):
            states = {id(one): {n: trait(held) for n, held in state_of(one).items()} for one in (*members, value)}
            names = set().union(*states.values())
            telling = sorted(name for name in names if len({state.get(name) for state in states.values()}) > 1)
            traits = {key: tuple((n, state.get(n, "")) for n in telling) for key, state in states.items()}
            counts = Counter(traits.values())
            self._states[family] = {key: own if counts[own] == 1 else None for key, own in traits.items()}
        return self._states[family][id(value)]
