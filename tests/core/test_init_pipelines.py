"""What `init` takes for the pipeline, what it says of the other steps there, and what `--from` changes."""

from textwrap import dedent

import pytest
from traced_projects import DRIVER, IR, STEPS, TWO

from passcov.support.errors import UsageError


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


@pytest.mark.parametrize(
    ("test", "pipelines"), [("go('abc')", ["go"]), ("go('abc'); early(Unit('ab'))", ["early", "go"])]
)
def test_a_stage_that_tests_also_run_by_itself_is_a_pipeline_too(found_in, test, pipelines):
    driver = """
        from .steps import *
        from .ir import Unit
        PASSES = first, second
        def early(unit, steps=PASSES):
            for step in steps:
                step(unit)
        def go(text):
            unit = Unit(text)
            early(unit)
            fold(unit)
    """
    found = found_in({"ir": IR, "steps": STEPS + "def fold(unit): unit.ops.pop()", "main": driver}, test)
    assert found.pipelines == pipelines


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


def test_without_a_test_the_pipeline_is_the_function_that_runs_the_list_and_not_one_that_only_reads_it(found_in):
    users = """
PASSES = [fold, inline]
def names(prefix): return [prefix + step.__name__ for step in PASSES]
def build(graph):
    for step in PASSES:
        graph = step(graph)
"""
    assert found_in(TWO + users).pipelines == ["build"]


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


def test_each_step_that_hands_a_new_kind_of_ir_down_a_pipeline_is_a_lowering(found_in):
    sources = {
        "passes": IR + "def fold(unit): return Unit(unit.ops[1:])\ndef fuse(unit): return Unit(unit.ops[:-1])",
        "front": "from kiln.passes import Unit\nclass Tree: ops = 'abc'\ndef flatten(tree): return Unit(tree.ops)",
        "middle": "def close(unit): return unit",
        "main": """
            from kiln.front import flatten
            from kiln.middle import close
            from kiln.passes import fold, fuse
            def build(program):
                program = flatten(program)
                program = fold(program)
                program = close(program)
                program = fuse(program)
                return program
        """,
    }
    found = found_in(sources, "build(Tree())")
    assert found.passes == {"flatten", "fold", "close", "fuse"}
    assert {"find": ["kiln.front:flatten"], "noop": "lowering"} in found.tables


def test_the_private_body_of_a_pass_is_no_pipeline_though_tests_call_it(found_in):
    passes = """
        def rewriter(function): return function
        @rewriter
        def drop_a(unit): unit.ops.remove("a")
        @rewriter
        def share(unit): _optimize(unit)
        def _optimize(unit):
            _head(unit)
            _tail(unit)
        def _head(unit): unit.ops.pop(0)
        def _tail(unit): unit.ops.pop()
    """
    test = "from kiln.passes import _optimize; drop_a(Unit('a')); _optimize(Unit('abc'))"
    assert found_in({"ir": IR, "passes": passes}, test).passes == {"drop_a", "share"}


def test_a_utility_that_a_pipeline_applies_to_its_ir_is_no_pass(found_in):
    driver = """
        from .steps import first, second
        from .tools.utils import without_blanks
        def size(unit): return len(without_blanks(unit).ops)
        def text(unit): return "".join(without_blanks(unit).ops)
        def go(unit):
            unit = without_blanks(unit)
            first(unit)
            second(unit)
    """
    utils = "def without_blanks(unit): return type(unit)(filter(str.strip, unit.ops))"
    sources = {"ir": IR, "steps": STEPS, "main": driver, "tools/utils": utils}
    found = found_in(sources, "go(Unit('a b')); size(Unit('c')); text(Unit('c'))")
    assert found.passes == {"first", "second"}
    assert found.left_out == {"without_blanks": "a helper that many functions use"}


def test_a_driver_that_runs_one_pass_beside_a_pipeline_is_one_too_though_no_test_was_seen_to_run_both(found_in):
    driver = """
        def fold(unit): unit.ops.pop()
        def optimize(unit):
            first(unit)
            second(unit)
        def build(unit, level):
            if level:
                optimize(unit)
            fold(unit)
    """
    found = found_in(IR + STEPS + dedent(driver), "optimize(Unit('abc')); build(Unit('c'), 0)")
    assert found.pipelines == ["optimize", "build"]
