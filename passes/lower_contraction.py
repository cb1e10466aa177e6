import math
from collections.abc import Sequence

from graphs import Graph, Node, Replacement, Rewriter, Value, rewrite
from graphs.ops_reducing import parse_modes


def lower_contraction(graph: Graph) -> Graph:
    """Express a contraction as a matmul, since the device has no kernel for it.

    before: contract(x, y, "kbi,jkb->jbi")
    after:  permute(reshape(matmul(x as [b, i, k], y as [b, k, j])))
    """
    return rewrite(graph, _lower)


def _lower(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "contract":
        return None
    x, y = node.inputs
    x_modes, y_modes, result = parse_modes(node.attrs["modes"])
    # Axes of size 1 are left out, which takes care of broadcasting, and come back in the last reshape.
    left, right = _sizes(x, x_modes), _sizes(y, y_modes)
    sizes = left | right
    batch = [mode for mode in result if mode in left and mode in right]
    rows = [mode for mode in result if mode in left and mode not in right]
    columns = [mode for mode in result if mode in right and mode not in left]
    inner = [mode for mode in left if mode in right and mode not in result]
    each_batch = [[mode] for mode in batch]
    product = edit.matmul(
        _grouped(edit, x, left, [*each_batch, rows, inner]),
        _grouped(edit, y, right, [*each_batch, inner, columns]),
    )
    modes = batch + rows + columns
    unflattened = edit.reshape(product, [sizes[mode] for mode in modes])
    ordered = edit.permute(unflattened, [modes.index(mode) for mode in result if mode in sizes])
    return edit.reshape(ordered, node.output.shape)


def _sizes(operand: Value, modes: str) -> dict[str, int]:
    return {mode: size for mode, size in zip(modes, operand.shape, strict=True) if size != 1}


def _grouped(edit: Rewriter, operand: Value, sizes: dict[str, int], groups: Sequence[Sequence[str]]) -> Value:
    """The operand with one axis for each group of modes. Modes that are in no group are summed out."""
    wanted = [mode for group in groups for mode in group]
    operand = edit.reshape(operand, list(sizes.values()))
    if unwanted := [axis for axis, mode in enumerate(sizes) if mode not in wanted]:
        operand = edit.sum(operand, unwanted)
    present = [mode for mode in sizes if mode in wanted]
    operand = edit.permute(operand, [present.index(mode) for mode in wanted])
    return edit.reshape(operand, [math.prod(sizes[mode] for mode in group) for group in groups])
