"""Which of the calls that its tracer recorded `init` takes for passes."""

import pytest
from traced_projects import DRIVER, IR, STEPS

from passcov.init.suite_support import without_support_for_tests
from passcov.project.modules import project_modules


def test_functions_that_change_one_ir_in_turn_are_passes_whatever_their_names(found_in):
    found = found_in(IR + STEPS + DRIVER, "go('abc')")
    assert (found.passes, found.pipelines) == ({"first", "second"}, ["go"])


def test_helpers_printers_copies_builders_and_the_irs_own_methods_are_no_passes(found_in):
    others = """
def third(unit): without(unit, "c")
def without(unit, op): unit.ops.remove(op)
def twin(unit): return Unit(unit.ops)
def text_of(unit): return "".join(unit.ops)
def nest(unit): return Unit([unit])
def go(text):
    unit = twin(Unit(text))
    unit.add("d")
    first(unit)
    third(unit)
    second(unit)
    nest(unit)
    return text_of(unit)
"""
    found = found_in(IR + STEPS + others, "go('abc')")
    assert found.passes == {"first", "second", "third"}
    makers = dict.fromkeys(["nest", "text_of"], "returns something other than the IR")
    assert found.left_out == {**makers, "twin": "not seen to change the IR"}


def test_methods_that_one_object_runs_in_turn_are_passes(found_in):
    compiler = """
class Compiler:
    def optimize(self, unit):
        self.head(unit)
        self.tail(unit)
    def head(self, unit): unit.ops.pop(0)
    def tail(self, unit): unit.ops.pop()
"""
    found = found_in(IR + compiler, "Compiler().optimize(Unit('abc'))")
    assert (found.passes, found.pipelines) == ({"Compiler.head", "Compiler.tail"}, ["Compiler.optimize"])


def test_names_decide_between_groups_that_behave_alike(found_in):
    front_end = """
        def read_head(tokens): tokens.pop(0)
        def read_tail(tokens): tokens.pop()
        def read(tokens):
            read_head(tokens)
            read_tail(tokens)
    """
    sources = {"front": front_end, "optimizer": IR + STEPS + DRIVER}
    assert found_in(sources, "read(['x', 'y']); go('ab')").passes == {"first", "second"}


def test_a_function_that_only_runs_its_own_visitor_is_the_pass_and_not_the_visitor(found_in):
    mappers = "class Mapper:\n    def map(self, unit): return Unit(filter(self.keeps, unit.ops))\n"
    for op in "abc":
        mappers += f"class Not{op}(Mapper):\n    def keeps(self, op): return op != '{op}'\n"
        mappers += f"def without_{op}(unit): return Not{op}().map(unit)\n"
    found = found_in(IR + mappers, "without_a(without_b(without_c(Unit('abcd'))))")
    assert found.passes == {"without_a", "without_b", "without_c"}


def test_a_parser_that_is_a_transformer_is_no_pass(found_in):
    parser = """
        class Transformer:
            def transform(self, children): raise NotImplementedError
        class Reader(Transformer):
            def transform(self, children): children.pop()
    """
    sources = {"front": parser, "passes": IR + STEPS + DRIVER}
    assert found_in(sources, "Reader().transform(['x']); go('ab')").passes == {"first", "second"}


def test_a_method_that_builds_up_its_own_object_is_no_pass_whatever_it_calls_that(found_in):
    parts = IR + "class Part:\n    def construct(s): pass\n    def build(s): s.construct()\n"
    parts += "".join(f"class {name}(Part):\n    def construct(s): s.ports = ['{name}']\n" for name in "ABCD")
    test = "[part().construct() for part in (A, B, C, D)]; go('ab')"
    assert found_in({"passes/parts": parts, "main": IR + STEPS + DRIVER}, test).passes == {"first", "second"}


def test_a_receiver_of_another_name_is_not_taken_for_the_ir(found_in):
    source = "class FoldPass:\n    def run(s, options, graph): graph.pop()"
    assert found_in(source).tables[0]["ir"] == "$2"


def test_nodes_that_lower_themselves_and_add_themselves_to_a_graph_are_no_passes(found_in):
    gates = "class Gate:\n    def emit(self, unit): unit.add(self.name)\n    def lower(self): return [Gate()]\n"
    gates += "".join(f"class {name}(Gate):\n    name = '{name}'\n" for name in "ABCD")
    test = "[(gate().emit(Unit('a')), gate().lower()) for gate in (A, B, C, D)]; go('ab')"
    assert found_in({"gates": gates, "optimizer": IR + STEPS + DRIVER}, test).passes == {"first", "second"}


