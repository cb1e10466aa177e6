import numpy as np
import pytest
from compiler_checks import assert_device_agrees, assert_identical, ops, sample_inputs

from graphs import Device, DeviceError, interpret
from passes.lower_contraction import lower_contraction
from passes.pipeline import optimize_graph


def test_a_contraction_becomes_a_matmul_on_the_device(b):
    graph = b.build(b.contract(b.input("x", (2, 3)), b.input("y", (4, 3)), "ik,jk->ij"))
    compiled = optimize_graph(graph)
    assert graph.find("contract") and not compiled.find("contract")
    assert "matmul" in ops(compiled)
    assert_device_agrees(graph, compiled)


@pytest.mark.parametrize(
    ("modes", "x_shape", "y_shape"),
    [
        pytest.param("kbi,jkb->jbi", (2, 3, 4), (5, 2, 3), id="a batch mode in shuffled order"),
        pytest.param("abcd,db->ca", (2, 3, 4, 5), (5, 3), id="unequal ranks"),
        pytest.param("i,j->ji", (2,), (3,), id="outer product"),
        pytest.param("i,i->", (3,), (3,), id="inner product"),
        pytest.param(",ij->ji", (), (2, 3), id="a scalar"),
        pytest.param("bik,bkj->bij", (1, 2, 3), (4, 1, 5), id="broadcast axes of size 1"),
        pytest.param("aik,kjc->ij", (2, 1, 3), (3, 4, 5), id="modes that only one operand has"),
        pytest.param("ik,kj->ij", (2, 0), (0, 3), id="nothing to add up"),
    ],
)
def test_the_lowered_graph_gives_what_einsum_gives(b, modes, x_shape, y_shape):
    graph = b.build(b.contract(b.input("x", x_shape, "int64"), b.input("y", y_shape, "int64"), modes))
    lowered, inputs = lower_contraction(graph), sample_inputs(graph)
    assert set(ops(lowered)) <= {"permute", "reshape", "matmul", "sum"}
    assert_identical(interpret(lowered, inputs)[0], np.einsum(modes, inputs["x"], inputs["y"]))


def test_the_device_has_no_kernel_for_a_contraction(b):
    x = b.input("x", (2,))
    graph = b.build(b.contract(x, x, "i,i->"))
    with pytest.raises(DeviceError, match="no contract kernel"):
        Device().run(graph, sample_inputs(graph))
