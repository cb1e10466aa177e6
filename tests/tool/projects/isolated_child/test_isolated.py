import subprocess
import sys

PROGRAM = "import sys; sys.path.insert(0, '.'); import compiler; print(compiler.optimize(['inc', 'inc']))"


def test_isolated():
    assert "add2" in subprocess.check_output([sys.executable, "-I", "-c", PROGRAM], text=True)
