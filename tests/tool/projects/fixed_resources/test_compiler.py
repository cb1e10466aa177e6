import os
import socket
import time
from pathlib import Path

from compiler import evaluate, optimize


def test_drops_nops():
    assert optimize(["nop", "inc"]) == ["inc"]


def test_fixed_path():
    program = " ".join(optimize(["nop", "inc", "inc"]))
    Path("out.txt").write_text(program)
    time.sleep(0.3)
    assert Path("out.txt").read_text() == program


def test_fixed_port():
    with socket.socket() as server:
        server.bind(("127.0.0.1", int(os.environ["PORT"])))
        time.sleep(0.3)
        assert evaluate(optimize(["nop", "inc", "inc"])) == 2
