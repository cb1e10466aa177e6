"""Tells whether the code that called a pass may go on to use the IR that it handed over.

After `block = lower(tree)` the tree is done with. After `plan = find_moves(tree)` comes `apply(plan, tree)`. That is
the one difference between a lowering and a step that only makes a plan, since both results may look like an IR. In
doubt the answer is yes, which only costs a trial.

Likewise, a caller for whom None means "keep the node" must come back to that node. One for whom it deletes need not.
"""

import dis
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import repeat
from operator import is_
from types import CodeType, FrameType
from typing import Any

from ..discovery.objects import attributes_of

_MOST_CALLERS = 4  # decorators and other wrappers stand between a pass and the code that uses its result
_ENDS_A_STATEMENT = ("STORE_", "POP_TOP", "RETURN_")


def may_be_used_later(ir: Any, frame: FrameType) -> bool:
    """Whether a caller of the pass that runs in `frame` can still come to `ir` once the pass has returned."""
    caller = frame.f_back
    for _ in range(_MOST_CALLERS):
        if caller is None:
            break
        variables = dict(caller.f_locals)
        names = [name for name, value in variables.items() if _is_or_lists(value, ir)]
        is_read_again = any(_is_read_again(name, caller.f_code, caller.f_lasti) for name in names)
        if is_read_again or _is_kept_elsewhere(ir, variables.values(), caller):
            return True
        caller = caller.f_back
    return False


def _is_or_lists(variable: Any, ir: Any) -> bool:
    """Whether a variable's value is the IR, or a list in which the IR stays until the caller replaces it."""
    return variable is ir or (type(variable) is list and any(map(is_, variable, repeat(ir))))


def _is_kept_elsewhere(ir: Any, variables: Iterable[Any], frame: FrameType) -> bool:
    """Whether the IR is a global or an attribute such as `self.graph`, where any later call could find it."""
    kept = list(frame.f_globals.values())
    for variable in variables:
        kept += attributes_of(variable).values()
    return any(value is ir for value in kept)


@cache
def _is_read_again(variable: str, code: CodeType, offset: int) -> bool:
    """Whether a function that hands this variable to the call at this `offset` also reads it for something else.

    That may be in the same statement, as in `tree.apply(find_moves(tree))`, or anywhere below it. Nothing below counts
    if the statement gives the variable a new value.
    """
    statement: list[dis.Instruction] = []
    instructions = dis.get_instructions(code)
    for instruction in instructions:
        statement.append(instruction)
        if instruction.opname.startswith(_ENDS_A_STATEMENT):
            if instruction.offset > offset:
                break
            statement = [instruction]  # it may also begin the next statement
    accesses = [action for action, name in _accesses(statement) if name == variable]
    if accesses.count("LOAD") > 1:
        return True
    is_assigned = ("STORE", variable) in _accesses(statement[-1:])
    return not is_assigned and ("LOAD", variable) in _accesses(instructions)


def _accesses(instructions: Iterable[dis.Instruction]) -> Iterator[tuple[str, str]]:
    """Each "LOAD" and "STORE" of a name that these instructions make, with that name."""
    for instruction in instructions:
        if instruction.opcode not in dis.hasconst:
            # From Python 3.13 on, one instruction may do two accesses, as STORE_FAST_LOAD_FAST does.
            actions = [word for word in instruction.opname.split("_") if word in ("LOAD", "STORE")]
            names = instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
            yield from zip(actions, names, strict=False)
