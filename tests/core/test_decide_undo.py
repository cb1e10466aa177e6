"""What the runs of two versions mean, and how a review ends."""

from dataclasses import replace

import pytest
from shorthands import FIRES, IDLE, A, B, C, D, failed, known_from, passed, run_of
from simulation import suite_of

from passcov.decide.review import idle_tests, sunk_gaps, wider_circles
from passcov.decide.undo import PassPairs, broken_files, differences_in, lacks_a_name, stopped_firing, without_chance
from passcov.model.comparison import Work
from passcov.model.enums import Kind, Verdict
from passcov.model.gate import GapEvidence
from passcov.model.notes import Rewrite
from passcov.model.outcome import Event
from passcov.model.reason import Doubt, Incomparable
from passcov.model.result import PassResult, Result, Undo
from passcov.model.review import PassChange, Review, Scope


def pairs_of(now="pq", old="pq"):
    return PassPairs(suite_of(now, [A], 1).catalog, suite_of(old, [A], 1).catalog)


def record(calls, is_printed=True):
    """The record of the test `A`. "p:ab q:bb" says that `p` made `b` of `a`, and that `q` left that as it was."""
    return {A: Work(tuple(Rewrite(call[0], 0, call[2], call[3], is_printed) for call in calls.split()))}


def differing(now, old, pairs=None, failed=(), is_printed=True):
    pairs = pairs or pairs_of()
    return differences_in([A], record(now, is_printed), pairs.renamed(record(old, is_printed)), failed, pairs)


@pytest.mark.parametrize(
    ("now", "old", "blamed"),
    [
        ("p:ab q:bc", "p:ab q:bc", ""),
        ("p:ab q:bc p:cc", "p:ab q:bc", ""),  # one more idle round
        ("p:ab q:bc", "q:ax p:xc", ""),  # they have only changed places
        ("p:ab q:bc", "p:ax q:xc", "p"),  # a later pass hides the difference
        ("p:ab q:bc", "p:ax q:xy", "p"),  # the later pass only gets another input
        ("p:aa q:ac", "p:ab q:bc", "p"),
        ("p:xy", "p:ab", "p"),  # the front end has changed
        ("p:ab", "p:ab q:bc", "q"),  # it has left the pipeline
    ],
)
def test_the_pass_that_makes_the_difference_is_blamed(now, old, blamed):
    assert "".join(differing(now, old).by_pass) == blamed


def test_a_pass_that_has_only_got_another_name_or_been_split_makes_no_difference():
    assert not differing("p:ab", "r:ab", pairs_of("p", "r")).passes_in
    assert not differing("p:ab q:bc", "r:ac", pairs_of("pq", "r")).passes_in
    assert not differing("p:ab q:bc", "p:ac", pairs_of("pq", "p")).passes_in
    assert list(differing("p:ab q:bc", "p:ab", pairs_of("pq", "p")).by_pass) == ["q"]


def test_a_test_that_ended_early_is_no_difference_by_that():
    assert not differing("p:ab q:bc", "p:ab", failed=[A]).passes_in


def test_digests_of_objects_that_differ_from_the_start_say_nothing():
    found = differing("p:xy", "p:ab", is_printed=False)
    assert (found.passes_in, found.obstacle.code) == ({}, Incomparable.OTHER_SHAPE)
    assert list(differing("p:ax", "p:ab", is_printed=False).by_pass) == ["p"]


def test_a_difference_must_come_again():
    found = differing("p:ab", "p:ax")
    assert without_chance(found, record("p:ab"), record("p:ab")) == found
    varied = without_chance(found, record("p:ab"), record("p:ay"))
    assert (varied.passes_in, varied.obstacle.code) == ({}, Incomparable.VARIES)


