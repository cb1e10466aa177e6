"""What `init` takes for passes and pipelines, given the calls that its tracer recorded in this very process."""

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
from passcov.init.suite_support import without_support_for_tests
from passcov.project.modules import project_modules
from passcov.support.errors import UsageError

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

    def found(sources, test=None, driver=None):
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
            with tracer.tracing():
                exec(dedent(test), variables)
        start = find_driver(index, driver) if driver else None
        return Found(tmp_path, index, find(index, families_of(index), tracer.calls, driver=start))

    yield found
    for name in [name for name in sys.modules if name.partition(".")[0] == "kiln"]:
        del sys.modules[name]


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


def test_a_step_that_did_not_fire_is_a_pass_beside_the_others_and_is_left_out_with_a_reason_elsewhere(found_in):
    driver = """
        from .ir import *
        from .steps import *
        def go(text):
            unit = Unit(text)
            unit = current(unit)
            first(unit)
            second(unit)
            idle(unit)
            verify(unit)
            if not text:
                rare(unit)
    """
    steps = STEPS + "".join(f"def {name}(unit): pass\n" for name in ("idle", "rare", "verify"))
    found = found_in({"ir": IR + "def current(unit): return unit", "steps": steps, "main": driver}, "go('ab')")
    assert found.passes == {"first", "second", "idle", "rare"}
    assert found.left_out.keys() == {"current", "verify"}


def test_the_pipeline_is_the_nearest_caller_of_all_the_passes_and_its_stages_are_no_passes(found_in):
    driver = """
        from .steps import *
        from .ir import Unit
        def early(unit):
            first(unit)
            second(unit)
        def go(unit):
            early(unit)
            third(unit)
        def main(text):
            go(Unit(text))
    """
    found = found_in({"ir": IR, "steps": STEPS + "def third(unit): unit.ops.pop()", "main": driver}, "main('abc')")
    assert (found.passes, found.pipelines) == ({"first", "second", "third"}, ["go"])


def test_a_list_is_named_whole_once_its_items_are_seen_to_fire(found_in):
    listed = """
def unseen(unit): pass
ORDER = [first, second, unseen]
def go(unit):
    for step in ORDER:
        step(unit)
"""
    found = found_in(IR + STEPS + listed, "go(Unit('ab'))")
    assert (found.tables, found.pipelines) == ([{"find": ["kiln.main:ORDER"]}], ["go"])


def test_subclasses_get_the_method_and_the_place_of_the_ir_that_were_seen(found_in):
    classes = """
class Job:
    def __init__(self, log, unit):
        self.log, self.unit = log, unit
    def describe(self): return "a job"
    def perform(self): raise NotImplementedError
class Head(Job):
    def perform(self): self.unit.ops.pop(0)
class Tail(Job):
    def perform(self): self.unit.ops.pop()
class Unseen(Job):
    def perform(self): self.unit.ops.clear()
"""
    found = found_in(IR + classes, "for job in (Head, Tail): job(['started'], Unit('ab')).perform()")
    assert found.passes == {"Head", "Tail", "Unseen"}
    assert found.tables == [{"find": ["kiln.main:*"], "type": "kiln.main:Job", "method": "perform", "ir": "self.unit"}]


def test_a_subclass_that_only_runs_other_passes_is_excluded(found_in):
    classes = """
class Pass:
    def run(self, unit): raise NotImplementedError
class Head(Pass):
    def run(self, unit): unit.ops.pop(0)
class Both(Pass):
    def __init__(self, parts): self.parts = parts
    def run(self, unit):
        for part in self.parts: part.run(unit)
def make(): return Both([Head(), Head()])
"""
    assert found_in(IR + classes, "make().run(Unit('ab'))").tables[0]["exclude"] == ["Both"]


def test_a_decorator_stands_for_its_functions_and_is_no_pass_itself(found_in):
    decorated = """
class each:
    def __init__(self, function): self.function = function
    def __call__(self, units):
        for unit in units: self.function(unit)
@each
def first(unit): unit.ops.pop()
@each
def second(unit): unit.ops.pop()
@each
def unseen(unit): unit.ops.pop()
def go(units):
    first(units)
    second(units)
"""
    found = found_in(IR + decorated, "go([Unit('ab')])")
    assert (found.tables, found.pipelines) == ([{"find": ["kiln.main:*"], "decorated_by": "each"}], ["go"])


