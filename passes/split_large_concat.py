from graphs import Graph, Node, Replacement, Rewriter, rewrite
from graphs.hardware import max_kernel_tensors
from graphs.kernels import listed_tensors


def split_large_concat(graph: Graph) -> Graph:
    """Split a concat or concat_into whose parameters do not fit in one kernel.

    before: concat(x0, ..., x49)
    after:  concat_into(concat_into(empty, x0, ..., x38), x39, ..., x49)
    """
    return rewrite(graph, _split)


def _split(edit: Rewriter, node: Node) -> Replacement:
    if node.op not in ("concat", "concat_into"):
        return None
    parts, limit = listed_tensors(node), max_kernel_tensors(node.output.rank)
    if len(parts) <= limit:
        return None
    result = edit.op("empty", type=node.output.type) if node.op == "concat" else node.inputs[0]
    axis, offset = node.attrs["axis"], node.attrs.get("offset", 0)
    for start in range(0, len(parts), limit):
        batch = parts[start : start + limit]
        result = edit.op("concat_into", result, *batch, axis=axis, offset=offset)
        offset += sum(part.shape[axis] for part in batch)
    return result
