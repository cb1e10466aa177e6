"""Joining shards, and uniting suites."""

from dataclasses import replace

import pytest

from passcov.decide.merge import merge
from passcov.model.enums import How, Kind, Verdict
from passcov.model.result import BrokenMarker, Difference, Example, Lines, MutantResult, PassResult, Result
from passcov.support.errors import UsageError


def judged(name="p", verdict=Verdict.MISSED, how=None, **fields):
    verdict = Verdict.CAUGHT if how else verdict
    return PassResult(
        name=name, kind=Kind.OFF, where="", verdict=verdict, caught_by=tuple(how or ()), how=how or {}, **fields
    )


def result(*passes, **fields):
    return Result(passes={p.name: p for p in passes}, **{"order": ("p", "q"), "suite": "s", "source": "x"} | fields)


def merged(*results):
    return merge({f"{number}.json": one for number, one in enumerate(results)})


FIRST, SECOND = result(judged("p"), shard=(1, 2), complete=False), result(judged("q"), shard=(2, 2), complete=False)


def test_shards_join_into_the_whole_in_the_pipelines_order():
    assert merged(SECOND, FIRST) == result(judged("p"), judged("q"))
    assert list(merged(SECOND, FIRST).passes) == ["p", "q"]


def test_the_configuration_is_kept_only_where_there_is_one():
    cpu, gpu = (result(judged(), suite=name, configuration={"tests": [name]}) for name in ("cpu", "gpu"))
    assert (merged(cpu, cpu).configuration, merged(cpu, gpu).configuration) == ({"tests": ["cpu"]}, None)


def test_a_whole_needs_every_pass_and_every_list():
    cut = merged(FIRST, replace(SECOND, cut_short=True))
    assert (cut.complete, cut.cut_short, merged(FIRST, replace(SECOND, passes={})).complete) == (False, True, False)
    whole, part = result(judged()), result(judged(), complete=False)
    assert (merged(whole, part).complete, merged(whole, replace(part, suite="other")).complete) == (True, False)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([replace(FIRST, shard=(2, 3))], "shard 1/3, 3/3 is missing"),
        ([FIRST, replace(SECOND, suite="other")], "shard 2/2 is missing"),
        ([FIRST, replace(SECOND, source="y")], "1.json is from another commit or other sources (y) than 0.json (x)"),
    ],
)
def test_results_that_do_not_belong_together_are_refused(results, message):
    with pytest.raises(UsageError) as error:
        merged(*results)
    assert str(error.value) == message


@pytest.mark.parametrize("index", range(4))
def test_caught_anywhere_wins_and_then_any_doubt(index):
    order = [Verdict.CAUGHT, Verdict.UNKNOWN, Verdict.MISSED, Verdict.NEVER_FIRED, Verdict.NEVER_CALLED]
    suites = [result(judged(verdict=verdict), suite=verdict) for verdict in reversed(order[index:])]
    assert (merged(*suites).passes["p"].verdict, merged(*suites).suite) == (order[index], None)


def test_a_pass_keeps_all_that_any_suite_showed_and_the_strongest_proof():
    unwired = MutantResult(name="p@unwired", kind=Kind.UNWIRED, where="", verdict=Verdict.MISSED)
    example = Example("a", "x", "y")
    one = judged(
        how={"b": How.CRASH, "c": How.CRASH},
        proof=("b",),
        called_in=("b",),
        fired_in=None,
        direct=("c",),
        lines=(Lines("f", (2,), (1, 3)),),
        mutants=(replace(unwired, verdict=Verdict.NEVER_CALLED),),
    )
    two = judged(
        how={"b": How.ASSERTION, "a": How.TIMEOUT},
        proof=("a", "b"),
        called_in=("a", "b"),
        direct=("a",),
        lines=(Lines("f", (1,), (2, 3)),),
        mutants=(unwired,),
        example=example,
    )
    hows = {"a": How.TIMEOUT, "b": How.ASSERTION, "c": How.CRASH}
    assert merged(result(one), result(two)).passes["p"] == judged(
        how=hows,
        proof=("a", "b"),
        called_in=("a", "b"),
        fired_in=None,
        direct=("a", "c"),
        lines=(Lines("f", (1, 2), (3,)),),
        mutants=(unwired,),
        example=example,
    )


def test_the_lists_of_a_run_are_united():
    def run(name, *passes, **fields):
        lists = {"red": (name,), "flaky": (f"f{name}",), "warnings": (name, "same"), "tests": {name: 1.0}}
        markers, covers = (BrokenMarker(name, "p", ""),), ((name, "p"),)
        return result(*passes, **lists, broken_markers=markers, cover_for_each_other=covers, **fields)

    united = merged(run("b", left_out={"p": "why", "q": "why"}, replay="x"), run("a", judged("p"), replay="x"))
    assert (united.red, united.flaky, list(united.tests)) == (("a", "b"), ("fa", "fb"), ["a", "b"])
    assert (united.warnings, united.cover_for_each_other) == (("b", "same", "a"), (("b", "p"), ("a", "p")))
    assert ([m.test for m in united.broken_markers], united.left_out, united.replay) == (["a", "b"], {"q": "why"}, "x")
    assert merged(run("a", replay="x"), run("b", replay="y")).replay is None


def test_a_test_keeps_its_mark_only_if_no_suite_runs_it_without():
    cpu = result(judged(), suite="cpu", tests={"t::a": 0.0, "t::b": 0.0}, marks={"t::a": "skip", "t::b": "xfail"})
    gpu = result(judged(), suite="gpu", tests={"t::a": 0.1, "t::c": 0.0}, marks={"t::c": "skip"})
    assert merged(cpu, gpu).marks == merged(gpu, cpu).marks == {"t::b": "xfail", "t::c": "skip"}


def test_a_difference_in_the_ir_outlasts_a_suite_that_could_not_compare():
    blind = MutantResult(name="p@step:p:0", kind=Kind.STEP, where="", verdict=Verdict.MISSED, fired_in=None)
    seen = replace(blind, fired_in=("t::a",), difference=Difference("t::a"))
    cpu = result(judged(mutants=(replace(blind, why_not_compared="it varies"),)), suite="cpu")
    assert merged(cpu, result(judged(mutants=(seen,)), suite="gpu")).passes["p"].mutants == (seen,)