def test_rules_are_the_functions_that_patterns_hold_and_not_the_classes_of_patterns(found_in):
    rules = """
class Pattern:
    def match(self, node): raise NotImplementedError
class When(Pattern):
    def __init__(self, function): self.function = function
    def match(self, node): return self.function(node)
class First(Pattern):
    def __init__(self, *patterns): self.patterns = patterns
    def match(self, node): return next(filter(None, (pattern.match(node) for pattern in self.patterns)), None)
def on(function): return When(function)
@on
def squares(node):
    if node[0] == "square": return ("mul", node[1], node[1])
@on
def doubles(node):
    if node[0] == "double": return ("add", node[1], node[1])
def walk(node, pattern): return pattern.match(node)
def go(node): return walk(node, First(squares, doubles))
"""
    found = found_in(rules, "go(('square', 'x')); go(('double', 'x'))")
    assert found.tables == [{"find": ["kiln.main:*"], "decorated_by": "on", "fires": "matched"}]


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


def test_a_folder_of_passes_gives_the_functions_that_are_written_like_the_one_that_fired(found_in):
    others = """
        def other(unit): _drop(unit); shared(unit)
        def shared(unit): pass
        def _drop(unit): unit.ops.pop()
        def size_of(unit): return len(unit.ops)
        def on_text(text): pass
    """
    sources = {"ir": IR, "transforms/one": "def one(unit): unit.ops.pop()", "transforms/two": others, "far": STEPS}
    assert found_in(sources, "one(Unit('a'))").passes == {"one", "other"}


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


def test_from_keeps_to_what_the_driver_runs(found_in):
    sources = {"main": IR + STEPS + DRIVER, "passes": "def fold(unit): unit.ops.pop()"}
    found = found_in(sources, "fold(go('abc'))", driver="kiln.main:go")
    assert (found.passes, found.pipelines) == ({"first", "second"}, ["go"])


def test_from_goes_by_the_drivers_source_if_no_test_runs_it(found_in):
    assert found_in(IR + STEPS + DRIVER, driver="kiln.main:go").passes == {"first", "second"}


@pytest.mark.parametrize(
    ("driver", "message"),
    [
        ("go", "needs `module:function`"),
        ("kiln.mian:go", "no module 'kiln.mian'; did you mean 'kiln.main'"),
        ("kiln.main:og", "has no function 'og'"),
        ("kiln.main:Unit.ad", "has no function 'Unit.ad'; did you mean 'Unit.add'"),
        ("kiln.main:Unit", "is a class; name its method, as in `kiln.main:Unit.add`"),
        ("kiln.main:LIMIT", "is not a function"),
    ],
)
def test_a_bad_driver_is_an_error_that_names_the_cause(found_in, driver, message):
    with pytest.raises(UsageError, match=message):
        found_in(IR + STEPS + DRIVER + "LIMIT = 3", driver=driver)


TWO = "def fold(graph): return graph[1:]\ndef inline(graph): return graph[:-1]\n"
HOOKS = "".join(f"class {name}(Node):\n    def simplify(self): return 1\n" for name in "ABCD")


@pytest.mark.parametrize(
    ("source", "find", "keys"),
    [
        pytest.param(
            "class Pass:\n    def run(self, graph): ...\nclass Fold(Pass):\n    def run(self, graph): graph.pop()",
            "*",
            {"type": "kiln.main:Pass", "method": "run"},
            id="base class",
        ),
        pytest.param(
            "def rewrite(f): return f\n@rewrite\ndef negations(node):\n    if node.arg: return node.arg",
            "*",
            {"decorated_by": "rewrite", "fires": "matched"},
            id="decorator",
        ),
        pytest.param(
            "class Matcher:\n    def __init__(self, rows): self.rules = rows\nsums = Matcher([('x + 0', lambda x: x)])",
            "sums.rules",
            {"fires": "matched"},
            id="rule table",
        ),
        pytest.param(TWO + "PASSES = [fold, inline]", "PASSES", {}, id="list"),
        pytest.param(TWO + "def build(manager):\n manager.add_pass(inline)\n fold(1)", "inline", {}, id="manager"),
        pytest.param(
            "class Node:\n    def simplify(self): pass\n" + HOOKS,
            "A B C D",
            {"method": "simplify", "ir": "self", "fires": "matched"},
            id="override",
        ),
        pytest.param(TWO + "def build(graph): return fold(inline(graph))", "fold inline", {}, id="call order"),
        pytest.param(
            "class LayoutPass:\n    def apply(self, options, graph): graph.pop()",
            "LayoutPass",
            {"method": "apply", "ir": "$2"},
            id="name",
        ),
    ],
)
def test_without_a_test_each_way_of_writing_passes_is_found_by_its_names(found_in, source, find, keys):
    assert found_in(source).tables == [{"find": [f"kiln.main:{name}" for name in find.split()], **keys}]