def test_a_pass_has_stopped_firing_only_where_that_could_be_seen():
    known = known_from(passed(A, p=IDLE, q=IDLE | Event.BLIND), passed(B, p=FIRES))
    old = run_of(failed(A, p=FIRES, q=FIRES), passed(B, p=FIRES))
    assert stopped_firing([old], pairs_of(), known) == {A: {"p"}}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("ImportError: cannot import name 'fuse'", True),
        ("AttributeError: module 'passes' has no attribute 'fuse'", True),
        ("TypeError: fold() got an unexpected keyword argument 'fuse'", True),
        ("AttributeError: 'NoneType' object has no attribute 'users'", False),
        ("assert 'fuse' == 'add'", False),
    ],
)
def test_only_a_name_that_the_change_adds_is_a_missing_name(message, expected):
    assert lacks_a_name(failed(A, message=message), {"fuse"}) == expected


def test_a_file_that_does_not_import_catches_only_if_it_holds_up_a_test_of_the_change():
    now = suite_of("p", [A, C], 1)
    now = replace(now, collection=replace(now.collection, paths={"a.py": "", "b.py": ""}))
    old = replace(now, collection=replace(now.collection, tests=(A,), files=(failed("b.py"),)))
    assert (list(broken_files([A], now, old)), list(broken_files([C], now, old))) == ([], ["b.py"])


def test_the_tests_near_a_change_are_tried_before_the_suite_if_they_are_few():
    everything = (A, B, C, D)
    assert wider_circles(Scope("main", (A,), nearby_tests=(B,)), everything) == [(A, B), everything]
    assert wider_circles(Scope("main", (A,), nearby_tests=(B, C)), everything) == [everything]
    assert wider_circles(Scope("main", everything), everything) == []


def pass_result(name, verdict=Verdict.CAUGHT, **fields):
    return PassResult(name=name, kind=Kind.OFF, where="", verdict=verdict, **fields)


@pytest.mark.parametrize(
    ("firing", "idle", "needs_change", "expected"),
    [
        ("t.py::test_other", "t.py::test_fold_twice", False, ["fold"]),
        ("t.py::test_other", "t.py::test_fold_twice", True, []),  # it is there to see the pass decline
        ("t.py::test_other", "test_fold.py::test_even", False, ["fold"]),
        ("test_fold.py::test_odd", "test_fold.py::test_even", False, []),
        ("t.py::test_other", "t.py::test_folder", False, ["folder"]),
    ],
)
def test_a_test_that_is_named_for_a_pass_must_fire_it(firing, idle, needs_change, expected):
    known = known_from(passed(firing, fold=FIRES), passed(idle, fold=IDLE), passes=["fold", "folder"])
    undo = Undo(verdict=Verdict.CAUGHT, caught_by=(idle,) if needs_change else ())
    result = Result(passes={name: pass_result(name) for name in ("fold", "folder")}, undo=undo)
    assert [found.pass_name for found in idle_tests(result, known, Scope("main"))] == expected


def test_a_known_gap_has_sunk_if_its_test_gets_less_far():
    gaps = {"p": GapEvidence(Verdict.MISSED, A), "q": GapEvidence(Verdict.NEVER_FIRED, A)}
    sunk = sunk_gaps(gaps, known_from(passed(A, p=IDLE, q=IDLE)).baseline)
    assert [(gap.mutant, gap.verdict) for gap in sunk] == [("p", Verdict.NEVER_FIRED)]


@pytest.mark.parametrize(
    ("undo", "doubt", "new_pass", "code"),
    [
        (Verdict.CAUGHT, None, Verdict.CAUGHT, 0),
        (Verdict.NEVER_FIRED, None, Verdict.CAUGHT, 0),
        (Verdict.MISSED, None, Verdict.CAUGHT, 1),
        (Verdict.UNKNOWN, Doubt.NATIVE_CHANGE, Verdict.CAUGHT, 0),
        (Verdict.UNKNOWN, Doubt.OUT_OF_TIME, Verdict.CAUGHT, 3),
        (Verdict.UNKNOWN, Doubt.BASE_DOES_NOT_RUN, Verdict.MISSED, 1),
        (Verdict.CAUGHT, None, Verdict.UNKNOWN, 3),
    ],
)
def test_the_exit_code(undo, doubt, new_pass, code):
    result = Result(passes={"p": pass_result("p", new_pass)}, undo=Undo(verdict=undo, reason_code=doubt))
    assert Review(Scope("main", passes={"p": PassChange.ADDED}), result).exit_code == code
