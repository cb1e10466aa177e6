import numpy as np

from graphs import OPS, Graph, Literal, Node, Replacement, Rewriter, Value, rewrite
from graphs.op import broadcast_shape
from graphs.tensors import DTYPES, INTEGERS

# op -> the operand that changes nothing, and the sides on which it may stand. For add it is not 0.0: -0.0 + 0.0 is 0.0.
_NEUTRAL = {"add": (-0.0, (0, 1)), "sub": (0.0, (1,)), "mul": (1.0, (0, 1)), "div": (1.0, (1,))}

# dtype -> the dtypes that hold each of its values exactly.
_WIDER = {
    "bool": DTYPES,
    "int32": ("int64", "float64"),
    "float16": ("float32", "float64"),
    "float32": ("float64",),
}


def simplify_algebra(graph: Graph) -> Graph:
    """Apply the identities that hold in every bit, also for NaN, infinities and -0.0.

    before: x * 1   x + -0.0   neg(neg(x))   relu(relu(x))   int * 0   cast(widen(x))   add(broadcast(x), y)
    after:  x       x          x             relu(x)         0         cast(x)          add(x, y)
    """
    return rewrite(graph, _simplify)


def _simplify(edit: Rewriter, node: Node) -> Replacement:
    return (
        _drop_neutral_operand(edit, node)
        or _multiply_integer_by_zero(edit, node)
        or _drop_repeated_op(edit, node)
        or _skip_widening_cast(edit, node)
        or _broadcast_implicitly(edit, node)
    )


def _drop_neutral_operand(edit: Rewriter, node: Node) -> Value | None:
    if node.op not in _NEUTRAL:
        return None
    neutral, sides = _NEUTRAL[node.op]
    for side in sides:
        if _is_filled_with(edit, node.inputs[side], neutral):
            return _expanded(edit, node.inputs[1 - side], node.output)
    return None


def _multiply_integer_by_zero(edit: Rewriter, node: Node) -> Value | None:
    if node.op != "mul" or node.output.dtype not in INTEGERS:
        return None
    for operand in node.inputs:
        if _is_filled_with(edit, operand, 0):
            return _expanded(edit, operand, node.output)
    return None


def _drop_repeated_op(edit: Rewriter, node: Node) -> Value | None:
    if node.op not in ("neg", "relu"):
        return None
    inner = edit.producer(node.inputs[0])
    if inner.op != node.op:
        return None
    return inner.inputs[0] if node.op == "neg" else inner.output


def _skip_widening_cast(edit: Rewriter, node: Node) -> Value | None:
    if node.op != "cast":
        return None
    inner = edit.producer(node.inputs[0])
    if inner.op != "cast" or inner.output.dtype not in _WIDER.get(inner.inputs[0].dtype, ()):
        return None
    source = inner.inputs[0]
    return source if source.dtype == node.output.dtype else edit.cast(source, node.output.dtype)


def _broadcast_implicitly(edit: Rewriter, node: Node) -> Value | None:
    if not OPS[node.op].elementwise:
        return None
    operands = tuple(_before_broadcast(edit, value) for value in node.inputs)
    if operands == node.inputs or broadcast_shape(*(value.shape for value in operands)) != node.output.shape:
        return None
    return edit.op(node.op, *operands, **node.attrs)


def _before_broadcast(edit: Rewriter, value: Value) -> Value:
    producer = edit.producer(value)
    return producer.inputs[0] if producer.op == "broadcast" else value


def _is_filled_with(edit: Rewriter, value: Value, element: float) -> bool:
    source = edit.producer(_before_broadcast(edit, value))
    if source.op != "constant":
        return False
    return bool(source.attrs["value"] == Literal.of(np.full(source.output.shape, element), value.dtype))


def _expanded(edit: Rewriter, value: Value, like: Value) -> Value:
    return value if value.shape == like.shape else edit.broadcast(value, like.shape)
