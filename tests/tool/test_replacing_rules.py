"""A rule that leaves its node alone, and returns an operand or a list of nodes for its caller to put in."""

import pytest
from harness import verdicts

pytestmark = pytest.mark.slow

RULES = """
from dataclasses import dataclass
from wires import Wire

@dataclass
class Gate:
    name: str
    wires: list

def split_swap(gate):
    return [Gate("cx", gate.wires), Gate("cx", gate.wires[::-1]), Gate("cx", gate.wires)]

def skip_copy(gate):
    return gate.wires[0]

def drop_identity(options, gate):
    return [] if gate.name == "id" else [gate]

def count_wires(gate):
    return {"wires": len(gate.wires)}

def optimize(gates):
    kept = [new for gate in gates for new in drop_identity({"level": 1}, gate)]
    return [new for gate in kept for new in (split_swap(gate) if gate.name == "swap" else [gate])]
"""
CIRCUIT = "[Gate('id', [Wire(0)]), Gate('swap', [Wire(0), Wire(1)])]"


def with_rules(project, names, check, keys=""):
    project.write("wires.py", "class Wire:\n    def __init__(self, number):\n        self.number = number\n")
    project.write("rules.py", RULES)
    project.write("test_rules.py", f"from rules import *\n\ndef test_it():\n    {check}\n")
    find = [f"rules:{name}" for name in names.split()]
    return project.write("passcov.toml", f"[[passes]]\nfind = {find}\n{keys}")


def test_a_rule_that_no_test_needs_is_missed_and_a_count_is_no_firing(project):
    check = f"gates = optimize({CIRCUIT}); skip_copy(gates[0]); count_wires(gates[0])"
    found = verdicts(with_rules(project, "split_swap skip_copy drop_identity count_wires", check).run())
    assert found == {
        "split_swap": "missed",
        "skip_copy": "missed",
        "drop_identity": "missed",
        "count_wires": "never-fired",
    }


def test_a_rule_that_declines_with_its_node_in_a_list_is_switched_off_so(project):
    with_rules(project, "drop_identity", f"assert optimize({CIRCUIT})[0].name == 'cx'")
    found = project.run()["passes"]["drop_identity"]
    assert (found["verdict"], found["noop"]) == ("caught", {"drop_identity": "return [gate]"})
    assert "1 agree" in project.passcov("audit").out


def test_a_rule_that_only_hands_its_node_back_in_a_list_has_not_fired(project):
    with_rules(project, "drop_identity", "assert optimize([Gate('x', [Wire(0)])])")
    assert verdicts(project.run()) == {"drop_identity": "never-fired"}


def test_a_rule_that_always_gives_new_nodes_is_caught_if_neither_likely_no_op_will_do(project):
    with_rules(project, "split_swap", f"assert len(optimize({CIRCUIT})) == 3")
    found = project.run()["passes"]["split_swap"]
    assert (found["verdict"], found["fired_in"]) == ("caught", ["test_rules.py::test_it"])


def test_a_failure_under_a_guess_at_what_replaces_an_operand_proves_nothing(project):
    with_rules(project, "skip_copy", "assert isinstance(skip_copy(Gate('copy', [Wire(0)])), Wire)")
    assert project.run(code=3)["passes"]["skip_copy"]["reason_code"] == "noop-guessed"


def test_with_its_no_op_given_such_a_rule_is_caught_for_its_work(project):
    project.write("noops.py", "def keep(gate):\n    return [gate]\n")
    with_rules(project, "split_swap", f"assert len(optimize({CIRCUIT})) == 3", 'noop = "noops:keep"')
    found = project.run()["passes"]["split_swap"]
    assert (found["verdict"], found.get("idle_catchers", [])) == ("caught", [])


# Each of these keeps the sum of the instructions, and the only test checks just that. So none is caught.
STYLES = """
from dataclasses import dataclass

@dataclass
class Add:
    n: int

@dataclass
class Block:
    code: list

def yields_or_keeps(add):
    if add.n == 2:
        yield from [Add(1), Add(1)]
    else:
        yield add

def always_yields(add):
    yield Add(1)
    yield Add(add.n - 1)

def gives_a_tuple(add):
    return Add(add.n + 1), Add(-1)

def expands_a_tuple(add):
    return [("add", 1), ("add", add[1] - 1)]

def yields_its_body(block):
    for add in block.code:
        if add.n:
            yield add

def edits_and_gives_its_body(block):
    block.code[0].n += 1
    block.code[1].n -= 1
    return [add for add in block.code if add.n]

def gives_a_mapping(code):
    return code[::-1], {old: len(code) - 1 - old for old in range(len(code))}

def joins_two(first, second):
    return Add(first.n + second.n)

def copies(code, out):
    out.extend(add for add in code if add.n)

def optimize(code):
    for rule in (yields_or_keeps, always_yields, gives_a_tuple):
        code = [new for add in code for new in rule(add)]
    code = [Add(new[1]) for add in code for new in expands_a_tuple(("add", add.n))]
    code = edits_and_gives_its_body(Block([Add(0), Add(0), *yields_its_body(Block(code))]))
    code, places = gives_a_mapping([Add(4), Add(-4), *code])
    code, out = [code[place] for place in places.values()], []
    copies([joins_two(Add(3), Add(-3)), Add(0), *code], out)
    return out
"""


def test_a_test_that_only_runs_the_program_catches_no_pass_by_a_guess_that_breaks_it(project):
    project.write("styles.py", STYLES)
    check = "assert sum(add.n for add in optimize([Add(2), Add(5)])) == 7"
    project.write("test_styles.py", f"from styles import *\n\ndef test_sum():\n    {check}\n")
    project.write("passcov.toml", '[[passes]]\nfind = "styles:*_*"\n\n[[passes]]\nfind = "styles:copies"')
    assert verdicts(project.run(code=3)) == {
        **dict.fromkeys(["yields_or_keeps", "always_yields", "gives_a_tuple", "expands_a_tuple"], "missed"),
        **dict.fromkeys(["yields_its_body", "edits_and_gives_its_body", "gives_a_mapping"], "unknown"),
        **dict.fromkeys(["joins_two", "copies"], "unknown"),
    }
