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


class PassIdentifier:
    """Tells apart the passes that share one function. See `Identity` for the four sorts."""

    def __init__(self, passes: Sequence[Pass]) -> None:
        self._individuals = _with_identity(passes, "object", "closure")
        self.without_traits = [pass_ for pass_ in self._individuals if pass_.identity.traits is None]
        # By the name of the class (None for closures) and the names of the traits, and then by the traits' values.
        self._by_traits: dict[tuple[str | None, tuple[str, ...]], dict[tuple[str, ...], Pass]] = defaultdict(dict)
        for pass_ in self._individuals:
            self._index_by_traits(pass_)
        self._recognised: dict[int, tuple[weakref.ref[Any], Pass]] = {}  # by the id of the object
        self._by_class: dict[str, list[Pass]] = defaultdict(list)
        for pass_ in _with_identity(passes, "class"):
            self._by_class[pass_.identity.class_name[1]].append(pass_)
        self._for_any_receiver = next(iter(_with_identity(passes, "function")), None)
        self._for_no_receiver = next(iter(_with_identity(passes, "function", "class")), None)

    def _index_by_traits(self, pass_: Pass) -> None:
        identity = pass_.identity
        if identity.traits is None:
            return
        class_name = identity.class_name[1] if identity.kind == "object" else None
        names = tuple(name for name, _ in identity.traits)
        values = tuple(value for _, value in identity.traits)
        self._by_traits[class_name, names][values] = pass_

    def pass_of(self, frame: FrameType, receiver: Any) -> Pass | None:
        """The pass that the call in this frame belongs to, if any. `receiver` is a method's `self` or `cls`."""
        if (known := self._recognised.get(id(receiver))) and known[0]() is receiver:
            return known[1]
        if self._individuals and (individual := self._individual(frame, receiver)):
            if individual.identity.kind == "object":
                with suppress(TypeError):  # not every object can be referred to weakly
                    self._recognised[id(receiver)] = weakref.ref(receiver), individual
            return individual
        if self._by_class and (pass_ := self._of_nearest_class(receiver)):
            return pass_
        return self._for_no_receiver if receiver is None else self._for_any_receiver

    def _of_nearest_class(self, receiver: Any) -> Pass | None:
        """The pass that is the receiver's class, or else the nearest of its bases that is one."""
        own_class = receiver if isinstance(receiver, type) else type(receiver)
        for base in own_class.__mro__:
            namesakes = self._by_class.get(base.__qualname__, ())
            # The module counts only between namesakes, since one file can be imported under two names.
            for pass_ in namesakes:
                if len(namesakes) == 1 or pass_.identity.class_name[0] == base.__module__:
                    return pass_
        return None

    def _individual(self, frame: FrameType, receiver: Any) -> Pass | None:
        """The object or closure that is running, if it is a pass or a copy of one."""
        # State comes first, since it also recognises copies, such as those sent to another process.
        alike = self._with_same_traits(frame, receiver)
        if len(alike) == 1:
            return alike[0]
        for pass_ in self._individuals:
            identity = pass_.identity
            if any(_is_running(_follow(locator), identity, frame, receiver) for locator in identity.locators):
                return pass_
        return self._original_of(receiver)

    def _with_same_traits(self, frame: FrameType, receiver: Any) -> list[Pass]:
        """The passes whose traits are those of the receiver's attributes, or of the closure's variables."""
        alike = []
        for (class_name, names), passes in self._by_traits.items():
            if class_name in (None, type(receiver).__qualname__):
                state = frame.f_locals if class_name is None else attributes_of(receiver)
                values = tuple(trait(state[name]) if name in state else "" for name in names)
                if values in passes:
                    alike.append(passes[values])
        return alike

    def _original_of(self, receiver: Any) -> Pass | None:
        """The pass of which the receiver is a shallow copy, among those that no trait tells apart."""
        objects: dict[int, Any] = {}
        passes: dict[int, Pass] = {}
        for pass_ in _with_identity(self.without_traits, "object"):
            for value in map(_follow, pass_.identity.locators):
                if type(value) is type(receiver):
                    objects[id(value)] = value
                    passes[id(value)] = pass_
        if len(objects) < 2:
            return None
        original = sharing_parts(receiver, list(objects.values()))
        return None if original is None else passes[id(original)]


def _with_identity(passes: Sequence[Pass], *kinds: str) -> list[Pass]:
    return [pass_ for pass_ in passes if pass_.identity.kind in kinds]


def _follow(locator: Locator) -> Any:
    """The object that the locator leads to in this process, or None. What a call made is kept, so it is made once."""
    if locator in _made_by_call:
        return _made_by_call[locator]
    with suppress(Exception):  # its module is not imported, or not to the end
        value = locator.follow(sys.modules[locator.module])
        if locator.has_call:
            _made_by_call[locator] = value
        return value
    return None


def _is_running(value: Any, identity: Identity, frame: FrameType, receiver: Any) -> bool:
    """Whether this object or closure is the very one whose call the frame is running."""
    if value is None:
        return False
    if identity.kind == "closure":
        return getattr(unwrap(value), "__code__", None) is frame.f_code
    return (value.__self__ if isinstance(value, MethodType) else value) is receiver
