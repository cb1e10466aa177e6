"""A pass that fires in every test is called on its own output, to show what it returns with nothing to do."""

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow

COMPILER = """
from dataclasses import dataclass

@dataclass
class Function:
    code: list

def live(code):
    return [word for word in code if word != "nop"]

def succeeds(function):
    if not function.code:
        return False
    function.code = live(function.code)
    return True

def measures(function):
    function.code = live(function.code)
    return len(function.code)

class Remembers:
    def __init__(self):
        self.removed = []

    def run(self, function):
        self.removed += [word for word in function.code if word == "nop"]
        function.code = live(function.code)
        return len(self.removed)

class Flags:
    changed = False

    def run(self, function):
        self.changed = self.changed or "nop" in function.code
        function.code = live(function.code)
        return self.changed

def hoists(function):
    return Function(live(function.code)), [word for word in function.code if word == "nop"]

def splits(code):
    return [word for word in code if word == "nop"], live(code)

def sample():
    return Function(["inc", "nop", "inc"])
"""


def with_test(project, entry, test, source=COMPILER):
    project.write("kiln.py", source).write("passcov.toml", f"[[passes]]\n{entry}")
    return project.write("test_kiln.py", f"from kiln import *\n\ndef test_it():\n    {test}\n")


@pytest.mark.parametrize(
    ("name", "test", "verdict"),
    [
        ("succeeds", "assert succeeds(sample())", "unknown"),
        ("succeeds", "f = sample(); assert succeeds(f) and f.code == ['inc', 'inc']", "caught"),
        ("measures", "f = sample(); n = measures(f); assert f.code[:n].count('inc') == 2", "unknown"),
        ("measures", "f = sample(); measures(f); assert len(f.code) == 2", "caught"),
        ("measures", "assert measures(Function(['inc'] * 5)) == 5 and measures(sample()) <= 3", "unknown"),
        ("hoists", "assert hoists(sample())[0].code == ['inc', 'inc']", "caught"),
        ("splits", "assert splits(sample().code)[1].count('inc') == 2", "unknown"),
    ],
)
def test_a_pass_is_caught_for_want_of_its_work_and_not_by_what_it_reports(project, name, test, verdict):
    with_test(project, f'find = "kiln:{name}"', test)
    assert verdicts(project.run(code=3 if verdict == "unknown" else 0)) == {name: verdict}


@pytest.mark.parametrize("name", ["Remembers", "Flags"])
def test_what_the_pass_notes_on_its_object_does_not_carry_over_into_the_idle_call(project, name):
    entry = f'find = "kiln:{name}"\nmethod = "run"'
    result = with_test(project, entry, f"assert {name}().run(sample())").run()
    assert (verdicts(result), result["warnings"]) == ({name: "caught"}, [])


def test_the_gate_fails_once_a_test_checks_only_that_the_pass_succeeds(project):
    with_test(project, 'find = "kiln:succeeds"', "f = sample(); assert succeeds(f) and len(f.code) == 2")
    project.passcov("gate", "--update")
    project.passcov("gate")
    project.write("test_kiln.py", "from kiln import *\n\ndef test_it():\n    assert succeeds(sample())\n")
    assert "succeeds" in project.passcov("gate", code=3).out


NODES = """
from dataclasses import dataclass

class Expr:
    pass

@dataclass
class Var(Expr):
    name: str

@dataclass
class Neg(Expr):
    operand: Expr

@dataclass
class Checked(Expr):
    operand: Expr

def neg(a):
    return a.operand if isinstance(a, Neg) else Neg(a)

def add_check(a):
    return Checked(a.operand) if isinstance(a, Checked) else Checked(a)

def sign(a):
    return -sign(a.operand) if isinstance(a, Neg) else 1
"""


@pytest.mark.parametrize(
    ("name", "test", "verdict"),
    [
        ("neg", "assert sign(neg(Var('x'))) == -1", "unknown"),
        ("add_check", "assert add_check(Var('x')) == Checked(Var('x'))", "caught"),
    ],
)
def test_a_constructor_is_told_from_a_pass_that_wraps_by_never_coming_to_rest(project, name, test, verdict):
    with_test(project, f'find = "kiln:{name}"', test, NODES)
    assert verdicts(project.run(code=3 if verdict == "unknown" else 0)) == {name: verdict}
