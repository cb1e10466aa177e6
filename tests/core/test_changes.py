"""Which tests of a Python file an edit concerns."""

import ast
import textwrap

import pytest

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
