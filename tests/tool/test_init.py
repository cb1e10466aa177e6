"""`passcov init` on projects of each style."""

import re
import shlex
import shutil
import socket
import tomllib

import pytest
from harness import REPOSITORY, verdicts

pytestmark = pytest.mark.slow

FOLDING = """
    def fold_constants(graph):
        return [node for node in graph if node != "+0"]
"""


def listed(done):
    """The names in the table of passes."""
    return set(re.findall(r"^(\S+) +\S+\.py:\d+", done.out, re.MULTILINE))


def written(project):
    """The configuration that `init` wrote."""
    return tomllib.loads(project.read("passcov.toml"))


def test_the_documented_commands_give_verdicts_on_classes_in_a_src_folder(project):
    project.copy("init_classes")
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/starting.md").read_text(), re.DOTALL)
    found, ran, relisted = (project.passcov(*shlex.split(command)[1:]) for command in "".join(blocks).splitlines())
    assert listed(found) == listed(relisted) == {"Nops", "Shifts"}
    assert "Nops is caught, by" in found.out
    assert re.search(r"^Nops +caught", ran.out, re.MULTILINE)
    assert "Shifts is missed: it fires in 1 test" in ran.out
    assert written(project)["pipelines"] == ["kiln.driver:build"]


def test_it_finds_every_pass_of_the_reference_compiler(project):
    for name in ("graphs", "passes"):
        shutil.copytree(REPOSITORY / name, project.root / name)
    files = {file.stem for file in (project.root / "passes").glob("[a-z]*.py")}
    assert listed(project.passcov("init")) == files - {"pipeline"}
    assert written(project)["pipelines"] == ["passes.pipeline:optimize_graph"]


def test_a_flat_project_gets_the_steps_of_its_pipeline_and_the_pass_left_out_of_it(project):
    project.write(
        "compiler.py",
        FOLDING
        + """
    def tidy(graph):
        return remove_one(graph, "*1")

    def remove_one(graph, unwanted):
        return [node for node in graph if node != unwanted]

    def merge_casts(graph):
        return list(dict.fromkeys(graph))

    def verify(graph):
        assert all(graph)

    def optimize(graph):
        graph = tidy(fold_constants(graph))
        verify(graph)
        return graph
    """,
    )
    project.write("test_it.py", "from compiler import *\ndef test_folds(): assert '+0' not in optimize(['+0', '*1'])")
    project.passcov("init", "--tests", "test_it.py")
    judged = {name: verdict for name, verdict in verdicts(project.run()).items() if "@" not in name}
    assert judged == {"fold_constants": "caught", "tidy": "missed", "merge_casts": "never-called"}


def test_it_finds_rules_under_a_decorator_in_a_table_and_in_overrides(project):
    project.write(
        "algebra.py",
        """
        import functools

        def node_rewriter(function):
            return function

        @node_rewriter
        def double_negation(graph, node):
            if node[:2] == "--":
                return node[2:]

        @functools.cache
        def cost(node):
            return len(node)

        class Matcher:
            def __init__(self, rules):
                self.rules = list(rules)

        def zero_sum(x):
            return x

        sums = Matcher([("x + 0", zero_sum)])

        class Node:
            def _simplify(self):
                return None

        class Leaf(Node): ...
        """
        + "".join(f"\n        class {name}(Node):\n            def _simplify(self): return Leaf()" for name in "ABCD"),
    )
    assert listed(project.passcov("init")) == {"double_negation", "zero_sum", *"ABCD"}
    assert {entry["fires"] for entry in written(project)["passes"]} == {"matched"}


def test_transformers_of_pythons_own_syntax_tree_get_verdicts(project):
    project.write(
        "compiler.py",
        """
        import ast

        class StripAsserts(ast.NodeTransformer):
            def visit_Assert(self, node):
                return ast.Pass()

        class FoldSums(ast.NodeTransformer):
            def visit_BinOp(self, node):
                return ast.Constant(node.left.value + node.right.value)

        def build(source):
            tree = ast.parse(source)
            for step in (StripAsserts(), FoldSums()):
                tree = step.visit(tree)
            return ast.unparse(tree)
        """,
    )
    project.write("test_it.py", "from compiler import *\ndef test_strips(): assert 'y' not in build('x=1+2;assert y')")
    project.passcov("init")
    assert verdicts(project.run("--mutants", "off")) == {"StripAsserts": "caught", "FoldSums": "missed"}
    assert written(project)["pipelines"] == ["compiler:build"]


