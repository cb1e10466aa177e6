"""Tells whether a rule has declined by raising an exception that the compiler itself handles, such as `NoMatch`."""

import dis
from functools import cache
from itertools import islice
from traceback import walk_stack
from types import CodeType, FrameType

_MOST_CALLERS = 4  # decorators and other wrappers stand between a rule and the code that tries it


def is_awaited_by_caller(error: BaseException, frame: FrameType) -> bool:
    """Whether a near caller of the pass in `frame` may handle this exception by its class, and is no test."""
    name = type(error).__name__
    for caller, _ in islice(walk_stack(frame.f_back), _MOST_CALLERS):
        module = str(caller.f_globals.get("__name__")).rpartition(".")[2]
        if "test" in module:
            return False
        if name in caller.f_code.co_names and _handles_errors(caller.f_code):
            return True
    return False


@cache
def _handles_errors(code: CodeType) -> bool:
    """Whether a function has an `except` for some class, or uses `suppress`. One that only raises has neither."""
    return "suppress" in code.co_names or any(each.opname == "CHECK_EXC_MATCH" for each in dis.get_instructions(code))
