"""Small compilers, and what `init` finds in one from the calls that its tracer records in this very process."""

import importlib
import sys
from textwrap import dedent

import pytest

from passcov.init.draft import Draft
from passcov.init.driver import find_driver
from passcov.init.families import families_of
from passcov.init.findings import find
from passcov.init.in_test_process.tracer import Tracer
from passcov.init.index import Index
from passcov.project.modules import project_modules

IR = """
class Unit:
    def __init__(self, ops):
        self.ops = list(ops)
    def add(self, op):
        self.ops.append(op)
"""
# None of these names says that it is a pass.
STEPS = """
def first(unit): unit.ops = [op for op in unit.ops if op != "a"]
def second(unit): unit.ops = [op for op in unit.ops if op != "b"]
"""
DRIVER = """
def go(text):
    unit = Unit(text)
    first(unit)
    second(unit)
    return unit
"""
TWO = "def fold(graph): return graph[1:]\ndef inline(graph): return graph[:-1]\n"


class Found:
    """The findings for a project, in the forms that the tests compare."""

    def __init__(self, root, index, findings):
        self.passes = {member.name for entry in findings.entries for member in entry.members if member.is_definition}
        self.tables = [table.keys for table in Draft(root, index, findings.entries).tables()]
        self.pipelines = [pipeline.name for pipeline in findings.pipelines]
        self.left_out = {step.name: reason for step, reason in findings.left_out}


@pytest.fixture
def found_in(tmp_path, monkeypatch):
    """Makes the package `kiln` of sources by their paths, traces `test` with all its names, and gives the findings."""
    monkeypatch.syspath_prepend(tmp_path)

    def found(sources, test=None, driver=None, as_test_function=False):
        for name, source in ({"main": sources} if isinstance(sources, str) else sources).items():
            file = tmp_path / "kiln" / f"{name}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(dedent(source))
        index = Index(project_modules(tmp_path))
        tracer = Tracer({str(module.file): name for name, module in index.modules.items()}, set(index.modules))
        if test:
            variables = {"__name__": "test_kiln"}
            for name in index.modules:
                variables |= {key: value for key, value in vars(importlib.import_module(name)).items() if key[0] != "_"}
            tracer.begin_test()
            code = compile(dedent(test), "<string>", "exec")
            with tracer.tracing():
                exec(code.replace(co_name="test_it") if as_test_function else code, variables)
        start = find_driver(index, driver) if driver else None
        return Found(tmp_path, index, find(index, families_of(index), tracer.calls, driver=start))

    yield found
    for name in [name for name in sys.modules if name.partition(".")[0] == "kiln"]:
        del sys.modules[name]
