"""The entries and pipelines that `init` proposes from a project's source, with no process and no import."""

from textwrap import dedent

import pytest

from passcov.init.draft import Draft
from passcov.init.index import Index
from passcov.init.pipelines import propose_pipelines
from passcov.init.proposers import propose_entries
from passcov.project.modules import project_modules

TWO_PASSES = """
def fold(graph): return graph[1:]
def inline(graph): return graph[:-1]
"""
CLASSES = """
class Pass:
    def run(self, graph): raise NotImplementedError
class Fold(Pass):
    def run(self, graph): graph.pop()
"""


@pytest.fixture
def draft_of(tmp_path):
    """Makes a project of sources by their modules' paths, and gives a draft with the entries proposed for it."""

    def draft(sources):
        for name, source in sources.items():
            file = tmp_path / f"{name}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(dedent(source))
        index = Index(project_modules(tmp_path))
        return Draft(tmp_path, index, tuple(propose_entries(index)))

    return draft


def tables(draft):
    return [table.keys for table in draft.tables()]


@pytest.mark.parametrize(
    ("source", "entry"),
    [
        pytest.param(CLASSES, {"find": ["kiln:*"], "type": "kiln:Pass", "method": "run"}, id="base class"),
        pytest.param(
            "def rewrite(f): return f\n@rewrite\ndef negations(node):\n    if node.arg: return node.arg",
            {"find": ["kiln:*"], "decorated_by": "rewrite", "fires": "matched"},
            id="decorator",
        ),
        pytest.param(
            "class Matcher:\n    def __init__(self, rows): self.rules = rows\nsums = Matcher([('x + 0', lambda x: x)])",
            {"find": ["kiln:sums.rules"], "fires": "matched"},
            id="rule table",
        ),
        pytest.param(TWO_PASSES + "PASSES = [fold, inline]", {"find": ["kiln:PASSES"]}, id="list"),
        pytest.param(
            TWO_PASSES + "def build(manager): manager.add_pass(inline)", {"find": ["kiln:inline"]}, id="manager"
        ),
        pytest.param(
            "class Node:\n    def simplify(self): pass\n"
            + "".join(f"class {name}(Node):\n    def simplify(self): return 1\n" for name in "ABCD"),
            {"find": ["kiln:A", "kiln:B", "kiln:C", "kiln:D"], "method": "simplify", "ir": "self", "fires": "matched"},
            id="override",
        ),
        pytest.param(
            TWO_PASSES + "def build(graph): return fold(inline(graph))",
            {"find": ["kiln:inline", "kiln:fold"]},
            id="call order",
        ),
        pytest.param(
            "class LayoutPass:\n    def apply(self, options, graph): graph.pop()",
            {"find": ["kiln:LayoutPass"], "method": "apply", "ir": "$2"},
            id="name",
        ),
    ],
)
def test_each_way_of_writing_passes_gets_its_entry(draft_of, source, entry):
    assert tables(draft_of({"kiln": source})) == [entry]


def test_a_pass_that_one_proposer_has_claimed_is_not_proposed_again(draft_of):
    draft = draft_of({"kiln": CLASSES + TWO_PASSES + "PASSES = [Fold(), inline]"})
    assert [table["find"] for table in tables(draft)] == [["kiln:*"], ["kiln:inline"]]


def test_a_name_alone_counts_only_in_a_package_that_has_surer_passes(draft_of):
    lone = "class LayoutPass:\n    def run(self, graph): graph.pop()"
    draft = draft_of({"kiln/base": CLASSES, "kiln/layout": lone, "other/layout": lone})
    assert [table["find"] for table in tables(draft)] == [["kiln.base:*"], ["kiln.layout:LayoutPass"]]


def test_a_subclass_that_manages_passes_is_excluded(draft_of):
    manager = "class Sequence(Pass):\n    def run(self, graph): graph.pop()"
    assert tables(draft_of({"kiln": CLASSES + manager}))[0]["exclude"] == ["Sequence"]


def test_the_pipeline_is_the_function_that_runs_the_list_and_not_one_that_only_reads_it(draft_of):
    users = """
PASSES = [fold, inline]
def names(prefix): return [prefix + step.__name__ for step in PASSES]
def build(graph):
    for step in PASSES:
        graph = step(graph)
"""
    draft = draft_of({"kiln": TWO_PASSES + users})
    pipelines = propose_pipelines(draft.index, set(draft.entries[0].members))
    assert [pipeline.reference for pipeline in pipelines] == ["kiln:build"]
