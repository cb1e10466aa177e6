"""On any simulated compiler with a trace, a verdict is true, or `unknown` for a flaw that the compiler really has."""

from collections import Counter

from simulation import Flaw, TableExecutor, matrix, random_traced_table

from passcov.decide.search import Depth
from passcov.model.enums import Verdict, pass_of
from passcov.model.reason import Doubt

DOUBTS_OF = {
    Flaw.REQUIRED: {Doubt.REQUIRED_PASS},
    Flaw.IGNORES_SWITCH: {Doubt.RAN_WHILE_OFF},
    Flaw.SKIPS_SILENTLY: {Doubt.NOT_SKIPPED, Doubt.FAILED_WITHOUT_SKIP},
    Flaw.REFUSES_SWITCH: {Doubt.FAILED_WITHOUT_SKIP},
}


def doubts_of_suite(table):
    """The doubt that hangs over every gap, where a test hides the trace from the compiler or none has one."""
    compiling = [row for row in table.rows.values() if row.calls]
    if not any(row.has_trace for row in compiling):
        return {Doubt.NO_TRACE}
    if not all(row.has_trace for row in compiling):
        return {Doubt.TEST_WITHOUT_TRACE}
    return set()


def right_answers(table, mutant):
    """The verdicts, and the reasons for `unknown`, that passcov may give this mutant."""
    flaw = table.flaws.get(pass_of(mutant))
    traced_callers = [row for row in table.rows.values() if row.has_trace and table.reaches(row, mutant)]
    suites_doubts = doubts_of_suite(table)
    if flaw and not all(row.is_red for row in traced_callers):
        # A compiler that runs the pass regardless is the first thing to tell. A lost trace comes before `not-skipped`.
        return DOUBTS_OF[flaw] | suites_doubts if flaw is Flaw.SKIPS_SILENTLY else DOUBTS_OF[flaw]
    if any(table.rows[test].has_trace for test in table.catchers(mutant)):
        return {Verdict.CAUGHT}
    answers = suites_doubts or {table.verdict(mutant)}
    if flaw and traced_callers:  # only red tests call it, which need not run with the mutant
        return answers | DOUBTS_OF[flaw]
    return answers


def test_a_verdict_is_true_or_unknown_for_the_right_reason():
    answers = Counter()
    for seed in range(160):
        table = random_traced_table(seed)
        depth = list(Depth)[seed % len(Depth)]
        for mutant in matrix(TableExecutor(table), depth).all_mutants():
            answer = mutant.reason_code or mutant.verdict
            answers[answer] += 1
            assert answer in right_answers(table, mutant.name), (mutant.name, depth, table)
            traced_catchers = {test for test in table.catchers(mutant.name) if table.rows[test].has_trace}
            assert set(mutant.caught_by) <= traced_catchers, (mutant.name, depth, table)
            if answer == Verdict.CAUGHT and depth in (Depth.ALL, Depth.EXHAUSTIVE):
                assert set(mutant.caught_by) == traced_catchers, (mutant.name, depth, table)
    every_answer = {Doubt.NO_TRACE, Doubt.TEST_WITHOUT_TRACE}.union(*DOUBTS_OF.values(), Verdict) - {Verdict.UNKNOWN}
    assert answers.keys() == every_answer
