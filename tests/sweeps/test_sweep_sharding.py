"""Elementwise ops under every sharding, against formulas that share no code with the compiler."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from graphs import Device, Graph, Orientation, Sharding, Strategy
from passcov.sweep import Space, load
from passes.pipeline import optimize_graph
from tests.compiler.compiler_checks import sample_inputs

special = pytest.importorskip("scipy.special")

FORMULAS = {
    "polygamma": lambda x: special.zeta(2, x),  # of order 1
    "signbit": lambda x: np.copysign(1, x) < 0,
    "softsign": lambda x: x / (1 + np.abs(x)),
    "swish": lambda x: x * special.expit(x),
    "tan": lambda x: np.sin(x) / np.cos(x),
}
RELATIVE_ERROR = {"float16": 4e-3, "float32": 1e-5, "int32": 0}

EVERY_SHARDING = load(Path(__file__).with_name("sharding.toml"))
CHOSEN_SHARDING = Space(
    op=list(FORMULAS), dtype=["float16", "float32"], height=[1, 32, 33, 200], width=[1, 32, 33, 200]
).testing("shard_elementwise")


def one_op(b, op, shape, dtype):
    return b.build(b.op(op, b.input("x", shape, dtype), **({"order": 1} if op == "polygamma" else {})))


def assert_matches_formula(op, compiled):
    (x,) = sample_inputs(compiled).values()
    if op == "polygamma":
        x = np.abs(x) + x.dtype.type(0.25)  # away from its poles
    (actual,) = Device().run(compiled, {"x": x}).outputs
    expected = FORMULAS[op](x.astype("float64"))
    assert actual.shape == expected.shape
    assert actual.dtype == ("bool" if op == "signbit" else x.dtype)
    # Past this, tan overflows float16.
    finite = np.abs(expected) < 6e4
    np.testing.assert_allclose(
        actual[finite].astype("float64"), expected[finite], rtol=RELATIVE_ERROR[x.dtype.name], atol=1e-7
    )


@EVERY_SHARDING.parametrize
def test_an_op_gives_its_values_under_every_sharding(b, op, dtype, shape, strategy, orientation, grid):
    source, kernel = one_op(b, op, shape, dtype).nodes
    sharding = Sharding.of(tuple(shape), Strategy(strategy), Orientation(orientation), tuple(grid))
    assert_matches_formula(op, Graph((source, replace(kernel, sharding=sharding)), kernel.outputs))


@CHOSEN_SHARDING.parametrize
def test_an_op_gives_its_values_under_the_sharding_that_the_compiler_chooses(b, op, dtype, height, width):
    assert_matches_formula(op, optimize_graph(one_op(b, op, (height, width), dtype)))
