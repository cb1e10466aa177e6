from graphs import Graph, Node, Replacement, Rewriter, rewrite
from graphs.hardware import max_kernel_tensors
from graphs.slicing import sliced_shape


def split_large_slice_scatter(graph: Graph) -> Graph:
    """Split a slice_scatter or slice_reshape_scatter whose parameters do not fit in one kernel.

    before: slice_scatter(out, x0, ..., x49)
    after:  slice_scatter(slice_scatter(out, x0, ..., x38), x39, ..., x49)
    """
    return rewrite(graph, _split)


def _split(edit: Rewriter, node: Node) -> Replacement:
    if node.op not in ("slice_scatter", "slice_reshape_scatter"):
        return None
    result, *pieces = node.inputs
    limit = max_kernel_tensors(pieces[0].rank)
    if len(pieces) <= limit:
        return None
    axis, offset = node.attrs["axis"], node.attrs["offset"]
    for start in range(0, len(pieces), limit):
        batch, ranges = pieces[start : start + limit], node.attrs["ranges"][start : start + limit]
        result = edit.op(node.op, result, *batch, **{**node.attrs, "offset": offset, "ranges": ranges})
        offset += sum(sliced_shape(piece.shape, bounds)[axis] for piece, bounds in zip(batch, ranges, strict=True))
    return result
