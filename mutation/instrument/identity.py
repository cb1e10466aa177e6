"""Decides which pass, of those that share a function, a call belongs to."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import FrameType, MethodType
from typing import Any

from ..discovery.objects import attributes_of, trait, unwrap
from ..model.catalog import Identity, Locator, Pass

_made_by_call: dict[Locator, Any] = {}


def claimant(passes: Sequence[Pass], frame: FrameType, receiver: Any, variables: Mapping[str, Any]) -> Pass | None:
    individuals = [pass_ for pass_ in passes if pass_.identity.kind in ("object", "closure")]
    # State comes first, since it also recognises copies, such as those sent to another process.
    alike = [pass_ for pass_ in individuals if _has_traits(pass_.identity, receiver, variables)]
    if len(alike) == 1:
        return alike[0]
    for pass_ in individuals:
        if any(_is_running(_follow(locator), pass_.identity, frame, receiver) for locator in pass_.identity.locators):
            return pass_
    by_class = [pass_ for pass_ in passes if pass_.identity.kind == "class"]
    for kind in (receiver if isinstance(receiver, type) else type(receiver)).__mro__ if by_class else ():
        named = [pass_ for pass_ in by_class if pass_.identity.class_name[1] == kind.__qualname__]
        # The module counts only between namesakes, since one file can be imported under two names.
        for pass_ in named:
            if len(named) == 1 or pass_.identity.class_name[0] == kind.__module__:
                return pass_
    is_static = receiver is None
    return next((p for p in passes if p.identity.kind == "function" or (is_static and p in by_class)), None)


def _has_traits(identity: Identity, receiver: Any, variables: Mapping[str, Any]) -> bool:
    if identity.traits is None:
        return False
    if identity.kind == "object" and type(receiver).__qualname__ != identity.class_name[1]:
        return False
    state = attributes_of(receiver) if identity.kind == "object" else variables
    return all(name in state and trait(state[name]) == value for name, value in identity.traits)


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
