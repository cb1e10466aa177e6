"""Passes that are a visitor's handlers, a node's methods, or rules on operands, against tests whose answer is known."""

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow

HANDLERS = """
import ast

class Fold(ast.NodeTransformer):
    def visit_Name(self, node):
        return ast.Constant(7) if node.id == "N" else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return node.left if getattr(node.right, "value", None) == 0 else node

    def visit_Assert(self, node):
        return None

    def visit_If(self, node):
        self.generic_visit(node)
        return (node.body if node.test.value else node.orelse) or None

def fold(text):
    return ast.unparse(Fold().visit(ast.parse(text)))

def value(text):
    variables = {}
    exec(fold(text), variables)
    return variables["r"]
"""
PROGRAM = r"'assert 1\nr = 0\nif 1: r = 1 + (N + 0)\nif 0: r = 2'"


def with_check(project, source, check, entry):
    project.write("kiln.py", source)
    project.write("test_kiln.py", f"from kiln import *\n\ndef test_it():\n    {check}\n")
    return project.write("passcov.toml", f"[[passes]]\n{entry}")


def entry_for(*names):
    return f"find = {[f'kiln:{name}' for name in names]}"


@pytest.mark.parametrize(
    ("check", "verdict"),
    [(f"assert value({PROGRAM}) == 8", "missed"), (f"assert fold({PROGRAM}) == 'r = 0\\nr = 1 + 7'", "caught")],
)
def test_a_handler_is_off_as_if_deleted_also_below_a_node_of_its_own_class(project, check, verdict):
    with_check(project, HANDLERS, check, entry_for("Fold.visit_BinOp", "Fold.visit_Assert", "Fold.visit_If"))
    result = project.run()
    assert list(verdicts(result).values()) == [verdict] * 3
    assert all(found["fired_in"] for found in result["passes"].values())
    assert "3 agree" in project.passcov("audit").out


TREES = """
from dataclasses import dataclass

class Expr:
    pass

@dataclass
class Num(Expr):
    n: int

@dataclass
class Add(Expr):
    left: Expr
    right: Expr

    def simplify(self, parent):
        return self.left if self.right == Num(0) else self

    def fold(self):
        return Num(value(self))

def value(e):
    return e if type(e) is int else e.n if type(e) is Num else value(e.left) + value(e.right)

def add_zero(left, right):
    if right == Num(0):
        return left

def to_number(e):
    return e if type(e) is Num else value(e)

def add(left, right):
    return left if right == Num(0) else Add(left, right)

class NoMatch(Exception):
    pass

def drop_zero(e):
    if e.right != Num(0):
        raise NoMatch
    return e.left

def tried(e):
    try:
        return drop_zero(e)
    except NoMatch:
        return e

RULES = [(lambda e: e.right == Num(0), lambda e: e.left)]

def by_table(e):
    return next((rewrite(e) for applies, rewrite in RULES if applies(e)), e)

SUM = Add(Num(3), Num(0))
RESULTS = [
    lambda: SUM.simplify(Num(9)),
    lambda: SUM.fold(),
    lambda: add_zero(SUM.left, SUM.right) or SUM,
    lambda: to_number(SUM),
    lambda: by_table(SUM),
]
"""
REWRITES = entry_for("Add.simplify", "Add.fold", "add_zero", "to_number")
TABLE = '\n[[passes]]\nfind = "kiln:RULES"\nfires = "matched"'


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("assert [value(result()) for result in RESULTS] == [3] * 5", "missed"),
        ("assert not any(type(result()) is Add for result in RESULTS)", "caught"),
    ],
)
def test_a_rule_that_always_fires_is_not_switched_off_by_its_own_rewrite(project, check, verdict):
    assert list(verdicts(with_check(project, TREES, check, REWRITES + TABLE).run()).values()) == [verdict] * 5


def test_a_constructor_and_a_rule_that_declines_by_raising_have_no_no_op_to_learn(project):
    check = "assert value(add(Num(1), Num(2))) == value(tried(Add(Num(1), Num(2)))) == value(add(Num(3), Num(0)))"
    result = with_check(project, TREES, check, entry_for("add") + "\n[[passes]]\n" + entry_for("drop_zero")).run(code=3)
    assert verdicts(result) == {"add": "unknown", "drop_zero": "unknown"}


BUILDER = """
from dataclasses import dataclass

@dataclass
class Op:
    n: int

class Copier:
    def __init__(self):
        self.out = []

    def copy(self, op):
        if op.n:
            self.out.append(op)

def peephole(code, i):
    return [code[i]] if code[i].n else [], 1

def total(code):
    copier = Copier()
    for i in range(len(code)):
        for op in peephole(code, i)[0]:
            copier.copy(op)
    return sum(op.n for op in copier.out)
"""


def test_a_pass_that_copies_into_its_object_or_reads_a_window_is_not_caught_for_losing_code(project):
    with_check(project, BUILDER, "assert total([Op(1), Op(2)]) == 3", entry_for("Copier.copy", "peephole"))
    assert set(verdicts(project.run(code=3)).values()) == {"unknown"}


def test_a_class_of_the_same_name_in_another_module_stays_on(project):
    project.write("base.py", "class Pass:\n    def run(self, code):\n        return code[1:]\n")
    for module in ("listed", "other"):
        project.write(f"{module}.py", "from base import Pass\n\nclass Trim(Pass):\n    pass\n")
    project.write("test_other.py", "from other import Trim\n\ndef test_it():\n    assert Trim().run([1, 2]) == [2]\n")
    project.write("passcov.toml", '[[passes]]\nfind = "listed:Trim"\nmethod = "run"')
    assert verdicts(project.run()) == {"Trim": "never-called"}


LOOK_ALIKES = """
import ast
from dataclasses import dataclass

@dataclass
class Op:
    n: int

@dataclass
class Graph:
    ops: list

def dead(op):
    if not op.n:
        yield op

class Merge:
    def __init__(self):
        self.seen, self.order = {}, []

    def run(self, graph):
        self.order += graph.ops
        graph.ops = [op for op in graph.ops if self.seen.setdefault(op.n, op) is op]

class Fold(ast.NodeTransformer):
    def visit_Module(self, node):
        return self.generic_visit(node)

    def visit_BinOp(self, node):
        return node.left
"""


def test_a_finder_a_pass_with_tables_and_a_visitors_entry_are_not_taken_for_what_they_resemble(project):
    checks = [
        "graph = Graph([Op(1), Op(0), Op(2)])",
        "Merge().run(graph)",
        "assert sum(op.n for op in graph.ops if not list(dead(op))) == 3",
    ]
    entries = [
        entry_for("dead"),
        entry_for("Merge") + '\nmethod = "run"',
        entry_for("Fold") + '\nmethod = "visit_Module"',
    ]
    with_check(project, LOOK_ALIKES, "; ".join(checks), "\n[[passes]]\n".join(entries))
    folds = "assert ast.unparse(Fold().visit(ast.parse('a + 0'))) == 'a'"
    project.write("test_fold.py", f"from kiln import *\n\ndef test_it():\n    {folds}\n")
    assert verdicts(project.run(code=3)) == {"dead": "unknown", "Merge": "never-fired", "Fold": "caught"}
