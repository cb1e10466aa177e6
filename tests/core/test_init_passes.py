"""Which of the calls that its tracer recorded `init` takes for passes."""

import pytest
from traced_projects import DRIVER, IR, STEPS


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


def test_a_step_that_did_not_fire_and_returns_its_variable_changed_is_a_pass(found_in):
    idle = "def idle(unit):\n    changed = False\n    return changed\n"
    driver = DRIVER.replace("    return unit", "    idle(unit)")
    assert found_in(IR + STEPS + idle + driver, "go('abc')").passes == {"first", "second", "idle"}


@pytest.mark.parametrize(
    ("work", "passes"),
    [("self.size = len(unit.ops)", {"first", "second"}), ("unit.ops.reverse()", {"Add", "Mul", "Neg"})],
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


def test_a_pass_that_has_the_nodes_do_its_work_runs_nothing_for_its_pipeline(found_in):
    compiler = """
class Node:
    def __init__(self, op): self.op = op
    def get_copy(self, like): return Node(like.op + "c")
def first(nodes): return [node.get_copy(node) for node in nodes]
def second(nodes): return [node.get_copy(node) for node in nodes[::-1]]
def third(nodes): return [node.get_copy(node) for node in nodes[1:]]
def go(): return third(second(first([Node("a"), Node("b")])))
"""
    assert found_in(compiler, "go()").passes == {"first", "second", "third"}


def test_what_a_callback_calls_is_run_by_the_function_that_wrote_the_callback(found_in):
    driver = """
def with_fresh_names(work, unit):
    unit.add("fresh")
    work(unit)
def _head(unit): unit.ops.pop(0)
def _tail(unit): unit.ops.pop()
def optimize(text):
    def work(unit):
        _head(unit)
        _tail(unit)
    with_fresh_names(work, Unit(text))
"""
    found = found_in(IR + driver, "optimize('abc')")
    assert (found.passes, found.pipelines) == ({"_head", "_tail"}, ["optimize"])


def steps_that_return(report):
    """Three classes of which the last is idle. Each returns this expression, in which `changed` is a flag."""
    compiler = """
class Report:
    def __init__(self, *parts): self.parts = parts
class Step:
    def optimize(self, unit): raise NotImplementedError
def _take(unit, op):
    was_there = op in unit.ops
    unit.ops = [each for each in unit.ops if each != op] if was_there else unit.ops
    return was_there
def go(text):
    unit = Unit(text)
    for step in Step.__subclasses__():
        step().optimize(unit)
"""
    for name, op in {"First": "a", "Second": "b", "Idle": "z"}.items():
        body = f"changed = _take(unit, '{op}'); return {report}"
        compiler += f"class {name}(Step):\n    def optimize(self, unit): {body}\n"
    return IR + compiler


@pytest.mark.parametrize("report", ["changed, None", "Report(changed, 'notes')"])
def test_classes_that_return_a_report_of_their_work_are_passes_also_where_idle(found_in, report):
    assert found_in(steps_that_return(report), "go('abc')").passes == {"First", "Second", "Idle"}


def test_a_private_helper_of_passes_is_no_pass_though_a_test_calls_it(found_in):
    test = "import kiln.main; go('abc'); kiln.main._take(Unit('ab'), 'a')"
    assert found_in(steps_that_return("changed"), test).passes == {"First", "Second", "Idle"}


def test_a_pass_may_take_a_list_of_blocks_and_the_entry_block(found_in):
    compiler = """
def first(units, entry): return [unit for unit in units if unit.ops]
def second(units, entry): return [Unit(unit.ops[1:]) for unit in units]
def go():
    units = [Unit("ab"), Unit("")]
    second(first(units, units[0]), units[0])
"""
    assert found_in(IR + compiler, "go()").passes == {"first", "second"}


def test_a_class_that_runs_each_of_the_functions_that_it_is_made_of_is_no_pass(found_in):
    chain = """
class Chain:
    def __init__(self, rewrites): self.rewrites = rewrites
    def __call__(self, unit):
        for rewrite in self.rewrites:
            rewrite(unit)
"""
    found = found_in(
        {"rewrites": IR + STEPS + DRIVER + chain}, "go('ab'); Chain([lambda unit: unit.add(1)])(Unit('a'))"
    )
    assert found.passes == {"first", "second"}


def test_a_subclass_of_an_abc_that_lacks_the_method_is_no_pass(found_in):
    passes = """
from abc import ABC
class Pass(ABC): pass
class First(Pass):
    def __call__(self, unit): unit.ops.pop()
class Second(Pass):
    def __call__(self, unit): unit.ops.pop(0)
class Unfinished(Pass): pass
"""
    assert found_in(IR + passes, "First()(Unit('ab')); Second()(Unit('ab'))").passes == {"First", "Second"}


def test_an_emitters_table_of_handlers_holds_no_passes_though_some_edit_their_node(found_in):
    emitter = """
def call_text(unit): return unit.ops.pop() + "()"
def sum_text(unit): return unit.ops.pop() + "+"
TRANSFORMS = {"call": call_text, "sum": sum_text}
def emit(unit): return [handler(unit) for handler in TRANSFORMS.values()]
"""
    assert found_in({"passes": IR + STEPS + DRIVER, "emitter": emitter}, "emit(go('abcd'))").passes == {
        "first",
        "second",
    }


def test_passes_that_the_tests_call_one_by_one_outweigh_the_steps_of_a_front_end(found_in):
    front_end = "class Source:\n    def __init__(self): self.notes = []\n"
    front_end += "".join(f"def {name}(source): source.notes.append(1)\n" for name in ("one", "two", "three"))
    front_end += "def understand(source): one(source); two(source); three(source)\n"
    sources = {f"transforms/no_{op}": f"def no_{op}(unit): unit.ops.remove('{op}')" for op in "abcd"}
    test = "understand(Source()); unit = Unit('abcd'); no_a(unit); no_b(unit); no_c(unit); no_d(unit)"
    assert found_in({**sources, "ir": IR, "front": front_end}, test).passes == {"no_a", "no_b", "no_c", "no_d"}


def test_a_plain_function_may_call_its_ir_self(found_in):
    steps = "".join(f"def no_{op}(self: Unit): return Unit(set(self.ops) - set('{op}'))\n" for op in "ab")
    assert found_in(IR + steps, "no_a(no_b(Unit('abc')))").passes == {"no_a", "no_b"}


def test_classes_that_are_named_like_passes_are_none_if_their_method_only_reads(found_in):
    solvers = "class Optimizer:\n    def get_model(self, unit): raise NotImplementedError\n"
    solvers += "".join(f"class {name}(Optimizer):\n    def get_model(self, unit): return 1\n" for name in "ABCDEF")
    assert found_in({"optimization": solvers, "main": IR + STEPS + DRIVER}, "go('ab')").passes == {"first", "second"}


SELF_REWRITING = """
    def without_c(self, letter="c"): self.ops = [op for op in self.ops if op != letter]
    def without_d(self): self.ops = [op for op in self.ops if op != "d"]
    def without_a(self): first(self)
    def set_name(self, name): self.name = name
"""


@pytest.mark.parametrize(
    ("calls", "methods"),
    [
        ("unit.without_c(); unit.without_d(); unit.without_a(); unit.set_name('u')", {"without_c", "without_d"}),
        ("unit.without_c(); unit.without_d(); unit.set_name('u')", set()),
    ],
)
def test_methods_of_the_ir_are_passes_where_several_change_it_and_need_no_argument(found_in, calls, methods):
    test = f"go('ab'); unit = Unit('acd'); {calls}"
    found = found_in(IR.rstrip() + SELF_REWRITING + STEPS + DRIVER, test, as_test_function=True)
    assert found.passes == {"first", "second", *(f"Unit.{method}" for method in methods)}


def test_helpers_on_another_kind_of_value_do_not_outnumber_several_named_passes(found_in):
    passes = "".join(f"def no_{op}(unit): unit.ops.remove('{op}')\n" for op in "abc")
    passes += "def optimize(unit): no_a(unit); no_b(unit); no_c(unit)\n"
    library = "class Array:\n    def __init__(self, size): self.size = size\n"
    library += "".join(f"def {name}(array): return Array(array.size + 1)\n" for name in ("pad", "flip", "cast", "sum"))
    library += "def mean(array): return sum(cast(flip(pad(array))))\n"
    found = found_in({"main": IR + passes, "library": library}, "mean(Array(1)); optimize(Unit('abc'))")
    assert found.passes == {"no_a", "no_b", "no_c"}


def test_steps_that_hand_the_ir_on_in_a_tuple_take_it_in_turn(found_in):
    steps = "".join(f"def no_{op}(unit): return Unit(set(unit.ops) - set('{op}')), 0\n" for op in "ab")
    steps += "def go(unit):\n    for step in (no_a, no_b):\n        unit, _ = step(unit)\n"
    assert found_in(IR + steps, "go(Unit('abc'))").passes == {"no_a", "no_b"}


VISITORS = """
class Visitor:
    def visit(self, unit): raise NotImplementedError
class Printer(Visitor):
    def visit(self, unit): pass
class Transformer(Visitor): pass
class First(Transformer):
    def visit(self, unit): unit.ops.pop()
"""


def test_the_other_visitors_are_no_passes_where_only_transformers_fired(found_in):
    second = "class Second(Transformer):\n    def visit(self, unit): unit.ops.pop(0)"
    found = found_in(IR + VISITORS + second, "First().visit(Unit('ab')); Second().visit(Unit('ab'))")
    assert found.passes == {"First", "Second"}


def test_a_class_with_a_table_of_its_own_handlers_is_a_pass(found_in):
    second = """
def _drop(unit): unit.ops.pop(0)
_HANDLERS = {"a": _drop}
class Second(Transformer):
    def visit(self, unit): _HANDLERS[unit.ops[0]](unit)
class Third(Transformer):
    def visit(self, unit): unit.ops.reverse()
"""
    found = found_in(IR + VISITORS + second, "for each in (First, Second, Third): each().visit(Unit('ab'))")
    assert found.passes == {"First", "Second", "Third"}


def test_a_function_that_is_named_like_a_pipeline_is_one_though_others_call_its_passes(found_in):
    passes = "".join(f"def no_{op}(unit): unit.ops.remove('{op}')\n" for op in "abcd")
    passes += "def _run(number, unit): globals()['no_' + number](unit)\n"
    passes += "def optimize_unit(unit):\n    for op in 'abcd': _run(op, unit)\n"
    found = found_in({"rewrites": IR + passes}, "optimize_unit(Unit('abcd'))")
    assert found.passes == {"no_a", "no_b", "no_c", "no_d"}


def test_a_function_that_tests_see_both_rewrite_and_keep_the_ir_of_the_passes_is_one(found_in):
    passes = "".join(f"def no_{op}(unit): unit.ops.remove('{op}')\n" for op in "abc")
    passes += "def optimize(unit): no_a(unit); no_b(unit); no_c(unit)\n"
    syntax = "from kiln.main import Unit\ndef sugar(tree): return Unit('y') if 'x' in tree.ops else tree"
    builders = "from kiln.main import Unit\ndef doubled(tree): return Unit(tree.ops * 2)"
    test = "optimize(Unit('abc')); sugar(Unit('x')); sugar(Unit('z')); doubled(Unit('z'))"
    found = found_in({"main": IR + passes, "syntax": syntax, "builders": builders}, test)
    assert found.passes == {"no_a", "no_b", "no_c", "sugar"}


def test_an_idle_step_is_a_pass_where_its_pipeline_calls_it_as_it_does_those_that_fired(found_in):
    steps = "".join(f"def no_{op}(unit):\n    unit.ops.remove('{op}')\n    return 1\n" for op in "ab")
    steps += "def no_c(part):\n    number = 0\n    return number + 0\n"
    steps += "def names_of(part): return list(part.ops)\n"
    steps += "def go(unit):\n    no_a(unit); no_b(unit)\n    for part in [unit]: size = no_c(part), names_of(part)\n"
    assert found_in(IR + steps, "go(Unit('ab'))").passes == {"no_a", "no_b", "no_c"}


def test_the_implementations_of_a_dispatcher_count_for_it(found_in):
    passes = "from functools import singledispatch\n"
    for op in "ab":
        passes += f"@singledispatch\ndef no_{op}(unit): raise NotImplementedError\n"
        passes += f"@no_{op}.register\ndef _(unit: Unit): return Unit(set(unit.ops) - set('{op}'))\n"
    found = found_in(IR + passes + "def go(unit): return no_b(no_a(unit))", "go(Unit('abc'))")
    assert (found.passes, found.pipelines) == ({"no_a", "no_b"}, ["go"])


def test_a_generator_that_yields_new_nodes_is_a_rule_and_one_that_walks_is_none(found_in):
    rules = """
class Gate:
    def __init__(self, name, *inner): self.name, self.inner = name, inner
def split_swap(gate): yield Gate("cx"); yield Gate("xc")
def split_x(gate): yield Gate("rx")
def split_y(gate): yield Gate("ry")
def children(gate): yield from gate.inner
def operands(gate): yield gate.inner[0]
"""
    test = "for step in (split_swap, split_x, split_y, children, operands): list(step(Gate('g', Gate('h'))))"
    assert found_in(rules, test).passes == {"split_swap", "split_x", "split_y"}


FOUR = """
def first(unit): unit.ops.pop()
def second(unit): unit.ops.pop(0)
def third(unit): unit.ops.reverse()
def fourth(unit): unit.ops.sort()
"""


def test_a_list_of_passes_may_hold_each_in_a_record_and_what_runs_the_records_is_no_pass(found_in):
    listed = """
class Step:
    def __init__(self, name, work): self.name, self.work = name, work
PASSES = [Step("1", first), Step("2", second), Step("3", third), Step("4", work=fourth)]
def apply(unit, step): step.work(unit)
def once(unit, step): apply(unit, step)
def optimize(unit):
    for step in PASSES: once(unit, step)
"""
    assert found_in(IR + FOUR + listed, "optimize(Unit('abcde'))").passes == {"first", "second", "third", "fourth"}


TRANSFORMERS = """
class Transformer:
    def visit(self, unit): return unit
class First(Transformer):
    def visit(self, unit): return Unit(unit.ops[1:])
class Second(Transformer):
    def visit(self, unit): return Unit(unit.ops[:-1])
class Third(Transformer):
    def visit(self, unit): return Unit(unit.ops[::-1])
class Fourth(Transformer):
    def visit(self, unit): return Unit(unit.ops * 2)
"""
EACH_TRANSFORMER = "for step in (First(), Second(), Third(), Fourth()): step.visit(Unit('abc'))\n"


def test_a_function_that_names_many_passes_is_none_though_the_sample_ran_few_of_them_under_it(found_in):
    driver = """
def build(unit, level):
    for step in [First() if level else None, Second() if level > 1 else None, level > 2 and (Third(), Fourth())]:
        unit = step.visit(unit) if step else unit
    return unit
"""
    found = found_in(IR + TRANSFORMERS + driver, EACH_TRANSFORMER + "build(Unit('abc'), 0); build(Unit('abc'), 1)")
    assert found.passes == {"First", "Second", "Third", "Fourth"}


def test_a_pass_class_that_makes_the_ir_of_the_others_is_a_lowering(found_in):
    front = """
class Source:
    text = "abc"
class Read(Transformer):
    def visit(self, source): return Unit(source.text)
"""
    sources = (IR + TRANSFORMERS + front).replace("Transformer", "Pass")
    found = found_in(sources, EACH_TRANSFORMER + "Read().visit(Source())")
    assert [table["find"] for table in found.tables if table.get("noop") == "lowering"] == [["kiln.main:Read"]]


def test_an_object_that_runs_those_it_holds_by_their_common_method_is_no_pass(found_in):
    passes = """
class FoldPass:
    def run(self, unit): unit.ops.pop()
class InlinePass:
    def run(self, unit): unit.ops.pop(0)
class Preprocessor:
    def __init__(self, *steps): self.steps = steps
    def run(self, unit):
        for step in self.steps: step.run(unit)
def usual(): return Preprocessor(FoldPass(), InlinePass())
"""
    test = """
def together(): isinstance(usual(), Preprocessor) and usual().run(Unit('abc'))
def apart(): FoldPass().run(Unit('abc')); InlinePass().run(Unit('abc'))
together(); apart()
"""
    found = found_in({"ir": IR, "passes": passes}, test)
    assert (found.passes, found.pipelines) == ({"FoldPass", "InlinePass"}, ["Preprocessor.run"])


def test_the_nodes_of_the_ir_are_no_passes_though_they_are_called_rules(found_in):
    names = ["Any", "Start", "End", "Letter", "Digit", "Space"]
    rules = "from .ir import Unit\nclass Rule(Unit): pass\n"
    rules += "".join(f"class {name}(Rule):\n    def run(self, text): return text\n" for name in names)
    driver = "def optimize(unit): first(unit); second(unit)"
    found = found_in({"ir": IR, "rules": rules, "main": FOUR + driver}, "optimize(Unit('abc'))")
    assert found.passes.isdisjoint(names)


def test_a_utility_that_only_passes_use_is_none_though_it_has_tests_of_its_own(found_in):
    helper = "def add_constant(unit): unit.ops.append('c')"
    passes = """
from .graph_utils import add_constant
def insert_scale(unit): add_constant(unit)
def insert_bias(unit): add_constant(unit)
"""
    sources = {"ir": IR, "transformations/graph_utils": helper, "transformations/insert": passes}
    found = found_in(sources, "for step in (add_constant, insert_scale, insert_bias): step(Unit('a'))")
    assert found.passes == {"insert_scale", "insert_bias"}
