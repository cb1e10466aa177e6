"""`passcov sweep` on the project that docs/sweeps.md shows."""

import json
import re

import pytest
from harness import REPOSITORY

pytestmark = pytest.mark.slow


@pytest.fixture
def tiles(project):
    return project.copy("sweep_tiles")


def blocks(language):
    """The manual's examples in one language."""
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs/sweeps.md").read_text(), re.DOTALL)


def test_the_summary_is_the_one_in_the_docs(tiles):
    assert blocks("toml")[0] == tiles.read("tiles.toml")
    command, summary = blocks("console")[0].split("\n", 1)
    assert tiles.passcov(*command.split()[2:], code=1).out == summary


def test_the_python_form_in_the_docs_makes_the_same_vectors_as_the_toml_form_with_no_plugin(tiles):
    tiles.write("test_python.py", blocks("python")[0])
    del tiles.env["PYTEST_PLUGINS"]
    ids = tiles.pytest("--collect-only", "-q", "--strict-markers").out
    in_python, in_toml = (re.findall(rf"test_{name}.py::test_scale(.*)", ids) for name in ("python", "tiles"))
    assert in_python == in_toml
    assert len(in_toml) == 24


def test_a_vector_is_replayed_alone_by_its_id(tiles):
    test = "test_tiles.py::test_scale[layout=row_major-dtype=float32-size=48-tiles=2]"
    assert "1 passed" in tiles.pytest(test).out
    out = tiles.passcov("sweep", test, "--vectors", "--pass", "pack").out
    assert f"pass    {test}  fired: pad\n" in out
    assert "pack never fired in any vector" in out


def test_each_way_to_end_has_its_status(tiles):
    tiles.write(
        "test_endings.py",
        """
        import os
        import time

        from passcov.sweep import Space

        ENDINGS = (
            Space(ending=["crash", "pass", "hang", "fail", "invalid", "xfail", "xpass"])
            .invalid("it makes no sense", lambda ending: ending == "invalid")
            .xfail("a known bug", ending=["xfail", "xpass"])
        )

        @ENDINGS.parametrize
        def test_ending(ending):
            if ending == "crash":
                os.abort()
            if ending == "hang":
                time.sleep(100)
            assert "fail" not in ending
        """,
    )
    out = tiles.passcov("sweep", "test_endings.py", "--timeout", "1s", "--json", "out.json", code=1).out
    (sweep,) = json.loads(tiles.read("out.json"))["sweeps"].values()
    assert len(sweep["vectors"]) == 7
    assert all(vector["status"] == vector["parameters"]["ending"] for vector in sweep["vectors"].values())
    assert sweep["pass_rate"] == 2 / 5
    assert "1 hang: it has ending = hang." in out
    assert "Switching off any one pass does not make them pass." in out


def test_a_pass_that_raises_is_blamed_though_it_never_fires(tiles):
    tiles.edit("compiler.py", 'return {**kernel, "scale": 0.5}', 'raise ValueError("no kernel")')
    assert "With pack off, all 4 failing vectors pass." in tiles.passcov("sweep", code=1).out


def test_tests_without_a_space_are_a_usage_error(tiles):
    assert "none of these tests is parametrized" in tiles.passcov("sweep", "--", "-k", "no_sweep", code=2).err


def test_a_wrong_space_names_its_file_and_its_fault(tiles):
    err = tiles.edit("tiles.toml", "[1, 1, 2, 2]", "[1, 2]").passcov("sweep", code=3).err
    assert "tiles.toml: zipped parameters need equally many values, but size has 4, tiles has 2" in err
