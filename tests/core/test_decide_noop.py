"""What a pass returns when it is off."""

from dataclasses import dataclass, replace

import pytest
from simulation import suite_of

from passcov.decide.noop import choose_noop, learn_noops
from passcov.instrument.returns import Given
from passcov.model.noop import FALSE, GENERATOR_KEYS, INPUT, NONE, OTHER, Basis, Noop
from passcov.model.notes import Returned
from passcov.report.noop_text import statements

CATALOG = suite_of("pq").catalog
PASS = CATALOG.passes[0]
SITE = replace(PASS.sites[0], parameters=("ir", "extra"))
IR, NEW, TABLE = ["a"], ["b"], {"k": 1}
ZERO = "constant", 0


@dataclass
class Report:
    program: list
    rewrites: int


class Program(tuple):
    pass


def returned(value, idle, extra=None):
    return Returned("p", "p", Given(IR, INPUT, {"ir": IR, "extra": extra}).sketch(value, idle), idle)


def chosen(source="other", idle=(), fired=(), elsewhere=(), extra=None, passes_on=(), **spec):
    """The no-op of `p(ir, extra)` after it returned these values."""
    seen = [returned(value, is_idle, extra) for is_idle, values in ((True, idle), (False, fired)) for value in values]
    site = replace(SITE, returns=frozenset(source.split()), passes_on=frozenset(passes_on))
    return choose_noop(replace(PASS, spec=replace(PASS.spec, **spec)), site, seen, elsewhere)


@pytest.mark.parametrize(
    ("facts", "text", "basis"),
    [
        ({"noop": "false", "idle": [IR]}, "False", "CERTAIN"),
        ({"idle": [IR], "fired": [None], "source": "none"}, "ir", "IDLE_CALLS"),
        ({"idle": [(IR, TABLE)], "extra": TABLE}, "(ir, extra)", "IDLE_CALLS"),
        ({"idle": [(IR, 7)], "fired": [(NEW, 9)], "extra": 7, "passes_on": ["extra"]}, "(ir, extra)", "IDLE_CALLS"),
        ({"idle": [{"program": IR, "done": True}]}, "{'program': ir, 'done': True}", "IDLE_CALLS"),
        ({"idle": [Report(IR, 0)]}, f"<{__name__}:Report>(program=ir, rewrites=0)", "IDLE_CALLS"),
        ({"idle": [(IR, 0.25), (IR, 0.5)]}, "(ir, 0.0)", "UNCHECKED"),
        ({"idle": [IR, False, None]}, "None", "UNCHECKED"),
        ({"source": "true"}, "True", "CERTAIN"),
        ({"source": "none"}, "None", "CERTAIN"),
        ({"source": "none false", "elsewhere": [FALSE]}, "False", "CERTAIN"),
        ({"source": "none other", "fired": [NEW], "fires": "matched"}, "None", "CERTAIN"),
        ({"source": "false other", "fired": [3]}, "False", "CERTAIN"),
        ({"fired": [NEW]}, "ir", "CERTAIN"),
        ({"fired": [tuple(NEW)]}, "tuple(ir)", "CERTAIN"),
        ({"idle": [tuple(IR)], "fired": [tuple(NEW)]}, "tuple(ir)", "IDLE_CALLS"),
        ({"idle": [IR], "fired": [tuple(NEW)]}, "ir", "IDLE_CALLS"),
        ({"fired": [Program(NEW)]}, f"<{__name__}:Program>(ir)", "CERTAIN"),
        ({"fired": [(NEW, {"includes": ("a.h", "b.h")})]}, "(ir, dict())", "GUESS"),
        ({"fired": [(NEW, TABLE)], "extra": TABLE}, "(ir, extra)", "CERTAIN"),
        ({"fired": [(NEW, {"k": 2})], "extra": TABLE, "passes_on": ["extra"]}, "(ir, extra)", "CERTAIN"),
        ({"fired": [(NEW, dict(TABLE))], "extra": TABLE}, "(ir, extra)", "CERTAIN"),
        ({"fired": [(NEW, 3)]}, "(ir, 0)", "GUESS"),
        ({"fired": [(NEW, ["note"])]}, "(ir, list())", "GUESS"),
        ({"fired": [{"dropped": 2}]}, "{'dropped': 0}", "GUESS"),
        ({"source": "none name:ir other", "fired": [NEW], "passes_on": ["ir"]}, "ir", "GUESS"),
        ({"source": "none other", "fired": [NEW]}, "None", "GUESS"),
        ({"elsewhere": [ZERO]}, "0", "GUESS"),
        ({"source": "name:g"}, "ir", "GUESS"),
    ],
)
def test_an_idle_call_decides_then_the_source_then_its_usual_result(facts, text, basis):
    noop = chosen(**facts)
    assert (statements(noop, SITE, PASS), noop.basis) == (f"return {text}", Basis[basis])


def test_a_pass_that_only_ever_returns_a_subclass_has_only_a_guess():
    class Annotated(Report):
        pass

    given = Report(IR, 0)
    seen = [Returned("p", "p", Given(given, INPUT, {"ir": given}).sketch(Annotated(NEW, 1), idle=False), idle=False)]
    noop = choose_noop(PASS, replace(SITE, returns=frozenset(["other"])), seen, ())
    assert (noop.shape, noop.basis) == (INPUT, Basis.GUESS)


def test_what_is_just_as_likely_is_kept_as_a_rival():
    assert chosen("none other", fired=[NEW]).rivals == (INPUT,)
    assert chosen(idle=[IR]).rivals == ()


def test_the_usual_results_are_known_only_once_a_call_was_seen():
    assert (chosen("none", fired=[NEW]).usual, chosen("none").usual) == ({"input", "NoneType"}, set())


def test_passes_of_one_entry_lend_each_other_their_idle_results():
    assert [noop.shape for noop in learn_noops(CATALOG, [returned(0, True)]).values()] == [ZERO, ZERO]
    assert learn_noops(CATALOG, [returned(0, False)])["q", "q"].shape == NONE


@pytest.mark.parametrize(
    ("shape", "ir", "text"),
    [
        (("parts", "generator", GENERATOR_KEYS, (INPUT, NONE)), (), "yield from ir; return"),
        (("parts", "generator", GENERATOR_KEYS, (NONE, INPUT)), ("$2",), "return extra"),
        (("parts", "tuple", (0,), (("length",),)), ("self.graph",), "return (len(self.graph),)"),
        (("parts", "list", (0,), (("attribute", "extra", "size"),)), (), "return [extra.size]"),
        (("member", "m", "Change", "NONE"), (), "return <m:Change>.NONE"),
        (OTHER, (), "return NotImplemented"),
    ],
)
def test_a_no_op_reads_as_the_statements_that_a_person_would_write(shape, ir, text):
    assert statements(Noop(shape), SITE, replace(PASS, spec=replace(PASS.spec, ir=ir))) == text