def test_the_rules_are_passes_and_not_the_class_that_holds_them_nor_the_functions_that_guard_them(found_in):
    driver = """
        from .rules.all import *
        class Rewrite:
            def __init__(self, rule): self.rule = rule
            def __call__(self, unit): return self.run(unit)
        class Once(Rewrite):
            def run(self, unit): return self.rule(unit)
        firsts = Once(first)
        seconds = Once(second)
    """
    guard = "def safe_first(unit):\n    if unit.ops: first(unit)\n"
    found = found_in({"rules/all": IR + STEPS + guard, "main": driver}, "safe_first(Unit('a')); seconds(Unit('b'))")
    assert found.passes == {"first", "second"}
    assert found.left_out == {"safe_first": "only guards another pass"}


def test_the_order_of_the_passes_is_that_of_the_source_and_not_of_the_tests(found_in):
    found = found_in({"passes": IR + STEPS}, "second(Unit('b')); first(Unit('a'))")
    assert found.tables == [{"find": ["kiln.passes:first", "kiln.passes:second"]}]


def test_visitors_are_no_passes_where_most_are_only_what_an_unseen_function_is_made_of(found_in):
    source = "class Transformer:\n    def map(self, unit): return Unit(filter(self.keeps, unit.ops))\n"
    for op in "abc":
        source += f"class Not{op}(Transformer):\n    def keeps(self, op): return op != '{op}'\n"
        source += f"def without_{op}(unit): return Not{op}().map(unit)\n"
    source += "def optimize(unit):\n    first(unit)\n    second(unit)\n"
    source += "    if not unit.ops: unit = without_a(without_b(without_c(unit)))\n"
    found = found_in(IR + STEPS + source, "optimize(Unit('abc')); Nota().map(Unit('a')); Notb().map(Unit('b'))")
    assert found.passes == {"first", "second", "without_a", "without_b", "without_c"}


def test_a_module_that_is_named_for_tests_is_the_compilers_only_if_that_imports_it_or_it_lies_among_passes(tmp_path):
    sources = dict.fromkeys(["testcases/parts", "mocks", "testing", "transforms/test_unroll"], "")
    for name, source in (sources | {"main": "from .testing import hook"}).items():
        file = tmp_path / "kiln" / f"{name}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(source)
    kept = without_support_for_tests(project_modules(tmp_path))
    assert kept.keys() == {"kiln.main", "kiln.testing", "kiln.transforms.test_unroll"}


def test_a_step_that_did_not_fire_and_returns_its_variable_changed_is_a_pass(found_in):
    idle = "def idle(unit):\n    changed = False\n    return changed\n"
    driver = DRIVER.replace("    return unit", "    idle(unit)")
    assert found_in(IR + STEPS + idle + driver, "go('abc')").passes == {"first", "second", "idle"}


@pytest.mark.parametrize(
    ("work", "passes"),
    [("self.size = len(unit.ops)", {"first", "second"}), ("unit.ops.append(0)", {"Add", "Mul", "Neg"})],
)
def test_a_node_that_only_updates_itself_is_no_pass_over_the_graph_that_holds_it(found_in, work, passes):
    source = "class Cell:\n    def settle(self, unit): raise NotImplementedError\n"
    for name in ("Add", "Mul", "Neg"):
        source += f"class {name}(Cell):\n    def settle(self, unit): {work}\n"
    test = "go('ab'); unit = Unit([Add(), Mul(), Neg()])\nfor cell in unit.ops[:]: cell.settle(unit)"
    found = found_in(IR + STEPS + DRIVER + source, test)
    assert passes <= found.passes <= passes | {"first", "second"}


def test_a_deprecated_name_of_a_pass_is_no_second_pass(found_in):
    old = """
        import warnings
        from .steps import first
        def former(unit):
            warnings.warn("use first", DeprecationWarning)
            first(unit)
    """
    main = "from .passes.steps import *" + IR + DRIVER
    found = found_in({"main": main, "passes/steps": STEPS, "passes/old": old}, "go('ab')")
    assert found.passes == {"first", "second"}


def test_a_new_ir_may_remember_the_one_that_it_was_made_from(found_in):
    source = """
class Unit:
    def __init__(self, ops, provenance=None):
        self.ops, self.provenance = list(ops), provenance
def first(unit): return Unit(unit.ops[1:], unit)
def second(unit): return Unit(unit.ops[:-1], unit)
def go(text): return second(first(Unit(text)))
"""
    assert found_in(source, "go('abc')").passes == {"first", "second"}


def test_helpers_on_plain_lists_are_no_passes_beside_those_on_a_class_of_ir(found_in):
    helpers = "def shorten(items): return items[1:]\ndef turn(items): return items[::-1]\n"
    sources = {"optimizer/main": IR + STEPS + DRIVER, "optimizer/helpers": helpers}
    assert found_in(sources, "go('abc'); shorten([1, 2]); turn([1, 2])").passes == {"first", "second"}
