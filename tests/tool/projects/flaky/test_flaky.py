import os
from pathlib import Path

from compiler import optimize


def test_now_and_then():
    runs = Path("../runs")
    runs.mkdir(exist_ok=True)
    number = len(os.listdir(runs))
    (runs / str(number)).mkdir()
    optimize(["inc", "inc"])
    pattern = os.environ["FAILURES"]
    assert pattern[number % len(pattern)] != "F"
