from graphs import Graph, Node, Replacement, Rewriter, rewrite


def merge_permutes(graph: Graph) -> Graph:
    """Make one of two permutes in a row.

    before: permute(permute(x, [1, 0, 2]), [0, 2, 1])
    after:  permute(x, [1, 2, 0])
    """
    return rewrite(graph, _merge)


def _merge(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "permute":
        return None
    inner = edit.producer(node.inputs[0])
    if inner.op != "permute":
        return None
    order = [inner.attrs["order"][axis] for axis in node.attrs["order"]]
    if order == sorted(order):
        return inner.inputs[0]
    return edit.permute(inner.inputs[0], order)
