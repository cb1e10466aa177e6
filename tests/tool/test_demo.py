"""`passcov demo`."""

import re

import pytest

from passcov.demo_project import ONE_PATTERN, WHOLE_PASS, closing_test_source, copy_to, opened


@pytest.mark.slow
def test_the_demo_shows_a_lost_pass_and_a_lost_pattern_each_with_its_fix(project):
    shown = project.passcov("demo", "copy").out
    lost_pass, lost_pattern = re.split(r"^2\. .*", shown, flags=re.MULTILINE)

    assert "1 passed" in lost_pass
    assert verdicts_of("split_large_slice_scatter", lost_pass) == ["never-fired", "caught"]
    assert re.search(r"test_even_slices\s+calls\s+split_large_slice_scatter\s+and\s+never\s+fires", lost_pass)
    assert "move_view_before_concat" in lost_pass

    assert verdicts_of("remove_no_ops", lost_pattern) == ["caught", "caught"]
    without_test, with_test = lost_pattern.split("def test_a_full_window_needs_no_slice")
    assert "100%" in without_test
    assert "3 of 4 branches" in without_test
    assert 'case "slice":' in without_test
    assert re.search(r"test_sliding_window.*\+%\d+ = slice\(", without_test, re.DOTALL)
    assert "4 of 4 branches" in with_test

    for gap in (WHOLE_PASS, ONE_PATTERN):
        assert f"def {gap.closing_test}" in project.read(f"copy/{gap.test_file}")
    assert f"cd {project.root / 'copy'}" in shown


def verdicts_of(name, shown):
    """The pass's verdict in each table that was printed."""
    return re.findall(rf"^{name} +(\S+) +\d+%", shown, re.MULTILINE)


@pytest.mark.parametrize("gap", [WHOLE_PASS, ONE_PATTERN], ids=lambda gap: gap.pass_name)
def test_an_interrupted_demo_puts_back_the_test_that_it_took_out(tmp_path, gap):
    copy_to(tmp_path)
    file = tmp_path / gap.test_file
    whole, test = file.read_text(), closing_test_source(gap, tmp_path)
    with pytest.raises(KeyboardInterrupt), opened(gap, tmp_path):
        assert file.read_text().split() == whole.replace(test, "").split()
        raise KeyboardInterrupt
    assert file.read_text() == whole


def test_the_demo_overwrites_nothing(project):
    assert "not empty" in project.write("mine/notes.txt", "kept").passcov("demo", "mine", code=2).err
