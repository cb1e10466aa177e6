"""What confined code may and may not do."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

from passcov.support.confinement import Confinement, RefusedError, raising_refusals


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own").mkdir()
    return tmp_path / "own"


@pytest.fixture
def precious(tmp_path):
    (tmp_path / "owner").mkdir()  # its name starts like that of the own folder
    (tmp_path / "owner/input.ir").write_text("kept")
    return tmp_path / "owner/input.ir"


def through_a_link(file, own):
    (own / "link").symlink_to(file)
    (own / "link").write_text("lost")


def replace_by_draft(file, own):
    (own / "draft").write_text("lost")
    (own / "draft").replace(file)


def connect(file, _):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(file))


HARMS = {
    "write": lambda file, _: file.write_text("lost"),
    "append": lambda file, _: file.open("a"),
    "truncate": lambda file, _: os.truncate(file, 0),
    "delete": lambda file, _: file.unlink(),
    "delete a tree": lambda file, _: shutil.rmtree(file.parent),
    "move away": lambda file, own: file.rename(own / "taken"),
    "replace": replace_by_draft,
    "write through a link": through_a_link,
    "make a file": lambda file, _: file.with_name("new").touch(),
    "make a folder": lambda file, _: file.with_name("new").mkdir(),
    "open a database": lambda file, _: sqlite3.connect(file.with_name("new")),
    "start a program": lambda file, _: subprocess.run(["rm", file]),
    "start a shell": lambda file, _: os.system(f"rm {file}"),
    "connect": connect,
}


@pytest.mark.parametrize("harm", HARMS.values(), ids=HARMS)
def test_what_would_last_is_refused_even_if_the_code_hides_that(harm, precious, own):
    with pytest.raises(RefusedError), Confinement([str(own)]).in_force(), raising_refusals(), suppress(OSError):
        harm(precious, own)
    assert {file.name: file.read_text() for file in precious.parent.iterdir()} == {"input.ir": "kept"}


def test_reading_and_working_in_its_own_folder_are_allowed(precious, own):
    with Confinement([str(own)]).in_force(), raising_refusals():
        with tempfile.TemporaryDirectory(dir=own) as folder:
            shutil.copy(precious, folder)
            copied = Path(folder, "input.ir").read_text()
        precious.parent.mkdir(exist_ok=True)
        Path(os.devnull).write_text("nothing")
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("create table ops (name)")
    assert (copied, list(own.iterdir())) == ("kept", [])


def test_it_ends_with_its_block(precious):
    with pytest.raises(RefusedError, match=r"it would write .*input\.ir"), Confinement([]).in_force():
        precious.write_text("lost")
    precious.write_text("new")
    assert precious.read_text() == "new"
