"""Writes a simulator's table out as a real project, whose tests do what its rows say.

A row's `flakiness` is left out. The cache on disk and the fixed path are beside the project's folder.
"""

import json
from collections import defaultdict
from dataclasses import asdict

from tests.core.simulation import RuleTable, TracedTable


def write_project(project, table):
    """Fills an empty project with the table's compiler, its tests and a configuration."""
    if isinstance(table, TracedTable):
        _write_traced_compiler(project, table)
        _write_lit_tests(project, table)
        return
    if isinstance(table, RuleTable):
        _write_rules(project, table)
    else:
        _write_functions(project, table)
    _write_pytest_tests(project, table)


# The compilers. In Python, each has `compiled(row)`, which gives the passes whose work is missing from the result.


def _write_functions(project, table):
    """A function for each pass, and a pipeline."""
    project.copy("table_functions")
    functions = "".join(f"\n\ndef {name}(ir):\n    work('{name}', ir)\n" for name in table.passes)
    project.write("passes.py", f"from work import work\n{functions}\n\nPASSES = [{', '.join(table.passes)}]\n")


def _write_rules(project, table):
    """A function and an item for each rule. Its pattern is its name, and a node lists the rules that rewrite it."""
    project.copy("table_rules")
    functions = "".join(
        f"def {name}(node):\n    return 'new' if '{name}' in node else None\n\n\n" for name in table.passes
    )
    items = "".join(f"    ('{name}', {name}),\n" for name in table.passes)
    project.write("passes.py", f"{functions}RULES = [\n{items}]\n")


def _write_traced_compiler(project, table):
    """The shell script `cc`, and an entry that names its passes."""
    project.copy("table_traced")
    project.edit("passcov.toml", "names = []", f"names = {json.dumps(table.passes)}")
    required = [pass_.name for pass_ in table.catalog.passes if pass_.is_required]
    project.write("required.py", f"def names():\n    return {required}\n")


# The tests


def _write_pytest_tests(project, table):
    """Test files in which each test hands its row to `behave`, and the entries that the cache on disk starts with."""
    project.copy("table_pytest")
    files = defaultdict(lambda: "import pytest\nfrom behaviour import behave\n")
    for test, row in table.rows.items():
        file, _, function = test.partition("::")
        marker = "@pytest.mark.timeout(1)\n" if "own timeout" in row.catches.values() else ""
        files[file] += f"\n\n{marker}def {function}():\n    behave({test!r}, **{asdict(row)})\n"
    for file, text in files.items():
        project.write(file, text)
    cache = project.root.parent / "cache"
    cache.mkdir()
    for key in table.warm:
        (cache / key).write_text("")


def _write_lit_tests(project, table):
    """A file for each test, whose one RUN line compiles, and looks for the work of each pass that it catches."""
    for test, row in table.rows.items():
        calls = [name for name in table.passes if name in row.calls]
        steps = [f"{name}:{int(name in row.fires)}:{table.flaws.get(name, '')}" for name in calls]
        suffix = "@unwired" if row.is_wired else ""
        shell = "sh" if row.has_trace else "/usr/bin/env -i sh"  # passcov would undo what lit's own `env` does
        lines = [f"{shell} %cc '{suffix}' {' '.join(steps)} > %t"] if calls else ["true"]
        lines += [f"grep -qx {name} %t" for name in row.catches]
        _, _, path = test.partition(" :: ")
        project.write(f"tests/{path}", "".join(f"RUN: {line}\n" for line in lines))
