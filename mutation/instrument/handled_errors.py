"""Tells whether a rule has declined by raising an exception that the compiler itself handles, such as `NoMatch`."""

from itertools import islice
from traceback import walk_stack
from types import FrameType

_MOST_CALLERS = 4  # decorators and other wrappers stand between a rule and the code that tries it


def is_awaited_by_caller(error: BaseException, frame: FrameType) -> bool:
    """Whether a near caller of the pass in `frame` names the class of this exception, and is no part of a test."""
    name = type(error).__name__
    for caller, _ in islice(walk_stack(frame.f_back), _MOST_CALLERS):
        module = str(caller.f_globals.get("__name__")).rpartition(".")[2]
        if "test" in module:
            return False
        if name in caller.f_code.co_names:
            return True
    return False
