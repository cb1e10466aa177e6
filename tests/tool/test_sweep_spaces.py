"""Spaces, their TOML form, and the conditions that describe a sweep's failures."""

import enum
import subprocess
import sys
from itertools import product

import pytest

from passcov.sweep import Space, SpaceError, load
from passcov.sweep.listing import VectorTest
from passcov.sweep.regions import Region, region_of


def ids(space):
    return [vector.id for vector in space]


def test_zipped_parameters_move_together_and_the_others_combine():
    space = Space(a=[1, 2]).zip(modes=["ij", "ijk"], lengths=[(2, 3), (2, 3, 4)])
    assert [tuple(vector.values.values()) for vector in space] == [
        (1, "ij", (2, 3)),
        (1, "ijk", (2, 3, 4)),
        (2, "ij", (2, 3)),
        (2, "ijk", (2, 3, 4)),
    ]


def test_an_id_stays_the_same_when_the_space_grows():
    assert set(ids(Space(a=[2], b=["x"]))) < set(ids(Space(a=[1, 2], b=["y", "x"])))


def test_values_are_labelled_by_their_names():
    mode = enum.Enum("Mode", "FAST")
    assert ids(Space(f=[abs], mode=mode, thing={"mine": object()})) == ["f=abs-mode=FAST-thing=mine"]
    assert len(set(ids(Space(shape=[(1,) * 99, (1,) * 100])))) == 2


def test_a_rule_gives_its_reason_and_leaves_the_space_that_it_came_from_alone():
    space = Space(size=[1, 2, 3], dtype=["a", "b"])
    ruled = space.invalid("too large", lambda size: size > 2, dtype="b")
    assert {vector.id: vector.invalid for vector in ruled if vector.invalid} == {"size=3-dtype=b": "too large"}
    assert not any(vector.invalid for vector in space)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Space().zip(a=[1, 2], b=[1]), "a has 2, b has 1"),
        (lambda: Space(a="float16"), "must be a list"),
        (lambda: Space(a=[]), "has no values"),
        (lambda: Space(a=[1, "1"]), "a=1 comes 2 times"),
        (lambda: Space(a=[object()]), "no stable name"),
        (lambda: Space(a=[1]).product(a=[2]), "already has a parameter a"),
        (lambda: Space(dtype=[1]).invalid("why", lambda dtpye: True), "did you mean 'dtype'"),
        (lambda: Space(dtype=["int8"]).invalid("why", dtype="int9"), "did you mean 'int8'"),
        (lambda: Space(a=[1]).invalid("why"), "has no condition"),
        (lambda: list(Space(a=[0]).invalid("why", lambda a: 1 / a)), "fails on a=0: ZeroDivisionError"),
        (lambda: Space(a=range(2000), b=range(2000)).parametrize(print), "4,000,000 vectors"),
    ],
)
def test_a_wrong_space_is_an_error_that_names_the_cause(make, cause):
    with pytest.raises(SpaceError, match=cause):
        make()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[prodcut]\na = [1]", "did you mean 'product'"),
        ("", "no parameters"),
        ("zip = [1]", "must be a table"),
        ("[product]\n'a-b' = [1]", "use a Python name"),
        ("[product]\na = [1]\n[[invalid]]\nwhen = { a = 1 }", "needs `reason"),
    ],
)
def test_a_wrong_toml_space_is_an_error_that_names_the_cause(tmp_path, text, cause):
    (tmp_path / "space.toml").write_text(text)
    with pytest.raises(SpaceError, match=f"space.toml: .*{cause}"):
        load(tmp_path / "space.toml")


def test_importing_it_takes_nothing_beyond_the_standard_library_and_pytest():
    code = "import pytest, sys; known = set(sys.modules); import passcov.sweep; print(*set(sys.modules) - known)"
    added = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.partition(".")[0] for name in added} - sys.stdlib_module_names == {"passcov"}


@pytest.mark.parametrize(
    ("fails", "condition"),
    [
        (lambda size, op, mode: op == "a" and mode == "x", "op = a and mode = x"),
        (lambda size, op, mode: size > 8, "size >= 16"),
        (lambda size, op, mode: 2 <= size <= 8 and op != "c", "2 <= size <= 8 and op != c"),
        (lambda size, op, mode: op in "ab", "op in {a, b}"),
        (lambda size, op, mode: size == 1 or (op == "d" and mode == "y"), "size = 1, or op = d and mode = y"),
    ],
)
def test_the_condition_is_the_simplest_that_covers_the_failures(fails, condition):
    assert region(fails) == Region(condition, 0)


def test_a_condition_that_also_covers_passing_vectors_says_how_many():
    scattered = {(1, "a"), (2, "b"), (4, "c"), (8, "d"), (16, "a"), (16, "b"), (32, "b"), (32, "c")}
    assert region(lambda size, op, mode: mode == "x" and (size, op) in scattered) == Region("mode = x", 16)


def region(fails):
    """The region of the failures in a space of 48 vectors, of which `fails` says which fail."""
    sides = {True: [], False: []}
    for size, op, mode in product([1, 2, 4, 8, 16, 32], "abcd", "xy"):
        labels = {"size": str(size), "op": op, "mode": mode}
        sides[fails(size, op, mode)].append(VectorTest("", labels, numbers={"size": size}))
    return region_of(sides[True], sides[False])
