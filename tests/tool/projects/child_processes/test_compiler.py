import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import pytest
from compiler import optimize

PROGRAM = "import compiler; print(compiler.optimize(['nop']))"


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        yield pool


def test_subprocess():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "[]\n"


def test_empty_environment():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, env={}) == "[]\n"


def test_shell_after_clearing(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name != "PYTEST_CURRENT_TEST":
            monkeypatch.delenv(name)
    os.system(f'{sys.executable} -c "{PROGRAM}" > {tmp_path}/out')
    assert (tmp_path / "out").read_text() == "[]\n"


def test_pool_first_user(pool):
    assert "inc" in pool.submit(optimize, ["nop", "inc"]).result()


def test_pool_second_user(pool):
    assert pool.submit(optimize, ["nop"]).result() == []
