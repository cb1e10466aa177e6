from graphs import Graph, Node, Replacement, Rewriter, Value, rewrite
from graphs.hardware import max_kernel_tensors
from graphs.slicing import window


def split_large_split(graph: Graph) -> Graph:
    """Split a split whose parameters do not fit in one kernel.

    before: y0, ..., y49 = split(x)
    after:  y0, ..., y38 = split(slice(x));  y39, ..., y49 = split(slice(x))
    """
    return rewrite(graph, _split)


def _split(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "split":
        return None
    axis, sizes, limit = node.attrs["axis"], node.attrs["sizes"], max_kernel_tensors(node.output.rank)
    if len(sizes) <= limit:
        return None
    parts: list[Value] = []
    offset = 0
    for start in range(0, len(sizes), limit):
        batch = sizes[start : start + limit]
        parts += edit.split(edit.slice(node.inputs[0], window(axis, offset, sum(batch))), batch, axis)
        offset += sum(batch)
    return parts
