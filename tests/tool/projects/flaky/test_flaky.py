import os
from pathlib import Path

from compiler import optimize


def test_now_and_then():
    runs = Path("runs")
    number = len(runs.read_text()) if runs.exists() else 0
    runs.write_text("." * (number + 1))
    optimize(["inc", "inc"])
    pattern = os.environ["FAILURES"]
    assert pattern[number % len(pattern)] != "F"
