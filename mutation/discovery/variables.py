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
    """An index of live values, which tells where a pass is kept and what else shares its class or its `def`."""

    def __init__(self, variables: Iterable[Variable], written: Collection[int]) -> None:
        """`written` are the ids of the objects that an item of a table makes."""
        self._written = written
        self._families: dict[type, tuple[dict[int, Any], list[Any]]] = {}
        self._homes: dict[int, list[Locator]] = defaultdict(list)
        self._of_type: dict[type, dict[int, Any]] = defaultdict(dict)
        self._states: dict[object, dict[int, Traits | None]] = {}
        for value, locator, _ in variables:
            self._of_type[type(value)][id(value)] = value
            if locator and len(locator.steps) == 1:
                self._homes[id(value)].append(locator)

    def homes(self, value: Any) -> list[Locator]:
        """The module variables that hold this very value."""
        return self._homes.get(id(value), [])

    def objects(self, kind: type) -> Collection[Any]:
        """The objects of just this class, without the copies among them."""
        return self._without_copies(kind)[1]

    def original(self, value: Any) -> Any:
        """The object that this one is a copy of, or else itself."""
        return self._without_copies(type(value))[0].get(id(value), value)

    def _without_copies(self, kind: type) -> tuple[dict[int, Any], list[Any]]:
        """Divides the objects of a class into copies, each with its original by its id, and all the others.

        A copy has the functions and the state of another object, and no variable or item of its own that makes it.
        """
        if kind in self._families:
            return self._families[kind]
        originals: dict[int, Any] = {}
        for group in _groups_of_equals(self._of_type[kind].values()):
            originals |= self._originals_in(group)
        others = [value for key, value in self._of_type[kind].items() if key not in originals]
        return self._families.setdefault(kind, (originals, others))

    def _originals_in(self, group: list[Any]) -> dict[int, Any]:
        """For the id of each copy among these equal objects, the object that it was copied from, if that is clear."""
        made = [value for value in group if self.homes(value) or id(value) in self._written]
        if not made:
            made = group[:1]
        originals = {}
        for value in group:
            if any(value is one for one in made):
                continue
            original = made[0] if len(made) == 1 else sharing_parts(value, made)
            if original is not None:
                originals[id(value)] = original
        return originals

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
        """The state that tells the value from the other members of its family, or None if nothing does.

        `family` is their class or their `def`. The answers for all members are kept under it.
        """
        if id(value) not in self._states.get(family, ()):
            self._states[family] = _telling_traits({id(one): state_of(one) for one in (*members, value)})
        return self._states[family][id(value)]


def _groups_of_equals(values: Iterable[Any]) -> Iterable[list[Any]]:
    """Groups the objects that hold functions, by those very functions and by the rest of their state."""
    groups: dict[object, list[Any]] = defaultdict(list)
    for value in values:
        # A bound method is a new object at each look-up, so it counts as its function and its receiver.
        functions = tuple(
            (id(getattr(f, "__func__", f)), id(getattr(f, "__self__", None))) for f in functions_in(value)
        )
        if functions:
            groups[functions, tuple(map(trait, attributes_of(value).values()))].append(value)
    return groups.values()


def _telling_traits(states: dict[int, dict[str, Any]]) -> dict[int, Traits | None]:
    """For each of these states, the parts in which the states differ. None for one that another equals."""
    described = {key: {name: trait(value) for name, value in state.items()} for key, state in states.items()}
    names = sorted({name for state in described.values() for name in state})
    telling = [name for name in names if len({state.get(name) for state in described.values()}) > 1]
    traits = {key: tuple((name, state.get(name, "")) for name in telling) for key, state in described.items()}
    counts = Counter(traits.values())
    return {key: own if counts[own] == 1 else None for key, own in traits.items()}