def test_without_a_test_the_pipeline_is_the_function_that_runs_the_list_and_not_one_that_only_reads_it(found_in):
    users = """
PASSES = [fold, inline]
def names(prefix): return [prefix + step.__name__ for step in PASSES]
def build(graph):
    for step in PASSES:
        graph = step(graph)
"""
    assert found_in(TWO + users).pipelines == ["build"]


def test_a_function_that_only_runs_its_own_visitor_is_the_pass_and_not_the_visitor(found_in):
    mappers = "class Mapper:\n    def map(self, unit): return Unit(filter(self.keeps, unit.ops))\n"
    for op in "abc":
        mappers += f"class Not{op}(Mapper):\n    def keeps(self, op): return op != '{op}'\n"
        mappers += f"def without_{op}(unit): return Not{op}().map(unit)\n"
    found = found_in(IR + mappers, "without_a(without_b(without_c(Unit('abcd'))))")
    assert found.passes == {"without_a", "without_b", "without_c"}


def test_an_unseen_class_has_its_ir_where_its_base_keeps_it_and_not_in_its_own_settings(found_in):
    classes = """
class GlobalPass:
    def __init__(self, caches, ctx): self.caches = caches; self.ctx = ctx
    def run(self): raise NotImplementedError
class Inliner(GlobalPass):
    def __init__(self, caches, ctx, level): super().__init__(caches, ctx); self.level = level
    def run(self): self.ctx.pop()
"""
    assert found_in(classes).tables[0]["ir"] == "self.ctx"


def test_a_parser_that_is_a_transformer_is_no_pass(found_in):
    parser = """
        class Transformer:
            def transform(self, children): raise NotImplementedError
        class Reader(Transformer):
            def transform(self, children): children.pop()
    """
    sources = {"front": parser, "passes": IR + STEPS + DRIVER}
    assert found_in(sources, "Reader().transform(['x']); go('ab')").passes == {"first", "second"}


def test_rules_that_mostly_decline_with_a_result_object_are_passes_even_under_other_passes(found_in):
    source = """
class Result:
    def __init__(self, changed): self.changed = changed
class Rule:
    def rewrite(self, unit): raise NotImplementedError
class Walk(Rule):
    def __init__(self, rule): self.rule = rule
    def rewrite(self, unit): return [self.rule.rewrite(unit) for _ in range(4)][0]
class Pass:
    def run(self, unit): raise NotImplementedError
class Tidy(Pass):
    def run(self, unit):
        for rule in (A(), B(), C()): Walk(rule).rewrite(unit)
"""
    for op in "ABC":
        source += f"class {op}(Rule):\n    def rewrite(self, unit):\n"
        source += f"        return Result('{op}' in unit.ops and not unit.ops.remove('{op}'))\n"
    assert found_in(IR + source, "Tidy().run(Unit('ABCD'))").passes == {"Tidy", "A", "B", "C"}


def test_a_step_that_turns_the_ir_of_some_passes_into_that_of_others_is_a_lowering(found_in):
    source = """
class Code:
    def __init__(self, text): self.text = text
def to_code(unit): return Code("".join(unit.ops))
def pad(code): code.text += " "
def mark(code): code.text += "!"
def optimize(ir):
    first(ir)
    second(ir)
    ir = to_code(ir)
    pad(ir)
    mark(ir)
"""
    assert {"find": ["kiln.main:to_code"], "noop": "lowering"} in found_in(
        IR + STEPS + source, "optimize(Unit('abc'))"
    ).tables


def test_each_function_that_a_pipeline_calls_is_listed_or_left_out_whichever_value_it_is_given(found_in):
    driver = """
        from .ir import *
        from .steps import *
        def go(text):
            early = Unit(text)
            peel(early)
            unit = convert(text)
            first(unit)
            second(unit)
            late = Unit(unit.ops)
            if not text:
                late = pool(late)
            report(text)
    """
    steps = """
def peel(unit): unit.ops.pop()
def pool(unit): return unit
def report(text): print(text)
"""
    sources = {"ir": IR + "def convert(text): return Unit(text)", "steps": STEPS + steps, "main": driver}
    found = found_in(sources, "go('abc')")
    assert found.passes == {"first", "second", "peel", "pool"}
    assert found.left_out.keys() == {"convert", "report"}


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


