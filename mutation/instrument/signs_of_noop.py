"""Finds what one call shows for or against the usual guess at a pass's no-op.

That guess is to hand back the one argument that passcov took for the IR, with flags and counts reset. It leaves a wrong
program behind where the pass's work is done to something else, or its result stands for something else.
"""

from ast import literal_eval
from dataclasses import replace
from inspect import isroutine

from ..discovery.objects import attributes_of
from ..model.notes import Returned
from ..model.site import Resets
from .call import Call
from .firing import Look
from .later_use import may_be_used_later
from .products import code_in, is_record, near_parts, objects_in
from .replacements import is_code_like
from .returns import MISSING, is_like


def with_signs_of_noop(returned: Returned, call: Call, look: Look | None, idle: bool) -> Returned:
    """Adds those signs to the description of a call's result.

    `look` is None if the IR was not looked at before the call, and `idle` says that it was seen to be unchanged.
    """
    returned = replace(
        returned,
        declines_with=call.ir_source if call.declines_only_with_its_ir else None,
        builds_from_operands=_builds_from_operands(call),
        may_delete_its_ir=_may_delete_its_ir(call),
        resets_left=_resets_left(call, idle),
    )
    if look is not None:
        writes_elsewhere = not returned.has_fired and _writes_elsewhere(call, look)
        returned = replace(returned, wraps_its_ir=_wraps_its_ir(call), writes_elsewhere=writes_elsewhere)
    replacement = call.replacement()
    may_stand_for_other_code = _may_stand_for_other_code(call)
    if not replacement and not may_stand_for_other_code:
        return returned
    has_worked_in_place = look is not None and not idle and not look.left_its_ir_alone()
    if has_worked_in_place or (idle and not replacement):
        return replace(returned, shows_its_ir=True)
    return replace(returned, replacement=replacement, may_stand_for_other_code=may_stand_for_other_code)


def _builds_from_operands(call: Call) -> bool:
    """Whether it has built a node of its IR and another argument, as the constructor `add(a, b)` builds `Add(a, b)`."""
    if call.pass_.spec.ir or call.site.can_refuse or call.result is call.ir or not is_like(call.result, call.ir):
        return False
    operands = [call.arguments[name] for name in call.operands()]
    if not operands:
        return False
    parts = set(map(id, near_parts(call.result))) - set(map(id, near_parts(call.ir)))
    return id(call.ir) in parts and not parts.isdisjoint(map(id, operands))


def _may_delete_its_ir(call: Call) -> bool:
    """Whether a function that can give a replacement has returned None to callers that do not come back to its IR."""
    if call.result is not None or call.yielded is not None or call.site.returns == {"none"}:
        return False
    if call.ir is MISSING or call.can_write_to_its_ir:
        return False
    return not may_be_used_later(call.ir, call.frame)


def _resets_left(call: Call, idle: bool) -> Resets:
    """The resets at a method's start that still hold at its end, so that it may be right to make them when it is off.

    An empty collection counts only if the call was `idle`, as it may be an output of which the pass has kept nothing.
    """
    if not call.site.resets or call.ir is call.receiver:
        return ()
    attributes = attributes_of(call.receiver)
    left = []
    for name, text in call.site.resets:
        blank, held = literal_eval(text), attributes.get(name)
        is_still_blank = type(held) is type(blank) and not held
        if is_still_blank and (idle or isinstance(blank, int)):
            left.append((name, text))
    return tuple(left)


def _wraps_its_ir(call: Call) -> bool:
    """Whether a function that cannot decline builds another kind of node around its IR, as `neg(a)` does.

    Its source may show that, where this call has taken a shortcut to a part of its IR, as from `neg(Neg(x))` to `x`.
    """
    if call.pass_.spec.ir or call.can_decline or not is_record(call.ir) or not is_like(call.result, call.ir):
        return False
    can_return_it_in_a_node = call.is_its_ir_among(call.site.passes_on)
    if can_return_it_in_a_node and any(part is call.result for part in near_parts(call.ir)):
        return True
    return type(call.result) is not type(call.ir) and any(part is call.ir for part in near_parts(call.result))


def _writes_elsewhere(call: Call, look: Look) -> bool:
    """Whether it may have left its work in another place than its IR or its result, so that to skip it loses code.

    Such a pass copies what it keeps into another graph, stores the new code on its object, or gives it to a callback.
    """
    operands = call.operands()
    has_changed_other_code = any(name in operands or name.startswith("self.") for name in look.changed_arguments())
    return has_changed_other_code or _holds_a_version_of_its_ir(call) or _may_emit_by_callback(call)


def _holds_a_version_of_its_ir(call: Call) -> bool:
    """Whether a method keeps another IR on `self` in place of a result, or returns code that it keeps there."""
    if not call.can_write_to_its_object or call.ir is call.receiver:
        return False
    stored = [held for held in attributes_of(call.receiver).values() if held is not call.ir]
    if call.result is None:
        versions = [held for held in stored if type(held) is type(call.ir) and is_code_like(held, call.ir)]
    else:
        versions = [held for held in stored if held is call.result and code_in(held)]
    return bool(versions) and not objects_in(call.ir).issuperset(map(id, versions))


def _may_emit_by_callback(call: Call) -> bool:
    """Whether a function that returns nothing, and does not write to its IR, is given a function to call."""
    if call.site.returns != {"none"} or call.yielded is not None or call.can_write_to_its_ir:
        return False
    return any(map(isroutine, call.arguments.values()))


def _may_stand_for_other_code(call: Call) -> bool:
    """Whether its result may replace something else than its IR: two operands, or a few of a list's instructions.

    Where it takes no IR, that may be a text or a graph that it has built. It does not where the configuration or the
    source shows which argument is the IR.
    """
    if call.pass_.spec.ir or call.ir_name or call.can_decline_with_its_ir or call.is_rule_on_operands:
        return False
    if call.ir is MISSING:
        is_text = type(call.result) is str and "\n" in call.result
        is_code = call.result is not call.receiver and bool(code_in(call.result))
        return is_text or (is_code and call.can_write_to_its_object)
    return call.result is not None and (bool(call.operands()) or _folds_numbers(call) or _looks_at_a_window(call))


def _folds_numbers(call: Call) -> bool:
    """Whether it makes one number of several, of which the first was taken for its IR."""
    numbers = [held for held in call.arguments.values() if type(held) in (int, float)]
    return len(numbers) > 1 and type(call.ir) in (int, float)


def _looks_at_a_window(call: Call) -> bool:
    """Whether it reads its list at a position that it is given, as `peephole(code, i)` does."""
    return type(call.ir) is list and call.is_its_ir_among(call.site.read_at_a_position)
