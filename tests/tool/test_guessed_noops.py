"""A pass that always fires shows no no-op. A crash then catches it only if the guess is shown not to be the cause."""

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow

COMPILER = """
    def step_expands(program):
        return [word.replace("twice", "add") for word in program], False

    def step_measures(program):
        return [word.lower() for word in program], len(program) * 7

    def step_freezes(program):
        return tuple(word for word in program if word != "nop")

    def run(program):
        program, _ = step_expands(program)
        program, size = step_measures(program)
        known = {step_freezes(program): 1 / (size == len(program) * 7)}
        return [{"add": 1, "nop": 0}[word.lower()] for word in next(iter(known))]
"""


def test_a_crash_catches_a_pass_only_where_the_test_can_do_with_its_guessed_value(project):
    project.write("compiler.py", COMPILER).write("passcov.toml", '[[passes]]\nfind = "compiler:step_*"')
    calls = "run(['twice', 'ADD', 'nop'])\n    run(['twice', 'ADD', 'nop', 'nop'])"
    project.write("test_it.py", f"from compiler import run\n\ndef test_runs():\n    {calls}")
    result = project.run(code=3)
    assert verdicts(result) == {"step_expands": "caught", "step_measures": "unknown", "step_freezes": "missed"}
    assert result["passes"]["step_measures"]["reason_code"] == "noop-guessed"
    assert "2 agree" in project.passcov("audit", "step_expands", "step_freezes").out
    project.passcov("gate", "--update", "--accept", "untested")
    project.passcov("gate")
    assert "search" not in project.read(".passcov/journal/trials.log")


def test_an_override_under_a_decorator_is_not_switched_off_by_calling_the_inherited_method(project):
    compiler = """
        import functools

        def on_each(method):
            @functools.wraps(method)
            def wrapper(self, module):
                return {name: method(self, body) for name, body in module.items()}
            return wrapper

        class Target:
            @on_each
            def vectorize(self, body):
                return body, {}

        class Simd(Target):
            @on_each
            def vectorize(self, body):
                return [f"v{word}" for word in body], {"width": 4}
    """
    project.write("compiler.py", compiler).write("passcov.toml", '[[passes]]\nfind = "compiler:Simd.vectorize"')
    project.write("test_it.py", "from compiler import Simd\n\ndef test_runs():\n    Simd().vectorize({'f': ['add']})")
    assert verdicts(project.run()) == {"vectorize": "missed"}


TWO_RESULTS = """
    from dataclasses import dataclass, replace

    @dataclass(frozen=True)
    class Node:
        value: int
        padding: int = 1

    def step_both(nodes, root):
        new_nodes = {name: replace(node, padding=0) for name, node in nodes.items()}
        new_root = replace(root, padding=0)
        return new_nodes, new_root

    def step_copies(root, bindings):
        new_root, new_bindings = replace(root, padding=0), dict(bindings)
        return new_root, new_bindings
"""


@pytest.mark.parametrize(("checks", "verdict"), [("root.value == 7", "missed"), ("root == Node(7, 0)", "caught")])
def test_a_pass_that_returns_new_versions_of_two_arguments_is_off_when_it_hands_both_back(project, checks, verdict):
    project.write("compiler.py", TWO_RESULTS).write("passcov.toml", '[[passes]]\nfind = "compiler:step_*"')
    tests = f"""
        from compiler import *

        def test_both():
            nodes, root = step_both({{"a": Node(1)}}, Node(7))
            assert nodes["a"].value == 1 and {checks}

        def test_copies():
            root, bindings = step_copies(Node(7), {{"a": 3}})
            assert bindings == {{"a": 3}} and {checks}
    """
    project.write("test_it.py", tests)
    assert verdicts(project.run()) == {"step_both": verdict, "step_copies": verdict}


def test_a_pass_that_returns_a_part_of_the_ir_that_its_object_holds_is_off_when_it_still_does(project):
    compiler = """
        class Graph:
            def __init__(self, nodes):
                self.nodes = nodes

        class DropNops:
            def __init__(self, graph):
                self.graph = graph

            def run(self):
                self.graph.nodes = [node for node in self.graph.nodes if node != "nop"]
                return self.graph.nodes
    """
    tests = """
        from compiler import DropNops, Graph

        def test_idle():
            assert DropNops(Graph(["add"])).run() == ["add"]

        def test_drops():
            assert DropNops(Graph(["add", "nop"])).run() == ["add"]
    """
    project.write("compiler.py", compiler).write("test_it.py", tests)
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:DropNops"\nmethod = "run"\nir = "self.graph"')
    assert project.run()["passes"]["DropNops"]["caught_by"] == ["test_it.py::test_drops"]
    assert "1 agree" in project.passcov("audit").out


ELSEWHERE = """
    import re
    from dataclasses import dataclass

    @dataclass
    class Add:
        n: int

    def emits(code, emit):
        for instruction in code:
            if instruction.n:
                emit(instruction)

    class Stores:
        def __call__(self, code):
            self.result = [instruction for instruction in code if instruction.n]

    def deletes(instruction):
        if instruction.n == 0:
            return None
        if instruction.n > 1:
            return Add(float(instruction.n))
        return instruction

    def deletes_or_converts(instruction):
        return Add(float(instruction.n)) if instruction.n else None

    @dataclass
    class Neg(Add):
        pass

    def neg(node):
        return node.n if isinstance(node, Neg) else Neg(node)

    def value(node):
        return -value(node.n) if isinstance(node, Neg) else node.n

    def shifts(match):
        return "<<1"

    CODE = [Add(0), Add(2)]
"""


