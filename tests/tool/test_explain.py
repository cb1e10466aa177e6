import pytest

from passcov.explain.firings import Fate, fate_of
from passcov.model.notes import Sample


@pytest.fixture
def words(project):
    return project.copy("why_words")


def line_of(project, code):
    return next(n for n, text in enumerate(project.read("compiler.py").splitlines(), 1) if code in text)


def test_a_shadowed_pass_gets_the_pass_that_shadows_it_and_the_line_where_it_gives_up(words):
    out = words.passcov("explain", "cancel").out
    assert "cancel is never-fired: it is called in 3 tests" in out
    assert f"It gives up at compiler.py:{line_of(words, 'not in text')}, where this is true every time" in out
    assert out.count("It gives up") == 1
    assert "It fires once fuse_incs is off, in tests/test_values.py::test_sum." in out


def test_a_pass_that_nothing_shadows_is_not_blamed_on_another(words):
    out = words.passcov("explain", "split_long").out
    assert f"compiler.py:{line_of(words, '> 5')}, where this is never true" in out
    assert "No pass shadows it: it stays idle in those tests with any of these off: lower_twice, drop_skips" in out


def test_two_passes_that_would_each_take_the_work_shadow_a_third_together(words):
    words.edit("compiler.py", "len(program) > 5", '"skip" in program')
    assert "It fires once drop_skips and drop_nops are off, in" in words.passcov("explain", "split_long").out


def test_a_missed_pass_gets_its_cheapest_test_first_with_the_change_that_it_overlooks(words):
    words.edit("compiler.py", "fuse_incs, cancel,", "fuse_incs,")
    out = words.passcov("explain", "fuse_incs").out
    assert "fuse_incs is missed: it fires in 2 tests" in out
    assert out.index("::test_sum ") < out.index("::test_slow_sum ")
    assert "    -inc\n    -inc\n    +add2\n" in out
    assert out.count("No later pass redoes this") == 2


def test_a_missed_pass_gets_the_later_pass_that_redoes_its_work(words):
    assert "Its work is redone by drop_nops" in words.passcov("explain", "drop_skips").out


def test_work_that_is_redone_for_only_one_of_two_inputs_is_not_called_redone():
    on = [Sample("a", 0, "x", "y"), Sample("b", 0, "y", "y"), Sample("a", 0, "p", "q"), Sample("b", 0, "q", "q")]
    redone, left = Sample("b", 0, "x", "y"), Sample("b", 0, "p", "p")
    assert fate_of("a", on[:2], [redone], ["b"]) == (Fate.REDONE, ("b",))
    assert fate_of("a", on, [redone, left], ["b"]) == (Fate.TAKEN_UP, ("b",))


def test_it_warns_of_a_pass_that_no_assertion_catches(words):
    out = words.passcov("explain", "lower_twice").out
    assert "exception tests/test_values.py::test_sum" in out
    assert "no assertion catches it" in out
    assert "directly" not in out


def test_it_warns_of_a_pass_that_only_direct_calls_catch(words):
    out = words.passcov("explain", "drop_nops").out
    assert "assertion tests/test_values.py::test_drops_nops" in out
    assert "only tests that call it directly catch it" in out
    assert "no assertion" not in out


def test_a_pass_that_is_never_called_is_told_from_one_that_is_not_wired_in(words):
    assert "No pipeline names it" in words.passcov("explain", "forgotten").out
    assert "no test runs a pipeline" in words.passcov("explain", "cancel", "--", "-k", "drops").out


def test_a_mutant_in_place_of_a_pass_is_a_usage_error(words):
    assert "name its pass, 'cancel'" in words.passcov("explain", "cancel@unwired", code=2).err
