"""Which tests and passes an edit concerns."""

import ast
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest

from passcov.model.catalog import Item, Pass, Span
from passcov.model.config import PassSpec
from passcov.project.edited_passes import edited_passes
from passcov.project.edited_tests import EditedTests

TESTS = textwrap.dedent("""
    import pytest
    from compiler import fold
    CASES = [1]
    def helper(): return "small.ir"
    @pytest.fixture
    def graph(): return helper()
    def test_plain(): assert fold(0)
    def test_fixture(graph): pass
    @pytest.mark.parametrize("case", CASES)
    def test_cases(case): pass
    class TestBase:
        size = 1
        def test_one(self): assert "one"
        def test_two(self): assert "two"
    class TestChild(TestBase):
        pass
""")
METHODS = ["TestBase.test_one", "TestBase.test_two", "TestChild.test_one", "TestChild.test_two"]
ALL = ["test_plain", "test_fixture", "test_cases", *METHODS]


def concerned(new, is_data=lambda _: False, names=ALL):
    edits = EditedTests(ast.parse(TESTS).body, ast.parse(new).body, is_data)
    return [name for name in names if edits.include(name.split("."))]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("assert fold(0)", "assert fold( 0 )  # why", []),
        ("import fold", "import fold, fuse", []),
        ("from compiler import", "from other import", ["test_plain"]),
        ("fold(0)", "fold(1)", ["test_plain"]),
        ("small.ir", "large.ir", ["test_fixture"]),
        ("[1]", "[1, 2]", ["test_cases"]),
        ("[1]", "[1]\nCASES.append(2)", ["test_cases"]),
        ('"one"', '"1"', ["TestBase.test_one", *METHODS[2:]]),
        ("size = 1", "size = 2", METHODS),
        ("fixture\n", "fixture(autouse=True)\n", ALL),
        ("CASES = ", "pytestmark = []\nCASES = ", ALL),
    ],
)
def test_an_edit_concerns_the_tests_that_use_what_it_changed(old, new, expected):
    assert TESTS.count(old) == 1
    assert concerned(TESTS.replace(old, new)) == expected


def test_a_new_test_leaves_its_neighbours_alone_but_not_those_that_code_makes():
    names = [*ALL, "test_new", "test_generated"]
    assert concerned(TESTS + "def test_new(): pass", names=names) == ["test_new", "test_generated"]


def test_a_data_file_concerns_the_tests_that_name_it():
    assert concerned(TESTS, is_data="small.ir".__eq__) == ["test_fixture"]


def pass_at(name, file, *lines, **more):
    return Pass(name, (), file, lines[0], PassSpec(), own_code=tuple(Span(file, n, n) for n in lines), **more)


def edits(passes, before, now):
    return edited_passes(passes, *({Path(f): text.encode() for f, text in texts.items()} for texts in (before, now)))


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ({"a.py": "# was here\ndef fold(g): return _step( g )\ndef _step(g): return g"}, {}),
        ({"a.py": "def fold(g): return g\ndef _step(g): return g"}, {"fold": "edited"}),
        ({"a.py": "def fold(g): return _step(g)\ndef _step(g): return 0"}, {"fold": "edited"}),
        ({"a.py": "def _step(g): return g"}, {"fold": "new"}),
        ({"a.py": "", "b.py": "def fold(g): return _step(g)\ndef _step(g): return g"}, {}),
        ({"a.py": "", "b.py": "def fold(g): return g"}, {"fold": "edited"}),
    ],
)
def test_a_pass_is_new_only_if_it_was_nowhere(before, expected):
    now = dict.fromkeys(before, "") | {"a.py": "def fold(g): return _step(g)\ndef _step(g): return g"}
    assert edits([pass_at("fold", "a.py", 1, 2)], before, now) == expected


def test_an_inserted_rule_is_new_and_its_neighbours_are_not():
    rules = [
        pass_at(
            f"RULES[{number}]", "a.py", 1, stable_id=f"RULES:{number}", item=Item("a.py", (1, column, 1, column + 11))
        )
        for number, column in enumerate([9, 22])
    ]
    before, now = {"a.py": "RULES = [lambda n: 1]"}, {"a.py": "RULES = [lambda n: 0, lambda n: 1]"}
    assert edits(rules, before, now) == {"RULES[0]": "new"}


def test_a_name_is_new_when_the_configuration_gains_it():
    named = [replace(pass_at(name, "passcov.toml", 1), own_code=()) for name in ("loop", "loop-sink", "listed")]
    before, now = {"passcov.toml": 'names = ["loop-sink"]'}, {"passcov.toml": 'names = ["loop-sink", "loop"]'}
    assert edits(named, before, now) == {"loop": "new"}
