from itertools import groupby

from graphs import Graph, Node, Replacement, Rewriter, Value, rewrite


def fuse_slice_reshape_scatter(graph: Graph) -> Graph:
    """Write slices straight to where they end up after a concat, a reshape and a second concat.

    before: concat(reshape(concat(slice(a), slice(b))), c)
    after:  concat_into(slice_reshape_scatter(empty, a, b), c)
    """
    return rewrite(graph, _fuse)


def _fuse(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "concat":
        return None
    matches = [(operand, _concat_of_slices(edit, operand)) for operand in node.inputs]
    if not any(inner for _, inner in matches):
        return None
    axis, offset = node.attrs["axis"], 0
    result = edit.op("empty", type=node.output.type)
    for inner, group in groupby(matches, key=lambda match: match[1]):
        operands = [operand for operand, _ in group]
        size = sum(operand.shape[axis] for operand in operands)
        if inner:
            result = _scatter(edit, result, inner, window=(axis, offset, size))
        else:
            result = edit.op("concat_into", result, *operands, axis=axis, offset=offset)
        offset += size
    return result


def _concat_of_slices(edit: Rewriter, operand: Value) -> Node | None:
    inner = edit.sole_chain(operand, "reshape", "concat")
    if inner is None:
        return None
    if any(edit.producer(part).op != "slice" for part in inner.inputs):
        return None
    return inner


def _scatter(edit: Rewriter, destination: Value, inner: Node, window: tuple[int, int, int]) -> Value:
    slices = [edit.producer(part) for part in inner.inputs]
    return edit.op(
        "slice_reshape_scatter",
        destination,
        *(piece.inputs[0] for piece in slices),
        ranges=[piece.attrs["ranges"] for piece in slices],
        axis=inner.attrs["axis"],
        offset=0,
        view=inner.output.shape,
        window=window,
    )
