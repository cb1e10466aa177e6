"""Contractions with the modes of each tensor in shuffled order, against `numpy.einsum`."""

import random

import numpy as np

from graphs import Device
from passcov.sweep import Space
from passes.pipeline import optimize_graph
from tests.compiler.compiler_checks import TOLERANCE, ops, sample_inputs

CONTRACTIONS = (
    Space()
    .zip(
        modes=["ik,kj->ij", "bik,bkj->bij", "ikl,klj->ij", "abkl,cdkl->abcd", "bik,bk->bi", "i,j->ij", "iks,kj->ij"],
        # One for each mode, in alphabetical order.
        lengths=[(2, 3, 4), (2, 3, 4, 5), (3, 3, 3, 3), (2, 3, 1, 4, 3, 2), (3, 1, 5), (4, 6), (2, 3, 4, 5)],
    )
    .product(shuffle=range(12), dtype=["float16", "float32", "float64", "int32"])
    .testing("lower_contraction")
)


@CONTRACTIONS.parametrize
def test_a_contraction_gives_einsums_values_in_any_order_of_modes(b, modes, lengths, shuffle, dtype):
    length_of = dict(zip(sorted(set(filter(str.isalpha, modes))), lengths, strict=True))
    rng = random.Random(shuffle)
    left, right, result = ("".join(rng.sample(part, len(part))) for part in modes.replace("->", ",").split(","))
    x, y = (b.input(name, [length_of[mode] for mode in part], dtype) for name, part in (("x", left), ("y", right)))
    shuffled = f"{left},{right}->{result}"
    compiled = optimize_graph(b.build(b.contract(x, y, shuffled)))
    assert "contract" not in ops(compiled)

    inputs = sample_inputs(compiled)
    (actual,) = Device().run(compiled, inputs).outputs
    expected = np.einsum(shuffled, inputs["x"].astype("float64"), inputs["y"].astype("float64"))
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE.get(dtype, 0) * np.abs(expected).max(initial=1))
