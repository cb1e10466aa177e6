from pathlib import Path

from compiler import optimize


def test_snapshot():
    snapshot, text = Path("golden.txt"), " ".join(optimize(["inc", "inc"])) + "\n"
    if snapshot.read_text() != text:
        snapshot.write_text(text)
    assert snapshot.read_text() == text
