from pathlib import Path

from compiler import scale_of

from passcov.sweep import load

TILES = load(Path(__file__).with_name("tiles.toml"))


@TILES.parametrize
def test_scale(layout, dtype, size, tiles):
    assert scale_of(layout=layout, dtype=dtype, size=size, tiles=tiles) == 1


def test_that_is_no_sweep():
    assert scale_of(layout="row_major", dtype="float32", size=1) == 1
