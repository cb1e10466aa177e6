"""Tells what sort of function a frame runs, without running any of the project's code."""

import inspect
from types import CodeType, FrameType, FunctionType
from typing import Any


def code_of_dispatcher(frame: FrameType) -> CodeType | None:
    """The code of the `singledispatch` function of its module for which a private function is registered, if any."""
    code = frame.f_code
    if not code.co_qualname.startswith("_") or "." in code.co_qualname:
        return None
    functions = [value for value in list(frame.f_globals.values()) if type(value) is FunctionType]
    dispatchers = [function for function in functions if {"registry", "dispatch"} <= vars(function).keys()]
    for dispatcher in dispatchers:
        implementations = [each for each in vars(dispatcher)["registry"].values() if type(each) is FunctionType]
        codes: list[CodeType] = [each.__code__ for each in implementations]  # the dispatcher's own comes first
        if any(each is code for each in codes) and codes[0].co_filename == code.co_filename:
            return codes[0]
    return None


def could_be_a_pass(code: CodeType) -> bool:
    """Whether this is a function that takes something, other than an operator or the like."""
    if code.co_flags & inspect.CO_ASYNC_GENERATOR:
        return False
    is_special = code.co_name.startswith(("__", "<")) and code.co_name not in ("__call__", "__init__", "<lambda>")
    return not is_special and code.co_argcount + code.co_kwonlyargcount > 0


def is_method(code: CodeType, frame: FrameType) -> bool:
    """Whether this frame's first argument, be it called `self` or not, says on whose behalf it runs.

    That is an object of the class that defines it, or the `cls` of a public class method that several classes have.
    """
    owner = code.co_qualname.rpartition(".")[0]
    if not owner or code.co_argcount == 0:
        return False
    if code.co_varnames[0] == "self":
        return True
    first: Any = frame.f_locals.get(code.co_varnames[0])
    definers = [each for each in class_of(first).__mro__ if each.__qualname__ == owner]
    if is_class_object(first):
        return any(_is_shared_class_method(code.co_name, definer, first) for definer in definers)
    members = [vars(definer).get(code.co_name) for definer in definers]
    return any(not isinstance(member, staticmethod) for member in members)


def _is_shared_class_method(name: str, definer: type, called_on: type) -> bool:
    """Whether `definer` has a public class method of this name that other classes inherit, or also define."""
    if name.startswith("_") or not isinstance(vars(definer).get(name), classmethod):
        return False
    is_overriding = sum(name in vars(each) for each in called_on.__mro__) > 1
    return is_overriding or bool(type.__subclasses__(definer))


def is_property(code: CodeType, frame: FrameType) -> bool:
    """Whether this frame of a method computes an attribute of its object, so that nobody called it."""
    if code.co_argcount != 1:
        return False
    member = inspect.getattr_static(type(frame.f_locals.get(code.co_varnames[0])), code.co_name, None)
    return "property" in type(member).__name__.lower()


def class_of(receiver: Any) -> type:
    """The class on whose behalf a method runs: that of its `self`, or its `cls`."""
    return receiver if is_class_object(receiver) else type(receiver)


def is_class_object(value: Any) -> bool:
    """Whether a value is itself a class."""
    return issubclass(type(value), type)  # `isinstance` could run the project's code
