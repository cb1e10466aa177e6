from graphs import OPS, Graph, Node, Replacement, Rewriter, rewrite
from graphs.fusion import Program
from graphs.support import host_reason


def fuse_elementwise(graph: Graph) -> Graph:
    """Run a tree of elementwise ops as one kernel.

    before: relu(add(mul(x, y), z))
    after:  fused_elementwise(x, y, z, steps=[mul, add, relu])
    """
    return rewrite(graph, _fuse)


def _fuse(edit: Rewriter, node: Node) -> Replacement:
    if not _is_fusable(node):
        return None
    program = Program.of(node)
    for operand in dict.fromkeys(node.inputs):
        producer = edit.producer(operand)
        # A shared operand would be computed twice, and a broadcast one once for each copy.
        if not _is_fusable(producer) or edit.is_shared(operand) or operand.shape != node.output.shape:
            continue
        larger = program.after(producer)
        if not larger.fits_one_kernel():
            continue
        program = larger
    if program == Program.of(node):
        return None
    return edit.op("fused_elementwise", *program.operands, steps=program.steps)


def _is_fusable(node: Node) -> bool:
    return OPS[node.op].elementwise and host_reason(node) is None
