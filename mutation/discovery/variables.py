"""What the compiler's modules and registries hold: where a pass is kept, and what else shares its code."""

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

    def __init__(self, variables: Iterable[Variable], made_in_table: Collection[int]) -> None:
        """Indexes `variables`: live values, each with the path to it and a name.

        `made_in_table` has the ids of the objects that a call within a table makes, as in `[Unroll(2)]`. Such an object
        is never taken for a copy of another.
        """
        self._made_in_table = made_in_table
        self._copies_by_class: dict[type, tuple[dict[int, Any], list[Any]]] = {}
        self._homes: dict[int, list[Locator]] = defaultdict(list)
        self._of_type: dict[type, dict[int, Any]] = defaultdict(dict)
        self._traits_by_family: dict[object, dict[int, Traits | None]] = {}
        for value, locator, _ in variables:
            self._of_type[type(value)][id(value)] = value
            if locator and len(locator.steps) == 1:
                self._homes[id(value)].append(locator)

    def homes(self, value: Any) -> list[Locator]:
        """The module variables that hold this very value."""
        return self._homes.get(id(value), [])

    def objects(self, kind: type) -> Collection[Any]:
        """The objects of just this class that the compiler holds, without the copies among them."""
        return self._without_copies(kind)[1]

    def original(self, value: Any) -> Any:
        """The object that this one is a copy of, or else itself."""
        return self._without_copies(type(value))[0].get(id(value), value)

    def _without_copies(self, kind: type) -> tuple[dict[int, Any], list[Any]]:
        """Divides the objects of a class into copies and the rest, so that a copied pass is not listed as another pass.

        It gives the original for the id of each copy, and a list of the rest. A copy has the functions and the state of
        another object, and neither a variable nor a call in a table of its own.
        """
        if kind in self._copies_by_class:
            return self._copies_by_class[kind]
        originals: dict[int, Any] = {}
        for group in _groups_of_equals(self._of_type[kind].values()):
            originals |= self._originals_in(group)
        others = [value for key, value in self._of_type[kind].items() if key not in originals]
        return self._copies_by_class.setdefault(kind, (originals, others))

    def _originals_in(self, group: list[Any]) -> dict[int, Any]:
        """For the id of each copy among these equal objects, the object that it was copied from, if that is clear.

        The originals are those that a module variable holds or a call in a table makes, or else just the first.
        """
        made = [value for value in group if self.homes(value) or id(value) in self._made_in_table]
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
        """For each nested `def` and each lambda, the live functions that it has made, by their ids.

        The key is what `locate` gives: the file and the syntax node. Passes under one key share their code.
        """
        made: dict[object, dict[int, FunctionType]] = defaultdict(dict)
        for values in list(self._of_type.values()):
            for function in map(unwrap, filter(callable, values.values())):
                if isinstance(function, FunctionType) and "<" in function.__code__.co_qualname:
                    made[locate(function)][id(function)] = function
        return made

    def traits(
        self, value: Any, family: object, members: Collection[Any], state_of: Callable[[Any], dict[str, Any]]
    ) -> Traits | None:
        """The state that tells a pass from others with the same code, as `factor` tells `Unroll(2)` from `Unroll(4)`.

        It is None if nothing does. `members` are the objects or closures that share the code, and `family` is their
        class or their `def`, under which the answers are kept. `state_of` reads the attributes or captured variables of
        one.
        """
        if id(value) not in self._traits_by_family.get(family, ()):
            self._traits_by_family[family] = _telling_traits({id(one): state_of(one) for one in (*members, value)})
        return self._traits_by_family[family][id(value)]


def _groups_of_equals(values: Iterable[Any]) -> Iterable[list[Any]]:
    """Groups objects that may be copies of each other: they hold the very same functions, and have a like state.

    An object that holds no function is in no group.
    """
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
    """For each of several objects or closures that share their code, the variables that set it apart, described.

    `states` has the attributes or captured variables of each, by its id. The answer is None for one that another equals
    in all of them.
    """
    described = {key: {name: trait(value) for name, value in state.items()} for key, state in states.items()}
    names = sorted({name for state in described.values() for name in state})
    telling = [name for name in names if len({state.get(name) for state in described.values()}) > 1]
    traits = {key: tuple((name, state.get(name, "")) for name in telling) for key, state in described.items()}
    counts = Counter(traits.values())
    return {key: own if counts[own] == 1 else None for key, own in traits.items()}
