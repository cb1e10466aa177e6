"""Decides which pass, of those that share a function, a call belongs to."""

import sys
import weakref
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType, MethodType
from typing import Any

from ..discovery.objects import attributes_of, sharing_parts, trait, unwrap
from ..model.catalog import Identity, Locator, Pass

_made_by_call: dict[Locator, Any] = {}


class Claimants:
    """The passes that share one function."""

    def __init__(self, passes: Sequence[Pass]) -> None:
        self._individuals = [pass_ for pass_ in passes if pass_.identity.kind in ("object", "closure")]
        self.without_traits = [pass_ for pass_ in self._individuals if pass_.identity.traits is None]
        self._by_traits: dict[tuple[str | None, tuple[str, ...]], dict[tuple[str, ...], Pass]] = defaultdict(dict)
        for pass_ in self._individuals:
            if (traits := pass_.identity.traits) is not None:
                kind = pass_.identity.class_name[1] if pass_.identity.kind == "object" else None
                self._by_traits[kind, tuple(name for name, _ in traits)][tuple(value for _, value in traits)] = pass_
        self._recognised: dict[int, tuple[weakref.ref[Any], Pass]] = {}
        self._by_class: dict[str, list[Pass]] = defaultdict(list)
        for pass_ in passes:
            if pass_.identity.kind == "class":
                self._by_class[pass_.identity.class_name[1]].append(pass_)
        self._function = next((pass_ for pass_ in passes if pass_.identity.kind == "function"), None)
        self._static = next((pass_ for pass_ in passes if pass_.identity.kind in ("function", "class")), None)

    def of(self, frame: FrameType, receiver: Any) -> Pass | None:
        if (known := self._recognised.get(id(receiver))) and known[0]() is receiver:
            return known[1]
        if self._individuals and (individual := self._individual(frame, receiver)):
            with suppress(TypeError):  # not every object can be referred to weakly
                if individual.identity.kind == "object":
                    self._recognised[id(receiver)] = weakref.ref(receiver), individual
            return individual
        for kind in (receiver if isinstance(receiver, type) else type(receiver)).__mro__ if self._by_class else ():
            named = self._by_class.get(kind.__qualname__, ())
            # The module counts only between namesakes, since one file can be imported under two names.
            for pass_ in named:
                if len(named) == 1 or pass_.identity.class_name[0] == kind.__module__:
                    return pass_
        return self._static if receiver is None else self._function

    def _individual(self, frame: FrameType, receiver: Any) -> Pass | None:
        # State comes first, since it also recognises copies, such as those sent to another process.
        alike: list[Pass] = []
        for (kind, names), passes in self._by_traits.items():
            if kind in (None, type(receiver).__qualname__):
                state = frame.f_locals if kind is None else attributes_of(receiver)
                values = tuple(trait(state[name]) if name in state else "" for name in names)
                alike += filter(None, [passes.get(values)])
        if len(alike) == 1:
            return alike[0]
        for pass_ in self._individuals:
            identity = pass_.identity
            if any(_is_running(_follow(locator), identity, frame, receiver) for locator in identity.locators):
                return pass_
        originals = {
            id(value): (value, pass_)
            for pass_ in self.without_traits
            for value in map(_follow, pass_.identity.locators)
            if pass_.identity.kind == "object" and type(value) is type(receiver)
        }
        original = sharing_parts(receiver, [value for value, _ in originals.values()]) if len(originals) > 1 else None
        return None if original is None else originals[id(original)][1]


def _follow(locator: Locator) -> Any:
    if locator in _made_by_call:
        return _made_by_call[locator]
    with suppress(Exception):  # its module is not imported, or not to the end
        value = locator.follow(sys.modules[locator.module])
        if any(step == "call" for step, _ in locator.steps):
            _made_by_call[locator] = value
        return value
    return None


def _is_running(value: Any, identity: Identity, frame: FrameType, receiver: Any) -> bool:
    if value is None:
        return False
    if identity.kind == "closure":
        return getattr(unwrap(value), "__code__", None) is frame.f_code
    return (value.__self__ if isinstance(value, MethodType) else value) is receiver
