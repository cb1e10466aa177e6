"""`passcov demo`."""

import re


def test_the_demo_shows_the_weak_test_why_it_is_weak_and_the_fix(project):
    shown = project.passcov("demo", "copy").out
    assert "1 passed" in shown
    assert re.findall(r"^split_large_slice_scatter +(\S+) +\d+%", shown, re.MULTILINE) == ["never-fired", "caught"]
    assert re.search(r"test_even_slices\s+calls\s+split_large_slice_scatter\s+and\s+never\s+fires", shown)
    assert "move_view_before_concat" in shown
    assert "def test_uneven_slices" in project.read("copy/tests/compiler/test_split_large_slice_scatter.py")
    assert f"cd {project.root / 'copy'}" in shown


def test_the_demo_overwrites_nothing(project):
    assert "not empty" in project.write("mine/notes.txt", "kept").passcov("demo", "mine", code=2).err
