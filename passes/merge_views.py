from graphs import Graph, Node, Replacement, Rewriter, rewrite


def merge_views(graph: Graph) -> Graph:
    """Make one of two reshapes in a row, or of two broadcasts.

    before: reshape(reshape(x, s), t)
    after:  reshape(x, t)
    """
    return rewrite(graph, _merge)


def _merge(edit: Rewriter, node: Node) -> Replacement:
    if node.op not in ("reshape", "broadcast"):
        return None
    inner = edit.producer(node.inputs[0])
    if inner.op != node.op:
        return None
    source = inner.inputs[0]
    if source.shape == node.output.shape:
        return source
    return edit.op(node.op, source, shape=node.output.shape)
