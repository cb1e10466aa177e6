"""Tells whether a pass that left its IR alone has given nodes for its caller to put in, as `[push, add]` for `inc`.

One call can only suggest that, since an analysis may give nodes too. `decide/replacement.py` goes by all the calls.
"""

from collections.abc import Collection
from operator import is_
from typing import Any

from ..model.noop import NONE, Replacement, Shape, in_a_list, yielding
from .products import classes_in, is_record, near_parts, objects_in, replaces_a_part, some_items
from .returns import MISSING, ir_in, is_copy, is_instruction, is_like

_EMPTY_LIST = "empty", "list"


def returned_replacement(result: Any, ir: Any, ir_source: Shape) -> Replacement | None:
    """Describes a result that is an operand of the IR, or a collection of nodes that is new. None for any other.

    `ir_source` names the argument that is the IR.
    """
    if result is None or not _is_node(ir) or ir_in(result, ir) is not MISSING:
        return None
    if is_record(result):
        is_operand = any(part is result for part in near_parts(ir))
        return Replacement(ir_source) if is_operand else None
    if type(result) not in (list, tuple, dict) or _is_nothing_new(result, ir):
        return None
    nodes = list(filter(_is_node, some_items(result)))
    if type(result) is tuple and len(nodes) < len(some_items(result)):  # it has a place for each of several things
        return None
    if type(result) is list and _stand_for_the_ir(nodes, ir):
        return Replacement(in_a_list(ir_source), rival=_EMPTY_LIST)
    if _are_of_the_ir(nodes, ir):
        return Replacement(("empty", type(result).__name__))
    return None


def yielded_replacement(yielded: list[Any], ir: Any, ir_source: Shape) -> Replacement | None:
    """Describes what a generator has yielded, if that is nodes of its IR's sort. `ir_source` names that argument."""
    nodes = [node for node in some_items(yielded) if _is_node(node) and node is not MISSING]
    if not _is_node(ir) or not _are_of_the_ir(nodes, ir):
        return None
    is_handed_back = any(node is ir for node in nodes)
    if is_handed_back or _stand_for_the_ir(nodes, ir):
        return Replacement(yielding(in_a_list(ir_source)), rival=yielding(NONE), keeps_nodes=is_handed_back)
    kept = objects_in(ir).intersection(map(id, nodes))
    return Replacement(yielding(NONE), keeps_nodes=len(kept) > 1)  # a rule may well give one operand


def is_code_like(argument: Any, ir: Any) -> bool:
    """Whether an argument of a pass is the same sort of code as its IR, or a list that holds such."""
    if type(argument) is not list:
        return is_record(ir) and is_like(argument, ir)
    own_nodes = ir if type(ir) is list else [ir]
    if not argument or not own_nodes:
        return False
    return _is_node(argument[0]) and is_like(argument[0], own_nodes[0])


def _is_node(value: Any) -> bool:
    """Whether a value may be one node or instruction: an object, a dict of named fields, or a tuple with an opcode."""
    if type(value) is dict:
        return bool(value) and type(next(iter(value))) is str
    return is_instruction(value) or is_record(value)


def _stand_for_the_ir(nodes: list[Any], ir: Any) -> bool:
    """Whether these nodes can only be meant for the place of the IR, and not for that of its children."""
    return any(is_like(node, ir) for node in nodes) and not replaces_a_part(nodes, ir)


def _are_of_the_ir(nodes: list[Any], ir: Any) -> bool:
    """Whether some of these nodes are like the IR, or of a class that it holds at any depth."""
    if any(is_like(node, ir) for node in nodes):
        return True
    own_classes = {type(node) for node in nodes if is_record(node)}
    return bool(own_classes) and not own_classes.isdisjoint(classes_in(ir))


def _is_nothing_new(result: Collection[Any], ir: Any) -> bool:
    """Whether a collection holds only the IR itself, or just what one of the IR's own collections holds."""
    own_collections = [part for part in near_parts(ir) if type(part) in (list, tuple, dict)]
    return any(_hold_the_same(result, other) for other in ([ir], *own_collections))


def _hold_the_same(one: Any, other: Any) -> bool:
    """Whether two collections have the very same items, or copies of them."""
    if len(one) != len(other):
        return False
    if type(one) is dict or type(other) is dict:
        return one is other or is_copy(one, other)
    return all(map(is_, one, other)) or is_copy(list(one), list(other))
