"""Decides which pass, of those that share a function, a call belongs to."""

import os
import sys
import weakref
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from types import FrameType, MethodType
from typing import Any

from ..discovery.objects import attributes_of, sharing_parts, trait, unwrap
from ..model.catalog import Identity, Locator, Pass

_made_by_call: dict[Locator, Any] = {}


class PassIdentifier:
    """Tells apart the passes that share one function, as `Fold(ints)` and `Fold(floats)` share `Fold.run`.

    A pass is a function, a class, one object of a class, or one closure of a `def`. The last two are recognised by
    their traits, which are the values of the attributes or captured variables in which they differ.
    """

    def __init__(self, passes: Sequence[Pass]) -> None:
        """Indexes the passes that share one function, so that each call can quickly be given to one of them."""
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
        """Files an object or a closure under its traits, the values that tell it from its siblings, if it has any."""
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
            for pass_ in namesakes:
                if pass_.identity.class_name[0] == base.__module__:
                    return pass_
            if len(namesakes) == 1 and _may_be_from(namesakes[0].file, base.__module__):
                return namesakes[0]
        return None

    def _individual(self, frame: FrameType, receiver: Any) -> Pass | None:
        """The pass that this call belongs to, among those that are one object of a class or one closure of a `def`.

        `receiver` is the method's `self`. A copy of such an object counts as its original.
        """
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
        """The passes that the running object or closure could be, going by the values of its attributes or variables.

        Only its traits are compared: the values in which those passes differ, as `level` in `Opt(1)` and `Opt(2)`.
        """
        alike = []
        for (class_name, names), passes in self._by_traits.items():
            if class_name in (None, type(receiver).__qualname__):
                state = frame.f_locals if class_name is None else attributes_of(receiver)
                values = tuple(trait(state[name]) if name in state else "" for name in names)
                if values in passes:
                    alike.append(passes[values])
        return alike

    def _original_of(self, receiver: Any) -> Pass | None:
        """The pass of which the running object, `receiver`, is a shallow copy, or None if that is not clear.

        It is the last resort for objects whose attributes look alike. A copy still shares parts with its original.
        """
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


@cache
def _may_be_from(file: str, module: str) -> bool:
    """Whether a running module may be this file of a pass, which can be imported under two names."""
    own_file = getattr(sys.modules.get(module), "__file__", None)
    return own_file is None or os.path.realpath(own_file) == os.path.realpath(file)


def _follow(locator: Locator) -> Any:
    """Finds a pass's object in this process by its locator, a path such as `module.PASSES[2]`. None if that fails.

    Where the path holds a call, its result is kept, so that the compiler's code runs only once for this.
    """
    if locator in _made_by_call:
        return _made_by_call[locator]
    with suppress(Exception):  # its module is not imported, or not to the end
        value = locator.follow(sys.modules[locator.module])
        if locator.has_call:
            _made_by_call[locator] = value
        return value
    return None


def _is_running(value: Any, identity: Identity, frame: FrameType, receiver: Any) -> bool:
    """Whether the call in `frame`, whose `self` is `receiver`, is a call of this very object or closure, `value`.

    Closures are told by their code, since the probes give each one a code object of its own.
    """
    if value is None:
        return False
    if identity.kind == "closure":
        return getattr(unwrap(value), "__code__", None) is frame.f_code
    return (value.__self__ if isinstance(value, MethodType) else value) is receiver
