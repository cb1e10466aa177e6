"""Finds the signs in one call that the usual guess at a pass's no-op would leave a wrong program behind.

That guess is to hand back the one argument that passcov took for the IR, with flags and counts reset. It is wrong where
the pass's work is done to something else, or its result stands for something else.
"""

from dataclasses import replace

from ..model.notes import Returned
from .call import Call
from .firing import Look
from .products import holds_code
from .returns import MISSING, is_like


def with_doubts_of_noop(returned: Returned, call: Call, look: Look | None, idle: bool) -> Returned:
    """Adds those signs to the description of a call's result.

    `look` is None if the IR was not looked at before the call, and `idle` says that it was seen to be unchanged.
    """
    returned = replace(
        returned,
        declines_with=call.ir_source if call.declines_only_with_its_ir else None,
        builds_from_operands=_builds_from_operands(call),
        writes_elsewhere=look is not None and not returned.has_fired and _writes_elsewhere(call, look),
    )
    replacement = call.replacement()
    has_other_code = _has_other_code(call)
    if not replacement and not has_other_code:
        return returned
    has_worked_in_place = look is not None and not idle and not look.left_its_ir_alone()
    if has_worked_in_place:
        return returned
    shows_its_noop = idle and not replacement
    return replace(returned, replacement=replacement, has_other_code=has_other_code and not shows_its_noop)


def _builds_from_operands(call: Call) -> bool:
    """Whether it is a constructor that simplifies, such as `add(a, b)`, which otherwise gives `Add(a, b)`."""
    if call.pass_.spec.ir or call.site.returns & {"none", "false"} or not is_like(call.result, call.ir):
        return False
    its_ir_is_passed_on = any(call.arguments.get(name) is call.ir for name in call.site.passes_on)
    return its_ir_is_passed_on and "other" in call.site.returns and not call.site.passes_on.isdisjoint(call.operands())


def _writes_elsewhere(call: Call, look: Look) -> bool:
    """Whether it has changed other code than its IR, as a pass does that copies what it keeps into a new graph."""
    operands = call.operands()
    return any(name in operands or name.startswith("self.") for name in look.changed_arguments())


def _has_other_code(call: Call) -> bool:
    """Whether its result may stand for something else than its IR: two operands, or a few of a list's instructions.

    Where it takes no IR, that may be a text or a graph that it has built. None does whose IR the user has named.
    """
    if call.pass_.spec.ir or call.ir_name or call.can_decline_with_its_ir or call.is_rule_on_operands:
        return False
    if call.ir is MISSING:
        is_text = type(call.result) is str and "\n" in call.result
        is_code = call.result is not call.receiver and holds_code(call.result)
        return is_text or (is_code and call.can_write_to_its_object)
    return call.result is not None and (bool(call.operands()) or _folds_numbers(call) or _looks_at_a_window(call))


def _folds_numbers(call: Call) -> bool:
    """Whether it makes one number of several, of which the first was taken for its IR."""
    numbers = [held for held in call.arguments.values() if type(held) in (int, float)]
    return len(numbers) > 1 and type(call.ir) in (int, float)


def _looks_at_a_window(call: Call) -> bool:
    """Whether it reads its list at a position that it is given, as `peephole(code, i)` does."""
    is_read_at_a_position = any(call.arguments.get(name) is call.ir for name in call.site.read_at_a_position)
    return is_read_at_a_position and type(call.ir) is list