def test_a_pass_that_is_something_else_at_run_time_costs_only_itself(project):
    steps = "".join(f"def {name}(graph): return graph\nPASSES.append({name})\n" for name in ("first", "second"))
    done = project.write("compiler.py", f"PASSES = []\n{steps}second = None").passcov("init")
    assert listed(done) == {"first"}
    assert "left out compiler:second" in done.err


def test_a_module_that_does_not_import_is_named_and_left_out(project):
    project.copy("init_classes").write("pytest.ini", "[pytest]\npythonpath = src")
    project.write(
        "src/kiln/stages/gpu.py", "import no_gpu\nfrom .base import Pass\nclass Gpu(Pass):\n def perform(s): s()"
    )
    project.write("src/kiln/old.py", "print 'not Python 3'")
    done = project.passcov("init")
    assert listed(done) == {"Nops", "Shifts"}
    assert "left out kiln.stages.gpu: ModuleNotFoundError: No module named 'no_gpu'" in done.err
    assert "env" not in written(project)


def test_with_no_run_it_imports_no_script_and_collects_no_test(project):
    project.write("compiler.py", FOLDING)
    for name in ("setup.py", "release.py", "tests/test_it.py", "examples/mine.py"):
        project.write(name, f"    import pathlib\n    pathlib.Path('ran').touch()\n{FOLDING}")
    assert listed(project.passcov("init", "--no-run")) == {"fold_constants"}
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("file", "text"), [("passcov.toml", "# mine\n"), ("pyproject.toml", "[tool.passcov]\njobs = 1\n")]
)
def test_it_never_overwrites_or_hides_a_configuration(project, file, text):
    project.write("compiler.py", FOLDING).write(file, text)
    assert f"passcov: {file}" in project.passcov("init", code=2).err
    assert {path.name: path.read_text() for path in project.root.glob("*.toml")} == {file: text}


def test_print_shows_a_configuration_with_the_users_text_intact_and_writes_none(project):
    project.write("compiler.py", FOLDING).write("passcov.toml", "# mine\n")
    awkward = 'tests/"é" [x]\\\n.py'
    assert tomllib.loads(project.passcov("init", "--print", "--tests", awkward).out)["tests"] == [awkward]
    assert project.read("passcov.toml") == "# mine\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("def add(a, b):\n    return a + b", "no pass found"), (f"    import absent\n{FOLDING}", "named 'absent'")],
)
def test_a_project_without_a_usable_pass_gets_the_cause_and_no_file(project, source, cause):
    assert cause in project.write("compiler.py", source).passcov("init", code=2).err
    assert not (project.root / "passcov.toml").exists()


def test_a_folder_whose_conftest_does_not_import_is_not_among_the_tests(project):
    project.copy("tiny").write("on_gpu/conftest.py", "import a_missing_library")
    project.write("on_gpu/test_passes.py", "from compiler import drop_nops")
    (project.root / "passcov.toml").unlink()
    project.passcov("init")
    assert verdicts(project.run())["drop_nops"] == "caught"


IN_PLACE = """
    def first(ops): ops[:] = [op for op in ops if op != "a"]
    def second(ops): ops[:] = [op for op in ops if op != "b"]
    def idle(ops): ops[:] = [op for op in ops if op != "z"]
    def rare(ops): ops.clear()
    def verify(ops): assert ops

    def go(text):
        ops = list(text)
        first(ops)
        second(ops)
        idle(ops)
        if len(ops) > 99:
            rare(ops)
        verify(ops)
        return ops
"""
TEST_OF_GO = "from compiler import go\ndef test_go(): assert go('abc') == ['c']\n"