def test_a_walker_that_is_handed_each_pass_is_no_pipeline(found_in):
    walker = """
def walk(step, unit): step(unit)
PASSES = [first, second]
"""
    assert found_in(IR + STEPS + walker, "[walk(step, Unit('ab')) for step in PASSES]").pipelines == []


def test_from_finds_the_class_behind_a_stage_even_if_it_did_not_fire(found_in):
    source = """
class GlobalPass:
    def run(self, unit): raise NotImplementedError
class Inliner(GlobalPass):
    def run(self, unit): unit.ops.sort()
def _whole(unit): Inliner().run(unit)
def go(unit):
    first(unit)
    _whole(unit)
    second(unit)
"""
    found = found_in(IR + STEPS + source, "go(Unit('abc'))", driver="kiln.main:go")
    assert found.passes == {"first", "second", "Inliner"}
    assert found.left_out == {"_whole": "a stage that runs other passes"}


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


def test_a_stray_call_is_no_pass_where_the_sample_missed_the_subclasses_of_a_pass(found_in):
    source = "class Pass:\n    def run(self, unit): ...\nclass Fold(Pass):\n    def run(self, unit): unit.ops.pop()"
    assert found_in(IR + STEPS + source, "first(Unit('a'))").passes == {"Fold"}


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


TRANSFORMERS = """
class Transformer:
    def __call__(self, unit): return Unit(op for op in unit.ops if op != self.op)
class Nota(Transformer): op = "a"
class Notb(Transformer): op = "b"
class Notc(Transformer): op = "c"
"""
RUN_TRANSFORMERS = "Nota()(Unit('a')); Notb()(Unit('b')); Notc()(Unit('c'));"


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


def test_passes_are_found_by_the_base_whose_method_ran_and_not_by_a_mixin(found_in):
    source = "class Visitor:\n    def __call__(self, op): return op\nclass Early(Visitor): pass\n"
    source += TRANSFORMERS.replace("(Transformer)", "(Transformer, Visitor)", 2)
    found = found_in(IR + source, RUN_TRANSFORMERS)
    assert found.passes == {"Nota", "Notb", "Notc"}
    assert [table["type"] for table in found.tables] == ["kiln.main:Transformer"]


def test_the_many_methods_of_an_emitter_do_not_outweigh_a_family_of_passes(found_in):
    source = "class Text:\n    def __init__(self): self.lines = []\n"
    source += "class Emitter:\n    def __init__(self, text): self.text = text\n"
    source += "".join(f"    def put_{part}(self): self.text.lines.append(0)\n" for part in "wxyz")
    source += "    def emit(self):\n" + "".join(f"        self.put_{part}()\n" for part in "wxyz")
    found = found_in(IR + TRANSFORMERS + source, RUN_TRANSFORMERS + "Emitter(Text()).emit()")
    assert found.passes == {"Nota", "Notb", "Notc"}


@pytest.mark.parametrize(("use", "is_pass"), [("", False), ("def rarely(): return Scoped()", True)])
def test_a_base_of_passes_that_no_test_ran_is_a_pass_only_if_the_source_uses_it(found_in, use, is_pass):
    base = "class Scoped(Transformer):\n    def __call__(self, unit): return super().__call__(unit)\n"
    source = TRANSFORMERS.replace("(Transformer)", "(Scoped)", 2).replace("class Nota", base + "class Nota")
    found = found_in(IR + source + use, RUN_TRANSFORMERS)
    assert found.passes == {"Nota", "Notb", "Notc"} | ({"Scoped"} if is_pass else set())


def test_a_subclass_among_the_helpers_for_tests_is_not_inferred_to_be_a_pass(found_in):
    helpers = "from .main import Transformer\nclass Checker(Transformer): op = 'z'"
    found = found_in({"main": IR + TRANSFORMERS, "test_utils": helpers}, RUN_TRANSFORMERS)
    assert found.passes == {"Nota", "Notb", "Notc"}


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


def test_a_function_that_only_asks_each_pass_a_question_is_no_pipeline(found_in):
    source = TRANSFORMERS.replace("class Nota", "    def is_ready(self): return True\nclass Nota")
    source += "class Notd(Transformer): op = 'd'\nclass Note(Transformer): op = 'e'\n"
    source += "def ready(): return [each.is_ready() for each in (Notd(), Note())]\n"
    source += "def go(unit): return Notc()(Notb()(Nota()(unit)))\n"
    assert found_in(IR + source, "ready(); go(Unit('abc'))").pipelines == ["go"]
