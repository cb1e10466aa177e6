from graphs import OPS, Graph, Node, Replacement, Rewriter, rewrite
from graphs.fusion import Program
from graphs.support import host_reason


def fuse_matmul_epilogue(graph: Graph) -> Graph:
    """Apply the elementwise ops that follow a matmul inside its kernel.

    before: relu(add(matmul(x, w), bias))
    after:  fused_matmul(x, w, bias, steps=[matmul, add, relu])
    """
    return rewrite(graph, _fuse)


def _fuse(edit: Rewriter, node: Node) -> Replacement:
    if not OPS[node.op].elementwise or host_reason(node):
        return None
    for operand in node.inputs:
        product = edit.producer(operand)
        if product.op not in ("matmul", "fused_matmul") or host_reason(product):
            continue
        # The kernel stores one result, which has the product's shape.
        if edit.is_shared(operand) or operand.shape != node.output.shape:
            continue
        program = Program.of(node).after(product)
        if not program.fits_one_kernel():
            continue
        return edit.op("fused_matmul", *program.operands, steps=program.steps)
    return None
