from graphs import Graph, Node, Replacement, Rewriter, rewrite
from graphs.slicing import as_index, as_ranges, selected, takes_everything


def merge_slices(graph: Graph) -> Graph:
    """Make one of two slices in a row.

    before: x[2:9][::2]
    after:  x[2:9:2]
    """
    return rewrite(graph, _merge)


def _merge(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "slice":
        return None
    inner = edit.producer(node.inputs[0])
    if inner.op != "slice":
        return None
    source = inner.inputs[0]
    first, second = selected(source.shape, inner.attrs["ranges"]), as_index(node.attrs["ranges"])
    ranges = as_ranges(indices[index] for indices, index in zip(first, second, strict=True))
    if takes_everything(source.shape, ranges):
        return source
    return edit.op("slice", source, ranges=ranges)
