"""A rule that never declines shows no no-op. Where it can be deleted, it needs none."""

import pytest
from harness import catchers, verdicts

pytestmark = pytest.mark.slow

NODES = """
class Node:
    def lower(self, width, *, signed=False):
        BASE

class Add(Node):
    def lower(self, width, *, signed=False):
        return f"add{width}"

def emit(node):
    return node.lower(8, signed=True).upper()
"""
CLASSES = 'find = "nodes:Add"\nmethod = "lower"'


def lowering(project, base, check, entry=CLASSES):
    project.write("nodes.py", NODES.replace("BASE", base))
    project.write("test_nodes.py", f"from nodes import *\n\ndef test_add():\n    {check}\n")
    return project.write("passcov.toml", f'[[passes]]\n{entry}\nfires = "matched"')


@pytest.mark.parametrize("entry", [CLASSES, 'find = "nodes:Add.lower"'])
def test_an_override_is_switched_off_by_running_the_inherited_method(project, entry):
    lowering(project, 'return "call"', 'assert emit(Add()).index("ADD") == 0', entry)
    (found,) = project.run()["passes"].values()
    assert (found["verdict"], list(found["how"].values())) == ("caught", ["exception"])
    assert found["noop"] == {"lower": "return super().lower(width, signed=signed)"}
    assert "+        return super().lower(width, signed=signed)" in project.passcov("diff", found["name"]).out
    assert "1 agree" in project.passcov("audit").out
    project.passcov("gate", "--update")
    assert project.passcov("gate").out.startswith("The gate holds")


def test_an_override_is_missed_where_the_inherited_method_does_as_well(project):
    assert verdicts(lowering(project, 'return "call"', "assert emit(Add())").run()) == {"Add": "missed"}


def test_an_empty_inherited_method_serves_where_no_guess_does_better(project):
    assert verdicts(lowering(project, "pass", "assert emit(Add())").run()) == {"Add": "caught"}


def test_a_method_that_only_raises_is_nothing_to_fall_back_on(project):
    result = lowering(project, "raise NotImplementedError", "assert emit(Add())").run(code=3)
    assert "guessed" in result["passes"]["Add"]["reason"]


def test_a_method_that_only_raises_serves_where_its_caller_takes_that_for_no(project):
    lowering(project, "raise NotImplementedError", "assert try_emit(Add())")
    fallback = "def try_emit(node):\n    with suppress(NotImplementedError):\n        return emit(node)\n    return '?'"
    project.write("nodes.py", f"from contextlib import suppress\n{project.read('nodes.py')}\n{fallback}")
    assert verdicts(project.run()) == {"Add": "missed"}


def test_a_named_function_is_deleted_from_its_table(project):
    project.write(
        "nodes.py",
        """
        def double(x):
            return f"{x}+{x}"

        def square(x):
            return f"{x}*{x}"

        EXPANSIONS = {"double": double, "square": square}

        def expand(op, x):
            return (EXPANSIONS[op](x) if op in EXPANSIONS else f"{op}({x})").upper()
        """,
    )
    project.write(
        "test_nodes.py",
        """
        from nodes import expand

        def test_double():
            expand("double", "a").index("+")

        def test_square():
            assert "A" in expand("square", "a")
        """,
    )
    project.write("passcov.toml", '[[passes]]\nfind = "nodes:EXPANSIONS"\nfires = "matched"')
    result = project.run()
    assert (verdicts(result), catchers(result)["double"]) == ({"double": "caught", "square": "missed"}, ["test_double"])
    assert '+EXPANSIONS = {"square": square}' in project.passcov("diff", "double").out
    assert "2 agree" in project.passcov("audit").out


def test_a_handler_fires_where_it_deletes_its_node(project):
    compiler = """
        import ast

        class DropDocstrings(ast.NodeTransformer):
            def visit_Expr(self, node):
                return None if isinstance(node.value, ast.Constant) else node
    """
    test = "import ast, compiler\ndef test_runs(): compiler.DropDocstrings().visit(ast.parse('f(); 1'))"
    entry = '[[passes]]\nfind = "compiler:DropDocstrings"\nmethod = "visit_Expr"\nnoop = "input"'
    project.write("compiler.py", compiler).write("test_it.py", test).write("passcov.toml", entry)
    assert verdicts(project.run()) == {"DropDocstrings": "missed"}
