import os

from compiler import optimize


def test_moves_and_clears(tmp_path):
    os.chdir(tmp_path)
    os.environ.clear()
    os.environ["PYTEST_CURRENT_TEST"] = "which pytest expects to remove"
    assert "inc" in optimize(["nop", "inc"])
