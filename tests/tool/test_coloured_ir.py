"""An IR whose text holds ANSI colour codes is shown without them."""

import pytest

from passcov.decide.ir_comparison import first_difference
from passcov.explain.firings import diff_between
from passcov.model.comparison import Work
from passcov.model.notes import Rewrite
from passcov.model.result import Difference
from passcov.support.text import without_colours

COMPILER = r"""
class Program:
    def __init__(self, words):
        self.words = words

    def __repr__(self):
        name = "r_" + paint("4", "34")
        return "".join(f"{paint(word, '1;31')} of {name!r}\n" for word in ["begin", *self.words, "end"])


def paint(text, colour):
    return f"\x1b[{colour}m{text}\x1b[0m"


def shorten(program):
    words = []
    for word in program.words:
        if word == "increment":
            word = "inc"
        words.append(word)
    return Program(words)
"""
TEST = """
from compiler import Program, shorten

def test_it_runs():
    assert shorten(Program(["increment"])).words
    assert shorten(Program(["nop"])).words
"""


def red(text):
    return f"\x1b[31m{text}\x1b[0m"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (red("add") + " 1\n", "add 1\n"),
        ("\x1b[38;2;1;2;3ma\x1b[m\x1b[K", "a"),
        (repr(red("r_4")), "'r_4'"),
        (repr(repr(red("r_4"))), "\"'r_4'\""),
        ("x1b[31m] = a[0m", "x1b[31m] = a[0m"),
        (r'c"\1B[31m" "\x1b"', r'c"\1B[31m" "\x1b"'),
    ],
)
def test_only_colour_codes_are_left_out(text, shown):
    assert without_colours(text) == shown


def test_a_line_that_only_changes_its_colour_is_no_change_in_a_diff():
    assert diff_between(f"a\n{red('b')}", f"{red('a')}\n{red('c')}") == (" a", "-b", "+c")


def test_a_difference_has_no_colours():
    def work(left):
        return Work((Rewrite("fold", 0, "a", left, before_text=red("a"), after_text=red(left)),))

    assert first_difference("test", work("b"), work("c")) == Difference("test", "a", "b", "c")


@pytest.mark.slow
def test_no_command_shows_a_colour_code(project):
    project.write("compiler.py", COMPILER).write("test_compiler.py", TEST)
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:shorten"\n').commit()
    shown = [project.passcov("run", "--mutants", "branch", "--json", "../result.json", "--html", "../page.html").out]
    project.passcov("report", "--markdown", "../comment.md")
    shown += [project.read(f"../{name}") for name in ("result.json", "page.html", "comment.md")]
    shown.append(project.passcov("explain", "shorten", "--mutants", "branch").out)
    project.edit("compiler.py", 'word = "inc"', 'word = "add1"').edit("test_compiler.py", '"nop"', '"skip"')
    shown.append(project.passcov("review", "--since", "HEAD", "--markdown", "../review.md", code=1).out)
    shown.append(project.read("../review.md"))
    for text in shown:
        assert "inc of " in text
        assert "r_4" in text
        assert "[1;31m" not in text
        assert "[34m" not in text
