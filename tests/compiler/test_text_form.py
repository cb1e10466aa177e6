import numpy as np
import pytest
from compiler_checks import assert_device_agrees
from op_examples import EXAMPLES, example_graph

from graphs import ParseError, parse
from passes.merge_views import merge_views
from passes.pipeline import replay

# Stored graphs look like this, so every later release must read it. Add samples, and never change this one.
VERSION_1 = """\
graph v1
%x = input(type=float32[40, 3]) @ host="supplied by the host"
%c = constant(value=float32[3]{0.1, -0.0, -inf}) @ host="supplied by the host"
%y = fused_elementwise(%x, %c, steps=[maximum($0, $1), cast($2, dtype=float64)]) : float64[40, 3] @ cluster=0, \
shards=[height, column_major, [4, 8], [32, 32]], buffers=[0], mode=write
%a, %b = split(%y, axis=0, sizes=[20, 20]) : float64[20, 3], float64[20, 3] @ cluster=0, buffers=[1, 2], mode=write
%s = slice(%a, ranges=[[none, none, -1], [0, 3, 1]]) : float64[20, 3] @ cluster=0, buffers=[2], mode=add_to
%t = add(%b, %s) : float64[20, 3] @ cluster=0, buffers=[2], mode=added
%u = neg(%t) : float64[20, 3] @ cluster=0, buffers=[2], mode=in_place
%z = contract(%u, %u, modes="ij,ij->i") : float64[20] @ host="the device has no contract kernel", buffers=[3], \
mode=write
return %z, %u
"""


def test_version_1_is_read_and_written_as_it_is_stored():
    graph = parse(VERSION_1)
    assert str(graph) == repr(graph) == VERSION_1
    assert len(assert_device_agrees(graph, graph).launches) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [("cluster=0", "cluster=1"), ("column_major", "row_major"), ("[3], mode", "[4], mode"), ("-0.0", "0.0")],
)
def test_clusters_shards_buffers_and_the_sign_of_zero_count_in_equality(old, new):
    assert len({parse(VERSION_1), parse(VERSION_1), parse(VERSION_1.replace(old, new))}) == 2


def test_every_op_reads_back():
    for graph in map(example_graph, EXAMPLES):
        assert parse(str(graph)) == graph


@pytest.mark.parametrize("dtype", ["bool", "int32", "int64", "float16", "float32", "float64"])
def test_constants_read_back_to_the_bit_however_long(b, dtype):
    noise = np.random.default_rng(0).integers(
        0, 2 if dtype == "bool" else 256, 1100 * np.dtype(dtype).itemsize, "uint8"
    )
    graph = b.build(b.constant(noise.view(dtype)), b.constant(np.zeros((0, 2), dtype)))
    assert parse(str(graph)) == graph


def test_sizes_given_as_numpy_integers_read_back(b):
    graph = b.build(b.reshape(b.input("x", np.array([2, 3])), np.array([3, 2])))
    assert parse(str(graph)) == graph


def test_types_may_be_left_out_and_layout_is_free():
    plain = "graph v1\n%x = input(type=int32[2])\n%y = sum(%x, axes=[0]) : int32[]\nreturn %y\n"
    loose = "# title\r\n\ngraph v1\r\n\t%x=input( type = int32[2] ) # why\n%y = sum(\n%x,\naxes=[0]\n)\nreturn %y"
    assert str(parse(loose)) == plain


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: expected 'graph v1', found the end of the text"),
        ("graph v2\n", "line 1, column 7: this release reads the format v1, not v2"),
        ("graph v1\n", "line 2, column 1: expected a %name or 'return'"),
        ("graph v1\nreturn\nreturn", "line 3, column 1: expected nothing after the return"),
        ("graph v1\n%y = relu(%x)", "line 2, column 11: %x is not defined above"),
        ("graph v1\n%x = input(type=int32[2]\nreturn %x", "line 3, column 1: expected ')'"),
        ("graph v1\n%x = input(type=int8[2])", "line 2, column 17: expected one of bool,"),
        ("graph v1\n%x = input(type=int32[-2])", "line 2, column 23: expected a size"),
        ("graph v1\n%x, %y = input(type=int32[2])", "line 2, column 1: %x (input): has 2 names for 1 results"),
        ("graph v1\n%x = input(type=int32[], type=int32[])", "line 2, column 26: type is given twice"),
        ("graph v1\n%x = input(type=int32[]) @ core=1", "line 2, column 26: unknown placement core"),
        ("graph v1\n%c = constant(value=int32[2]{1})", "line 2, column 29: int32[2] has 2 elements, not 1"),
        ("graph v1\n%c = constant(value=int32[]{1.5})", "line 2, column 29: 1.5 does not fit in int32"),
        ("graph v1\n%c = constant(value=int32[]{2147483648})", "line 2, column 29: 2147483648 does not fit"),
        ("graph v1\n%c = constant(value=float16[]{1e5})", "line 2, column 31: 1e5 does not fit in float16"),
        ("graph v1\n%c = constant(value=" + "[" * 20, "line 2, column 36: the brackets nest too deeply"),
    ],
)
def test_an_error_gives_its_line_and_column(text, message):
    with pytest.raises(ParseError) as raised:
        parse(text)
    assert str(raised.value).startswith(message)


def test_replay_applies_one_pass_to_a_text(b):
    graph = b.build(b.reshape(b.reshape(b.input("x", (6,)), (2, 3)), (3, 2)))
    assert replay(merge_views, str(graph)) == str(merge_views(graph))
