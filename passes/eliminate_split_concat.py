from graphs import Graph, Node, Replacement, Rewriter, Value, rewrite


def eliminate_split_concat(graph: Graph) -> Graph:
    """Remove a concat that undoes a split, and a split that undoes a concat.

    before: a, b = split(x);  concat(a, b, y)     c, d = split(concat(u, v))
    after:  concat(x, y)                          c, d = u, v
    """
    return rewrite(graph, lambda edit, node: _rejoin(edit, node) or _unjoin(edit, node))


def _rejoin(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "concat":
        return None
    parts: list[Value] = []
    for part in node.inputs:
        parts.append(part)
        split = edit.producer(part)
        if split.op != "split" or split.attrs["axis"] != node.attrs["axis"] or not _ends_with(parts, split.outputs):
            continue
        parts[-len(split.outputs) :] = split.inputs
    if tuple(parts) == node.inputs:
        return None
    return parts[0] if len(parts) == 1 else edit.concat(parts, node.attrs["axis"])


def _ends_with(parts: list[Value], tail: tuple[Value, ...]) -> bool:
    # The last part is compared first, so that a long split is not scanned once for each of its outputs.
    return parts[-1] == tail[-1] and tuple(parts[-len(tail) :]) == tail


def _unjoin(edit: Rewriter, node: Node) -> Replacement:
    if node.op != "split":
        return None
    concat = edit.producer(node.inputs[0])
    # With the same shapes on both sides, the axes can differ only for a single part or for empty ones.
    if concat.op != "concat" or [part.shape for part in concat.inputs] != [part.shape for part in node.outputs]:
        return None
    return concat.inputs
