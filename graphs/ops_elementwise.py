"""Ops that compute each element of the result from the same element of their broadcast operands."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .emitter import Emitter
from .op import Op, broadcast_shape, common_dtype, require
from .tensors import DTYPES, FLOATS, NUMBERS, Array, TensorType, Value


def _op(
    arity: int,
    dtypes: Sequence[str],
    evaluate: Callable[..., Any],
    gradient: Callable[..., Sequence[Value | None]] | None = None,
    result: str | None = None,
) -> Op:
    def infer(*operands: TensorType) -> TensorType:
        dtype = common_dtype(operands, dtypes)
        return TensorType(result or dtype, broadcast_shape(*(operand.shape for operand in operands)))

    return Op(infer, evaluate, gradient, arity, elementwise=True)


def _sigmoid(x: Array) -> Any:
    one = x.dtype.type(1)
    return one / (one + np.exp(-x))


def _polygamma(x: Array, order: int) -> Array:
    from scipy.special import polygamma

    return np.asarray(polygamma(order, x.astype("float64"))).astype(x.dtype)


def _infer_polygamma(x: TensorType, order: int) -> TensorType:
    require(order >= 0, "the order must not be negative")
    return TensorType(common_dtype([x], FLOATS), x.shape)


def _infer_select(condition: TensorType, x: TensorType, y: TensorType) -> TensorType:
    require(condition.dtype == "bool", f"the condition must be bool, not {condition.dtype}")
    return TensorType(common_dtype([x, y]), broadcast_shape(condition.shape, x.shape, y.shape))


def _route(b: Emitter, g: Value, to_first: Value) -> list[Value]:
    """Give each element of the gradient to one of two operands."""
    zero = b.constant(0, g.dtype)
    return [b.op("select", to_first, g, zero), b.op("select", to_first, zero, g)]


def _relu_gradient(b: Emitter, g: Value, _: Value, x: Value) -> list[Value]:
    zero = b.constant(0, g.dtype)
    return [b.op("select", b.op("greater", x, zero), g, zero)]


def _softsign_gradient(b: Emitter, g: Value, _: Value, x: Value) -> list[Value]:
    divisor = b.add(b.constant(1, x.dtype), b.op("maximum", x, b.neg(x)))
    return [b.div(g, b.mul(divisor, divisor))]


def _swish_gradient(b: Emitter, g: Value, out: Value, x: Value) -> list[Value]:
    sigmoid = b.op("sigmoid", x)
    return [b.mul(g, b.add(sigmoid, b.mul(out, b.sub(b.constant(1, x.dtype), sigmoid))))]


ELEMENTWISE_OPS = {
    "add": _op(2, NUMBERS, np.add, lambda b, g, out, x, y: [g, g]),
    "sub": _op(2, NUMBERS, np.subtract, lambda b, g, out, x, y: [g, b.neg(g)]),
    "mul": _op(2, NUMBERS, np.multiply, lambda b, g, out, x, y: [b.mul(g, y), b.mul(g, x)]),
    "div": _op(2, FLOATS, np.divide, lambda b, g, out, x, y: [b.div(g, y), b.neg(b.div(b.mul(g, out), y))]),
    "maximum": _op(2, NUMBERS, np.maximum, lambda b, g, out, x, y: _route(b, g, b.op("greater", x, y))),
    "minimum": _op(2, NUMBERS, np.minimum, lambda b, g, out, x, y: _route(b, g, b.op("greater", y, x))),
    "greater": _op(2, DTYPES, np.greater, result="bool"),
    "neg": _op(1, NUMBERS, np.negative, lambda b, g, out, x: [b.neg(g)]),
    "relu": _op(1, NUMBERS, lambda x: np.maximum(x, x.dtype.type(0)), _relu_gradient),
    # Hardware does not define the sign of a computed NaN, so no op may reveal it.
    "signbit": _op(1, NUMBERS, lambda x: np.signbit(x) & ~np.isnan(x), result="bool"),
    "sigmoid": _op(1, FLOATS, _sigmoid, lambda b, g, out, x: [b.mul(g, b.sub(out, b.mul(out, out)))]),
    "softsign": _op(1, FLOATS, lambda x: x / (x.dtype.type(1) + np.abs(x)), _softsign_gradient),
    "swish": _op(1, FLOATS, lambda x: x * _sigmoid(x), _swish_gradient),
    "tan": _op(1, FLOATS, np.tan, lambda b, g, out, x: [b.mul(g, b.add(b.constant(1, x.dtype), b.mul(out, out)))]),
    "polygamma": Op(
        _infer_polygamma,
        _polygamma,
        lambda b, g, out, x, order: [b.mul(g, b.op("polygamma", x, order=order + 1))],
        attrs={"order": int},
        elementwise=True,
    ),
    "cast": Op(
        lambda x, dtype: TensorType(dtype, x.shape),
        lambda x, dtype: x.astype(dtype),
        lambda b, g, out, x, dtype: [b.cast(g, x.dtype)],
        attrs={"dtype": str},
        elementwise=True,
    ),
    "select": Op(
        _infer_select,
        np.where,
        lambda b, g, out, condition, x, y: [None, *_route(b, g, condition)],
        arity=3,
        elementwise=True,
    ),
}
