import math

from graphs import Graph, Node, Replacement, Rewriter, Value, rewrite
from graphs.op import resized


def move_view_before_concat(graph: Graph) -> Graph:
    """Join two concats that a reshape keeps apart, where the inner one's parts have one shape.

    before: concat(reshape(concat(a, b)), c)
    after:  concat(reshape(a), reshape(b), c)
    """
    return rewrite(graph, _move)


def _move(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "concat":
        return None
    axis = node.attrs["axis"]
    parts = [part for operand in node.inputs for part in _reshaped_parts(edit, operand, axis) or [operand]]
    if tuple(parts) == node.inputs:
        return None
    return edit.concat(parts, axis)


def _reshaped_parts(edit: Rewriter, operand: Value, axis: int) -> list[Value] | None:
    inner = edit.sole_chain(operand, "reshape", "concat")
    if inner is None:
        return None
    if len({part.shape for part in inner.inputs}) != 1:
        return None
    # Each part stays one block along `axis` only if the reshape keeps the axes in front of it apart from the rest.
    if math.prod(operand.shape[:axis]) != math.prod(inner.output.shape[: inner.attrs["axis"]]):
        return None
    size, remainder = divmod(operand.shape[axis], len(inner.inputs))
    if remainder:
        return None
    return [edit.reshape(part, resized(operand.shape, axis, size)) for part in inner.inputs]
