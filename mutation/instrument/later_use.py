"""Tells whether the code that called a pass goes on to use the IR that it handed over.

After `block = lower(tree)` the tree is done with. After `plan = find_moves(tree)` comes `apply(plan, tree)`. That is
the one difference between a lowering and a step that only makes a plan, since both results may look like an IR.
"""

import dis
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..discovery.objects import attributes_of

_MOST_CALLERS = 4  # decorators and other wrappers stand between a pass and the code that uses its result


def is_used_later(ir: Any, frame: FrameType) -> bool:
    """Whether a caller of the pass that runs in `frame` will read `ir` again once the pass has returned."""
    caller = frame.f_back
    for _ in range(_MOST_CALLERS):
        if caller is None:
            break
        if _will_read(caller, _names_of(ir, caller)):
            return True
        caller = caller.f_back
    return False


def _names_of(ir: Any, frame: FrameType) -> set[str]:
    """The names by which a function can reach the IR: its variables, and their attributes, as in `self.graph`."""
    variables = dict(frame.f_locals)
    names = {name for name, value in variables.items() if value is ir}
    for holder in variables.values():
        names.update(name for name, value in attributes_of(holder).items() if value is ir)
    return names


def _will_read(frame: FrameType, names: set[str]) -> bool:
    """Whether the rest of a running function reads one of the names, before it assigns something else to that."""
    holding = set(names)
    for action, name in _later_accesses(frame):
        if action == "LOAD" and name in holding:
            return True
        if action == "STORE":
            holding.discard(name)
    return False


def _later_accesses(frame: FrameType) -> Iterator[tuple[str, str]]:
    """Each "LOAD" and "STORE" of a variable or an attribute below the call that a function is in, with the name."""
    for instruction in dis.get_instructions(frame.f_code):
        if instruction.offset <= frame.f_lasti or instruction.opcode in dis.hasconst:
            continue
        # From Python 3.13 on, one instruction may do two accesses, as STORE_FAST_LOAD_FAST does.
        actions = [word for word in instruction.opname.split("_") if word in ("LOAD", "STORE")]
        names = instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
        yield from zip(actions, names, strict=False)
