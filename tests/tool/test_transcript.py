"""The check of the manual's transcripts notices a page that is wrong."""

import pytest
from transcript import faults, shows


@pytest.mark.parametrize(
    ("shown", "out", "err", "holds"),
    [
        ("a  caught\n\nb", "a caught\nb\n", "", True),
        ("a caught", "a missed\n", "", False),
        ("a", "a\nb\n", "", False),
        ("b\na", "a\nb\n", "", False),
        ("a\n...\nd", "a\nb\nc\nd\n", "", True),
        ("a ... d", "a b\nc d\n", "", False),
        ("took (0.02 s) for 3 tests", "took (1 min 5 s) for 3 tests\n", "", True),
        ("3 steps", "4 steps\n", "", False),
        ("a", "a\n", "progress\n", True),
        ("a\nremark", "a\n", "progress\nremark\n", True),
        ("a\nremark", "a\n", "progress\n", False),
    ],
)
def test_what_a_page_may_leave_out(shown, out, err, holds):
    assert shows(shown, out, err) is holds


def page(*blocks):
    return "".join(f"Text.\n\n```console\n{block}\n```\n" for block in blocks)


def test_the_commands_share_one_shell_and_may_fail_where_the_page_says_so(tmp_path):
    assert faults(page("$ word=one", "$ echo $word\none\n$ false\n$ echo $?\n1"), tmp_path) == []


def test_other_output_is_a_fault(tmp_path):
    [fault] = faults(page("$ echo one\ntwo"), tmp_path)
    assert fault.startswith("$ echo one\n--- the page:\ntwo\n--- its output:\none\n")


def test_a_failure_is_a_fault_and_ends_the_page(tmp_path):
    assert faults(page("$ false\n$ touch later"), tmp_path) == ["$ false\nended with exit code 1."]
    assert not (tmp_path / "later").exists()


def test_a_command_takes_its_text_up_to_the_line_that_ends_it(tmp_path):
    assert faults(page("$ cat > file <<'EOF'\none\n\n[two]\nEOF\n$ cat file\none\n[two]"), tmp_path) == []
