"""How `init` widens from the passes that it saw to their families, and which keys it writes for those."""

import sys
import types

import pytest
from traced_projects import IR, STEPS, TWO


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


def test_a_stray_call_is_no_pass_where_the_sample_missed_the_subclasses_of_a_pass(found_in):
    source = "class Pass:\n    def run(self, unit): ...\nclass Fold(Pass):\n    def run(self, unit): unit.ops.pop()"
    assert found_in(IR + STEPS + source, "first(Unit('a'))").passes == {"Fold"}


TRANSFORMERS = """
class Transformer:
    def __call__(self, unit): return Unit(op for op in unit.ops if op != self.op)
class Nota(Transformer): op = "a"
class Notb(Transformer): op = "b"
class Notc(Transformer): op = "c"
"""
RUN_TRANSFORMERS = "Nota()(Unit('a')); Notb()(Unit('b')); Notc()(Unit('c'));"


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


def test_a_function_that_only_asks_each_pass_a_question_is_no_pipeline(found_in):
    source = TRANSFORMERS.replace("class Nota", "    def is_ready(self): return True\nclass Nota")
    source += "class Notd(Transformer): op = 'd'\nclass Note(Transformer): op = 'e'\n"
    source += "def ready(): return [each.is_ready() for each in (Notd(), Note())]\n"
    source += "def go(unit): return Notc()(Notb()(Nota()(unit)))\n"
    assert found_in(IR + source, "ready(); go(Unit('abc'))").pipelines == ["go"]


def test_all_the_hooks_through_which_a_base_has_its_passes_work_are_switched_together(found_in):
    classes = """
class Job:
    def on_unit(self, unit): pass
    def on_library(self, library): pass
    def on_nothing(self, unit): pass
    def on_setup(self, options): pass
    def plan_unit(self, unit): pass
class Head(Job):
    def on_unit(self, unit): unit.ops.pop(0)
    def plan_unit(self, unit): return 1
    def on_setup(self, options): self.options = options
class Tail(Job):
    def on_unit(self, unit): unit.ops.pop()
class Link(Job):
    def on_library(self, library): library.ops.clear()
"""
    found = found_in(IR + classes, "for job in (Head, Tail): job().on_unit(Unit('ab'))")
    assert (found.passes, found.tables[0]["method"]) == ({"Head", "Tail", "Link"}, ["on_unit", "on_library"])


def test_the_method_that_does_the_work_may_be_asynchronous(found_in):
    classes = """
class BasePass:
    async def run(self, circuit): raise NotImplementedError
class Fuse(BasePass):
    async def run(self, circuit): circuit.pop()
class Route(BasePass):
    async def run(self, circuit): circuit.reverse()
    def get_passes(self): return []
"""
    found = found_in(classes)
    assert (found.passes, found.tables[0]["method"]) == ({"Fuse", "Route"}, "run")


def test_classes_under_other_bases_are_passes_if_they_lie_beside_some_and_are_called_alike(found_in):
    def family(base, parameter):
        work = f"(Base{base}):\n    def __call__(self, {parameter}): {parameter}.ops.pop()\n"
        abstract = f"class Base{base}:\n    def __call__(self, {parameter}): raise NotImplementedError\n"
        return f"{abstract}class First{base}{work}class Second{base}{work}"

    sources = {"ir": IR, "steps/a": family("A", "unit"), "steps/b": family("B", "unit")}
    sources |= {"steps/c": family("C", "gate"), "devices/d": family("D", "unit")}
    found = found_in(sources, "FirstA()(Unit('a')); SecondA()(Unit('a'))")
    assert found.passes == {"FirstA", "SecondA", "FirstB", "SecondB"}


def test_the_items_of_a_list_may_be_wrapped_functions(found_in):
    listing = """
class Step:
    @classmethod
    def of(cls, function, level=1): return function
def optimizations(): return [Step.of(fold), Step.of(inline, level=2)]
"""
    found = found_in(TWO.replace("(graph)", "(_, graph)") + listing)
    assert (found.passes, found.tables[0]["ir"]) == ({"fold", "inline"}, "$2")


def test_the_rules_under_another_librarys_walker_are_switched_by_all_their_handlers(found_in, monkeypatch):
    library = types.ModuleType("walkers")
    library.Walk = type("Walk", (), {"apply": lambda rule, unit, kind: getattr(rule, f"map_{kind}")(unit)})
    monkeypatch.setitem(sys.modules, "walkers", library)
    rules = """
from walkers import Walk
class Fold(Walk):
    def map_Add(self, unit): return Unit(unit.ops[1:])
    def map_Mul(self, unit): return Unit(unit.ops[2:])
class Sort(Walk):
    def map_Sum(self, unit): return Unit(sorted(unit.ops))
class Prune(Walk):
    def map_Zero(self, unit): return Unit([])
class Untested(Walk):
    def map_Mul(self, unit): return Unit([])
"""
    test = "Fold().apply(Unit('ba'), 'Add'); Sort().apply(Unit('ba'), 'Sum'); Prune().apply(Unit('ba'), 'Zero')"
    found = found_in(IR + rules, test)
    assert found.passes == {"Fold", "Sort", "Prune", "Untested"}
    assert found.tables[0]["method"] == ["map_Add", "map_Mul", "map_Sum", "map_Zero"]
