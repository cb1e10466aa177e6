from graphs import Attrs, Graph, Node, Replacement, Rewriter, Value, rewrite


def eliminate_common_subexpressions(graph: Graph) -> Graph:
    """Compute only once what has the same op, operands and attributes. Constants must match in every bit.

    before: add(relu(x), relu(x))
    after:  y = relu(x);  add(y, y)
    """
    seen: dict[tuple[str, tuple[Value, ...], Attrs], Node] = {}

    def reuse(edit: Rewriter, node: Node) -> Replacement:
        # Two inputs differ although they look alike, and each empty is there to be filled in place.
        if node.op in ("input", "empty"):
            return None
        first = seen.setdefault((node.op, node.inputs, node.attrs), node)
        if first is node:
            return None
        return first.outputs

    return rewrite(graph, reuse)
