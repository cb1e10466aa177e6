"""A method that is found by its decorator has its class in its name, and what was stored under the bare name holds."""

import json

import pytest

pytestmark = pytest.mark.slow

COMPILER = """
    def timed(function):
        return function

    class Hoist:
        @timed
        def process(self, ops):
            return sorted(ops, key=lambda op: op != "const")

    class Sink:
        @timed
        def run(self, ops):
            return ops
"""
OLD_LOCK = """
    format = 1
    [caught]
    process = { test = "test_it.py::test_hoists", how = "assertion" }
    [gaps]
    run = "untested"
"""


@pytest.fixture
def methods(project):
    test = "def test_hoists():\n    assert Hoist().process(['inc', 'const']) == ['const', 'inc']"
    project.write("compiler.py", COMPILER).write("test_it.py", f"from compiler import Hoist\n\n{test}")
    return project.write("passcov.toml", '[[passes]]\nfind = "compiler:*"\ndecorated_by = "timed"')


def test_the_gate_follows_a_lock_with_the_bare_names_and_an_update_rewrites_them(methods):
    assert "holds: 1 mutant caught, 1 known gap" in methods.write("passcov.lock", OLD_LOCK).passcov("gate").out
    methods.passcov("gate", "--update")
    assert '"Hoist.process" = { test' in methods.read("passcov.lock")
    assert '"Sink.run" = "untested"' in methods.read("passcov.lock")


def test_the_bare_name_still_means_the_pass_on_the_command_line_and_in_a_base(methods):
    result = methods.run("process")
    assert list(result["passes"]) == ["Hoist.process"]
    methods.write("base.json", json.dumps(result).replace("Hoist.process", "process"))
    methods.passcov("report", "--base", "base.json", "--markdown", "changes.md")
    assert "No verdict changed." in methods.read("changes.md")


def test_a_method_is_unknown_where_its_calls_count_for_its_class(project):
    project.write("kiln.py", "class Fold:\n    def apply(self, ops): return ops[1:]")
    project.write("test_it.py", "from kiln import Fold\ndef test_it(): assert Fold().apply([1, 2]) == [2]")
    entries = '[[passes]]\nfind = "kiln:Fold"\nmethod = "apply"\n[[passes]]\nfind = "kiln:Fold.apply"'
    passes = project.write("passcov.toml", entries).run(code=3)["passes"]
    assert (passes["Fold"]["verdict"], passes["apply"]["reason_code"]) == ("caught", "not-switchable")