@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("emits", "out = []; emits(CODE, out.append); assert sum(add.n for add in out) == 2"),
        ("Stores", "stores = Stores(); stores(CODE); assert sum(add.n for add in stores.result) == 2"),
        ("deletes", "assert sum(add.n for add in map(deletes, CODE) if add) == 2"),
        ("deletes_or_converts", "assert sum(add.n for add in map(deletes_or_converts, [Add(0), Add(2)]) if add) == 2"),
        ("neg", "assert value(neg(Neg(Add(2)))) == 2"),
        ("shifts", "assert eval(re.sub('[*]2', shifts, '3*2')) == 6"),
    ],
)
def test_a_test_of_meaning_does_not_catch_a_pass_by_a_no_op_that_loses_its_code(project, name, test):
    project.write("compiler.py", ELSEWHERE).write("passcov.toml", f'[[passes]]\nfind = "compiler:{name}"')
    project.write("test_it.py", f"from compiler import *\n\ndef test_runs():\n    {test}")
    assert verdicts(project.run(code=3)) == {name: "unknown"}


def test_a_pass_that_edits_its_ir_and_turns_one_table_into_another_fires_by_the_edit(project):
    compiler = """
        class Module:
            def __init__(self, *body):
                self.body = list(body)

        def collect(module, values):
            module.body = [word for word in module.body if word not in values]
            return {name: value for name, value in values.items()}
    """
    project.write("compiler.py", compiler).write("passcov.toml", '[[passes]]\nfind = "compiler:collect"')
    project.write("test_it.py", "from compiler import *\n\ndef test_runs():\n    collect(Module('n'), {'n': 1})")
    assert verdicts(project.run()) == {"collect": "missed"}


def test_a_pass_fires_by_a_field_that_the_one_line_text_of_its_ir_leaves_out(project):
    compiler = """
        class Cell:
            def __init__(self, name):
                self.name, self.params = name, {}

            def __repr__(self):
                return f"Cell({self.name!r})"

        def tag(cells):
            for cell in cells:
                cell.params["width"] = 2
    """
    project.write("compiler.py", compiler).write("passcov.toml", '[[passes]]\nfind = "compiler:tag"')
    project.write("test_it.py", "from compiler import *\n\ndef test_runs():\n    tag([Cell('add'), Cell('mul')])")
    assert project.run()["passes"]["tag"]["fired_in"] == ["test_it.py::test_runs"]


@pytest.mark.parametrize(("check", "verdict"), [("'add' in code", "missed"), ("code == ['add']", "caught")])
def test_a_pass_that_is_off_still_sets_back_the_flag_by_which_its_driver_stops(project, check, verdict):
    compiler = """
        class DropNop:
            def run(self, code):
                self.changed = False
                if "nop" in code:
                    code.remove("nop")
                    self.changed = True

        def optimize(code):
            step = DropNop()
            step.run(code)
            while step.changed:
                step.run(code)
    """
    test = f"code = ['nop', 'add', 'nop']; optimize(code); assert {check}"
    project.write("compiler.py", compiler).write(
        "test_it.py", f"from compiler import *\n\ndef test_runs():\n    {test}"
    )
    project.write("passcov.toml", '[[passes]]\nfind = "compiler:DropNop"\nmethod = "run"')
    assert verdicts(project.run()) == {"DropNop": verdict}
    assert "1 agree" in project.passcov("audit").out


STAYS_WHOLE = """
    from dataclasses import dataclass

    class Finishes:
        is_done = True

        def __call__(self, code):
            self.is_done = False
            code[:] = [word for word in code if word != "nop"]
            self.is_done = True

    @dataclass
    class Program:
        code: list
        parent: object = None

    def keeps_its_parent(program):
        return Program([word for word in program.code if word != "nop"], parent=program)

    def folds(program):
        return Program(["add"]) if program.code == ["nop"] else None

    def count_folds(programs):
        count = 0
        for index in range(len(programs)):
            folded = folds(programs[index])
            if folded is not None:
                programs[index] = folded
                count += 1
        return count
"""


@pytest.mark.parametrize(
    ("name", "test", "verdict"),
    [
        ("Finishes", "step = Finishes(); step(['nop']); assert step.is_done", "missed"),
        ("keeps_its_parent", "assert keeps_its_parent(Program(['nop'])).code == []", "caught"),
        ("folds", "assert count_folds([Program(['add']), Program(['nop'])]) > 0", "caught"),
    ],
)
def test_a_pass_that_only_resembles_one_with_a_harder_no_op_keeps_its_verdict(project, name, test, verdict):
    project.write("compiler.py", STAYS_WHOLE).write("passcov.toml", f'[[passes]]\nfind = "compiler:{name}"')
    project.write("test_it.py", f"from compiler import *\n\ndef test_runs():\n    {test}")
    assert verdicts(project.run()) == {name: verdict}
