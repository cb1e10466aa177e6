"""What is laid over Python's functions for files, and the listing of bytecode."""

import os
import pickle
import shutil
import sys

import pytest

from passcov.patches.overlay import Overlay
from passcov.support.bytecode import bytecode_files


@pytest.fixture
def overlay(tmp_path, monkeypatch):
    """One that spares every file. Its copies go into the test's own folder."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return Overlay(is_spared=lambda *_: True, on_new_file=lambda _: None)


def test_a_spared_file_seems_to_change_and_stays(overlay, tmp_path):
    golden = tmp_path / "cases/golden"
    golden.parent.mkdir()
    golden.write_text("right")
    with overlay.installed():
        golden.write_text("wrong")
        seen = golden.read_text()
        shutil.rmtree(golden.parent)
    assert (seen, golden.read_text()) == ("wrong", "right")


def test_a_stand_in_can_be_used_as_the_built_in_can(overlay, tmp_path):
    with overlay.installed():

        class Cleaner:
            remove = os.remove

        with pytest.raises(FileNotFoundError):
            Cleaner().remove(tmp_path / "missing")
        assert os.unlink in os.supports_dir_fd
        assert pickle.loads(pickle.dumps(os.remove)) is os.remove


def test_bytecode_is_found_for_every_python_and_hook_and_below_the_prefix(tmp_path, monkeypatch):
    source = tmp_path / "src/fold.py"
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "prefix"))
    wanted = {
        source.parent / "__pycache__/fold.cpython-39.pyc",
        source.parent / "__pycache__/fold.cpython-311-pytest-8.0.0.pyc",
        tmp_path / "prefix" / source.parent.relative_to("/") / "fold.cpython-313.pyc",
    }
    for file in (*wanted, source.parent / "__pycache__/folding.cpython-39.pyc"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert set(bytecode_files(str(source))) == set(map(str, wanted))
    beside = {str(file) for file in wanted if file.parent.name == "__pycache__"}
    assert set(bytecode_files(str(source), below_prefix=False)) == beside
