"""What changes a value as a pass does, and is none."""

from traced_projects import DRIVER, IR, STEPS


def test_emitters_that_only_add_to_the_code_are_no_passes_however_many_they_are(found_in):
    emitters = "".join(f"def put_{op}(unit): unit.ops.append('{op}')\n" for op in "vwxyz")
    emitters += "def build(unit):\n" + "".join(f"    put_{op}(unit)\n" for op in "vwxyz")
    assert found_in({"main": IR + STEPS + DRIVER, "back": emitters}, "build(Unit('a')); go('ab')").passes == {
        "first",
        "second",
    }


def test_what_a_pass_calls_does_not_become_one_by_the_names_of_its_private_steps(found_in):
    passes = """
        from kiln.graphs import tree_of
        class Pass:
            def run(self, unit): ...
        class Hoist(Pass):
            def run(self, unit):
                tree_of(unit)
                self._move(unit)
            def _move(self, unit): unit.ops.reverse()
    """
    graphs = "class Tree: pass\ndef tree_of(unit):\n    unit.ops.pop()\n    return Tree()"
    sources = {"graphs": IR + graphs, "passes": passes}
    assert found_in(sources, "tree_of(Unit('ab')); Hoist().run(Unit('abc'))").passes == {"Hoist"}


def test_a_table_of_rules_that_only_emit_is_no_table_of_passes(found_in):
    rules = "".join(f"def derive_{op}(unit): unit.ops.append('{op}')\n" for op in "xyz")
    rules += "RULES = [derive_x, derive_y, derive_z]\ndef derive(unit):\n    for rule in RULES: rule(unit)\n"
    assert found_in({"main": IR + STEPS + DRIVER, "back": rules}, "derive(Unit('a')); go('ab')").passes == {
        "first",
        "second",
    }


def test_measures_and_reports_are_no_passes_beside_passes_that_return_a_new_ir(found_in):
    passes = """
class FoldReport:
    def __init__(self, counts): self.counts = counts
    def as_dict(self): return {"folded": len(self.counts)}
def fold(unit: Unit) -> Unit: return Unit(unit.ops[1:])
def fuse(unit: Unit) -> Unit: return Unit(unit.ops[:-1])
def size(unit: Unit) -> int: return len(unit.ops)
def depth(unit: Unit) -> int: return 1
def optimize(unit):
    size(unit)
    unit = fold(unit)
    return fuse(unit)
"""
    found = found_in({"passes": IR + passes}, "optimize(Unit('abc')); FoldReport({'a': 1}).as_dict()")
    assert found.passes == {"fold", "fuse"}


def test_a_parsers_actions_that_change_its_state_at_every_call_do_not_outnumber_a_named_pass(found_in):
    parser = "class State: last = None\n"
    parser += "".join(f"def on_{word}(state): state.last = object()\n" for word in "abcdefgh")
    parser += f"ACTIONS = [{', '.join(f'on_{word}' for word in 'abcdefgh')}]\n"
    parser += "def read(state):\n    for action in 5 * ACTIONS: action(state)\n"
    sources = {"front": parser, "peephole": IR + "def optimize(unit): return Unit(unit.ops[1:])"}
    assert found_in(sources, "read(State()); optimize(Unit('ab'))").passes == {"optimize"}


def test_a_few_of_many_visitors_do_not_outweigh_more_passes_that_the_tests_call_one_by_one(found_in):
    visitors = "class Type:\n    def __init__(self): self.parts = [1, 2]\n"
    visitors += "class Walker:\n    def walk(self, kind): raise NotImplementedError\n"
    for number in range(20):
        visitors += f"class Walker{number}(Walker):\n    def walk(self, kind): kind.parts.reverse()\n"
    names = ["fold", "fuse", "inline", "hoist"]
    sources = {"ir": IR, "types": visitors} | {name: f"def {name}(unit): unit.ops.pop()" for name in names}
    test = "for number in range(3): globals()[f'Walker{number}']().walk(Type())\n"
    test += "".join(f"{name}(Unit('ab'))\n" for name in names)
    assert found_in(sources, test).passes == set(names)


def test_operators_on_rows_do_not_push_out_the_one_optimizer_of_plans(found_in):
    engine = "class Rows:\n    def __init__(self, items): self.items = items\n"
    engine += "".join(f"def {name}(rows): return Rows(rows.items[1:])\n" for name in ("select", "project", "order"))
    engine += "def execute(rows): return order(project(select(rows)))\n"
    optimizer = IR + "class Optimizer:\n    def improve(self, unit): return Unit(unit.ops[1:])\n"
    sources = {"engine": engine, "optimizer": optimizer}
    assert "Optimizer" in found_in(sources, "Optimizer().improve(Unit('ab')); execute(Rows([1, 2, 3, 4]))").passes


def test_where_no_test_shows_a_pass_the_functions_of_a_module_called_passes_are_taken(found_in):
    passes = """
        def fresh_name(prefix="t"): return prefix
        def is_atom(tree): return not tree
        def lift_lambdas(tree): return tree[1:]
    """
    assert found_in({"passes": passes}, "pass").passes == {"lift_lambdas"}
