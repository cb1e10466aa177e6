from graphs import Graph, Node, Replacement, Rewriter, rewrite
from graphs.slicing import takes_everything


def remove_no_ops(graph: Graph) -> Graph:
    """Remove the ops that return their operand as it is.

    before: relu(reshape(x, x.shape))
    after:  relu(x)
    """
    return rewrite(graph, _remove)


def _remove(edit: Rewriter, node: Node) -> Replacement:
    if not _is_no_op(node):
        return None
    return node.inputs[0]


def _is_no_op(node: Node) -> bool:
    match node.op:
        case "reshape" | "broadcast" | "cast":
            return node.output.type == node.inputs[0].type
        case "concat" | "split":
            return len(node.inputs) == len(node.outputs)
        case "permute":
            return list(node.attrs["order"]) == sorted(node.attrs["order"])
        case "slice":
            return takes_everything(node.inputs[0].shape, node.attrs["ranges"])
    return False
