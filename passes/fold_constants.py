from graphs import OPS, Graph, Node, Replacement, Rewriter, rewrite

# A larger result costs more to store and upload than to compute.
MAX_FOLDED_ELEMENTS = 1024


def fold_constants(graph: Graph) -> Graph:
    """Compute now what depends only on constants.

    before: add(x, mul(2, 3))
    after:  add(x, 6)
    """
    return rewrite(graph, _fold)


def _fold(edit: Rewriter, node: Node) -> Replacement:
    operands = [edit.producer(value) for value in node.inputs]
    if {operand.op for operand in operands} != {"constant"}:
        return None
    if sum(value.type.size for value in node.outputs) > MAX_FOLDED_ELEMENTS:
        return None
    arrays = [operand.attrs["value"].array for operand in operands]
    return [edit.constant(result) for result in OPS[node.op].results(arrays, node.attrs)]
