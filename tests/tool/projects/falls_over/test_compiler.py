import ctypes
import itertools
import os
import time

import pytest
from compiler import optimize


def loop():
    while True:
        pass


def allocate():
    hoard = []
    while True:
        hoard.append(b"x" * 2**24)
        time.sleep(0.001)


DISASTERS = {
    "loop": loop,
    "loop_in_c": lambda: sum(itertools.repeat(0)),
    "sleep": lambda: time.sleep(1000),
    "segfault": lambda: ctypes.string_at(0),
    "exit": lambda: os._exit(0),
    "allocate": allocate,
}


@pytest.mark.parametrize("disaster", os.environ["DISASTERS"].split())
def test_survives(disaster):
    if optimize(["nop"]):
        DISASTERS[disaster]()


def test_after():
    assert optimize(["nop"]) == []
