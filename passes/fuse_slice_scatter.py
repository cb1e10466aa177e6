from graphs import Graph, Node, Replacement, Rewriter, rewrite


def fuse_slice_scatter(graph: Graph) -> Graph:
    """Write slices straight into the result of their concat.

    before: concat(slice(a), slice(b))
    after:  slice_scatter(empty, a, b)
    """
    return rewrite(graph, _fuse)


def _fuse(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "concat":
        return None
    slices = [edit.producer(part) for part in node.inputs]
    if any(piece.op != "slice" for piece in slices):
        return None
    return edit.op(
        "slice_scatter",
        edit.op("empty", type=node.output.type),
        *(piece.inputs[0] for piece in slices),
        ranges=[piece.attrs["ranges"] for piece in slices],
        axis=node.attrs["axis"],
        offset=0,
    )
