"""Tests of the optimized graph catch an optimizer. Tests of numbers do not, since those are right without it."""

import numpy
import onnx
import onnx.parser
import onnxruntime
import pytest


@pytest.fixture
def optimize(tmp_path):
    """Gives a graph's session, and the operators that are left in it."""

    def optimized(graph):
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {graph}')
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return session, [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node]

    return optimized


def test_a_sum_of_constants_is_folded(optimize):
    _, operators = optimize("""
        g (float[2] x) => (float[2] y) <float[2] a = {1, 2}, float[2] b = {3, 4}> {
            sum = Add(a, b)
            y = Mul(x, sum)
        }""")
    assert operators == ["Mul"]


def test_a_matmul_and_its_bias_become_a_gemm(optimize):
    _, operators = optimize("""
        g (float[2,2] x, float[2,2] w, float[2] bias) => (float[2,2] y) {
            product = MatMul(x, w)
            y = Add(product, bias)
        }""")
    assert operators == ["Gemm"]


def test_an_identity_is_removed(optimize):
    _, operators = optimize("""
        g (float[2] x) => (float[2] y) {
            same = Identity(x)
            y = Relu(same)
        }""")
    assert operators == ["Relu"]


def test_a_dense_layer_gives_the_right_numbers(optimize):
    session, _ = optimize("""
        g (float[1,2] x) => (float[1,2] y) <float[2,2] w = {1, -1, 1, -1}> {
            product = Gemm(x, w)
            kept = Dropout(product)
            y = Relu(kept)
        }""")
    assert session.run(None, {"x": numpy.float32([[1, 2]])})[0].tolist() == [[3, 0]]


def test_a_repeated_expression_gives_the_right_numbers(optimize):
    session, _ = optimize("""
        g (float[2] x) => (float[2] y) {
            first = Neg(x)
            second = Neg(x)
            y = Add(first, second)
        }""")
    assert session.run(None, {"x": numpy.float32([1, 2])})[0].tolist() == [-2, -4]
