"""What the compiler's tests share: sample inputs, summaries of a graph, and the comparison with the interpreter."""

import numpy as np

from graphs import Device, interpret
from graphs.interpreter import trace
from graphs.kernels import listed_tensors
from graphs.ops_fused import steps_of
from graphs.ops_reducing import REDUCING_OPS
from graphs.tensors import FLOATS

# After a floating-point sum, matmul or contract: the error allowed, relative to the largest value on the way there.
TOLERANCE = {"float16": 1e-2, "float32": 1e-5, "float64": 1e-13}


def ops(graph):
    """The ops that do work, in order."""
    return [node.op for node in graph.nodes if node.inputs]


def kernel_sizes(graph, op):
    """How many tensors each kernel of this op takes."""
    return tuple(len(listed_tensors(node)) for node in graph.find(op))


def sample_inputs(graph, seed=0):
    rng = np.random.default_rng(seed)
    return {value.name: sample_array(rng, value.shape, value.dtype) for value in graph.inputs}


def sample_array(rng, shape, dtype):
    if dtype in FLOATS:
        return np.asarray(rng.uniform(-2, 2, shape), dtype)
    return np.asarray(rng.integers(0, 2, shape) if dtype == "bool" else rng.integers(-9, 10, shape), dtype)


def assert_identical(actual, expected):
    """Equal in shape, in dtype and in every bit, except that any NaN equals any other."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    same = (actual == expected) & (np.signbit(actual) == np.signbit(expected)) | np.isnan(actual) & np.isnan(expected)
    assert same.all(), f"{actual!r} is not {expected!r}"


def assert_device_agrees(graph, compiled, inputs=None, device=None):
    """Run `compiled` on the device, compare it with `graph` in the interpreter, and return the run."""
    inputs = sample_inputs(graph) if inputs is None else inputs
    before = {name: array.tobytes() for name, array in inputs.items()}
    expected = interpret(graph, inputs)
    run = (device or Device()).run(compiled, inputs)
    assert {name: array.tobytes() for name, array in inputs.items()} == before
    for value, actual, wanted in zip(graph.outputs, run.outputs, expected, strict=True):
        assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype) == (value.shape, value.dtype)
        if actual.tobytes() == wanted.tobytes():
            continue
        allowed = allowed_error(graph, inputs, value)
        if allowed is None:
            assert_identical(actual, wanted)
        elif np.isfinite(allowed):
            np.testing.assert_allclose(actual.astype("float64"), wanted.astype("float64"), rtol=0, atol=allowed)
    return run


def allowed_error(graph, inputs, value):
    """None if `value` must be exact, and not finite if the reductions before it met values that are not."""
    nodes = [graph.nodes[index] for index in graph.upstream(value)]
    floats = {x for node in nodes for x in node.outputs if x.dtype in FLOATS}
    if not any(steps_of(node)[0].op in REDUCING_OPS and node.inputs[0] in floats for node in nodes):
        return None
    arrays = trace(graph, inputs)
    largest = np.max([np.abs(arrays[x.name]).max(initial=1) for x in floats])
    return max(TOLERANCE[x.dtype] for x in floats) * float(largest)