@pytest.mark.parametrize("options", [(), ("--from", "compiler:go")])
def test_it_says_how_sure_it_is_on_the_terminal_and_in_the_file(project, options):
    out = project.write("compiler.py", IN_PLACE).write("test_it.py", TEST_OF_GO).passcov("init", *options).out
    sections = re.findall(r"^(.+):\n((?:\w+ +compiler.py:\d+\n)+)", out, re.MULTILINE)
    assert {heading: re.findall(r"^\w+", rows, re.MULTILINE) for heading, rows in sections} == {
        "Seen to fire": ["first", "second"],
        "Seen called, but not to fire": ["idle"],
        "Only inferred": ["rare"],
    }
    assert "Steps left out:\n  verify (named like a check or a query)" in out
    assert "# Only inferred: rare." in project.read("passcov.toml")
    assert "# Left out: verify" in project.read("passcov.toml")


def test_a_test_that_connects_is_stopped_before_it_does_and_left_out(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        connecting = f"import socket\ndef test_db(): socket.create_connection({server.getsockname()})\n"
        out = project.write("compiler.py", IN_PLACE).write("test_it.py", connecting + TEST_OF_GO).passcov("init").out
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "1 test that would open a connection (127.0.0.1:" in out
    assert written(project)["tests"] == ["test_it.py::test_go"]


NEEDS_A_SERVER = """
import pytest, socket
@pytest.fixture(scope="session")
def database(): return socket.create_connection({address})
def test_reads(database): pass
def test_writes(database): pass
"""


def test_each_test_whose_shared_fixture_connects_is_left_out_for_that(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connecting = NEEDS_A_SERVER.format(address=server.getsockname())
        out = project.write("compiler.py", IN_PLACE).write("test_it.py", connecting + TEST_OF_GO).passcov("init").out
    assert "2 tests that would open a connection (127.0.0.1:" in out


def test_a_test_that_hangs_or_crashes_costs_only_itself_and_the_files_stay_as_they_were(project):
    awkward = """
import os, pathlib, time
def test_crashes(): os._exit(3)
def test_hangs(): time.sleep(3600)
def test_edits(): pathlib.Path("compiler.py").write_text("")
"""
    source = project.write("compiler.py", IN_PLACE).write("test_it.py", awkward + TEST_OF_GO).read("compiler.py")
    assert "first" in listed(project.passcov("init", "--budget", "20s"))
    assert "test_it.py::test_go" in written(project)["tests"]
    assert not {"test_it.py", "test_it.py::test_crashes", "test_it.py::test_hangs"} & set(written(project)["tests"])
    assert project.read("compiler.py") == source


def test_where_importing_outlasts_the_budget_it_writes_what_the_source_says(project):
    project.write("compiler.py", f"    import time\n    time.sleep(3600)\n{FOLDING}")
    out = project.write("test_it.py", "import compiler\ndef test_it(): ...").passcov("init", "--budget", "1s").out
    assert "The budget ran out before the entries could be tried" in out
    assert written(project)["passes"] == [{"find": "compiler:fold_constants"}]


def test_a_long_list_is_cut_and_the_projects_syntax_warnings_are_not_passed_on(project):
    rules = "".join(f"def drop_{number}(ops): return [op for op in ops if op != {number}]\n" for number in range(45))
    names = ", ".join(f"drop_{number}" for number in range(45))
    project.write("compiler.py", f"{rules}PASSES = [{names}]\ndef odd(): return 42[1]\n")
    project.write("test_it.py", "from compiler import drop_0\ndef test_it(): assert drop_0([0]) == []\n")
    done = project.passcov("init")
    assert "and 32 more, which `passcov list` shows" in done.out
    assert "A sample of 1 test called 1 of the 45 passes, and 1 fired." in done.out
    assert "SyntaxWarning" not in done.out + done.err


def test_each_file_of_the_sample_has_the_fixtures_of_its_conftest(project):
    project.write("compiler.py", FOLDING + "\n    PASSES = [fold_constants]")
    project.write("conftest.py", "")
    project.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef graph(): return ['+0']")
    for name in "abc":
        test = "from compiler import fold_constants\ndef test_it(graph): assert fold_constants(graph) == []"
        project.write(f"tests/test_{name}.py", test)
    assert "Tests left out" not in project.passcov("init").out
    assert written(project)["tests"] == ["tests"]


def test_unwired_is_not_asked_for_where_the_pipeline_runs_few_of_the_passes(project):
    passes = "".join(f"def fold_{name}(words): words.remove('{name}')\n" for name in "abcde")
    project.write("compiler.py", f"{passes}def optimize(words):\n    fold_a(words)\n    fold_b(words)\n")
    calls = "".join(f"    {name}(list('abcde'))\n" for name in ("optimize", "fold_c", "fold_d", "fold_e"))
    project.write("test_it.py", f"from compiler import *\ndef test_it():\n{calls}").passcov("init")
    assert (written(project)["pipelines"], written(project)["mutants"]) == (["compiler:optimize"], ["off"])


LEAVES_GARBAGE = """
import gc, os

class Resource:
    def __init__(self):
        self.owner, self.itself = os.getpid(), self
    def __del__(self):
        if os.getpid() != self.owner:
            os._exit(1)

def test_leaves_garbage():
    gc.collect()
    gc.set_threshold(10**9)
    Resource()
    os.register_at_fork(after_in_child=lambda: gc.set_threshold(gc.get_count()[0] + 500))
"""


def test_the_garbage_of_the_tests_is_not_finalized_while_the_passes_are_found(project):
    project.write("compiler.py", IN_PLACE).write("test_it.py", TEST_OF_GO + LEAVES_GARBAGE)
    assert "first" in listed(project.passcov("init"))


def test_no_file_is_chosen_under_a_conftest_that_clashes_with_another(project):
    project.write("compiler.py", FOLDING + "\n    PASSES = [fold_constants]")
    for folder in ("tests_one", "tests_two"):
        project.write(f"{folder}/__init__.py", "")
        project.write(f"{folder}/conftest.py", "def pytest_addoption(parser): parser.addoption('--overwrite')")
        for name in "abc":
            test = "from compiler import fold_constants\ndef test_it(): assert fold_constants(['+0']) == []"
            project.write(f"{folder}/test_{name}.py", test)
    project.passcov("init")
    assert written(project)["tests"] == ["tests_one"]
    assert verdicts(project.run())["fold_constants"] == "caught"


def test_static_and_class_methods_are_seen_to_fire(project):
    static = "class Fold:\n    @staticmethod\n    def apply(ops): return ops[1:]"
    of_class = "class Inline:\n    @classmethod\n    def apply(cls, ops): return ops[:-1]"
    project.write("kiln/__init__.py", "").write("kiln/fold.py", static).write("kiln/inline.py", of_class)
    imports = "from kiln.fold import Fold\nfrom kiln.inline import Inline\n"
    project.write("kiln/main.py", imports + "def optimize(ops): return Inline.apply(Fold.apply(ops))")
    project.write("test_it.py", "from kiln.main import optimize\ndef test_it(): assert optimize([1, 2, 3]) == [2]")
    assert "called 2 of the 2 passes, and 2 fired" in project.passcov("init").out


def test_a_rule_that_yields_its_rewrites_is_seen_called(project):
    rules = "class Pass:\n    def apply(self, ops): raise NotImplementedError\n"
    rules += "".join(f"class {name}(Pass):\n    def apply(self, ops): yield ops[1:]\n" for name in ("Fold", "Inline"))
    project.write("compiler.py", rules)
    project.write("test_it.py", "from compiler import *\ndef test_it(): assert list(Fold().apply([1, 2])) == [[2]]")
    assert "called 1 of the 2 passes" in project.passcov("init").out


def test_a_test_is_not_stopped_in_an_import_which_later_tests_need(project):
    project.write("compiler.py", FOLDING + "\n    PASSES = [fold_constants]")
    library = (
        "import os, time\nassert not os.environ.get('WAS_IMPORTED')\nos.environ['WAS_IMPORTED'] = '1'\ntime.sleep(6)"
    )
    project.write("tools/slow_library.py", library).write("conftest.py", "import sys\nsys.path.append('tools')")
    test = "def test_{}():\n    import slow_library\n    assert fold_constants(['+0']) == []\n"
    project.write("test_it.py", "from compiler import fold_constants\n" + test.format("one") + test.format("two"))
    assert "Tests left out" not in project.passcov("init", "--budget", "25s").out
