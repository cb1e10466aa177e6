"""The experiments that tell whether a test uses a pass without being seen to call it."""

from dataclasses import replace

import pytest
from shorthands import FIRES, IDLE, A, B, C, conduct, evidence_of, failed, known_from, passed, run_of

from passcov.decide.cache_readers import backwards_trial, open_to_readers, trials_for_readers
from passcov.decide.disk_caches import DiskCaches, find_disk_caches
from passcov.decide.unseen_programs import with_escapes
from passcov.model.baseline import CachedCall
from passcov.model.notes import Opened
from passcov.model.outcome import SideEffect
from passcov.model.trial import TrialRun

ENTRY = Opened(0, "/home/cache/kiln/a/1", "load", is_new=False, own_folder="/home/cache/kiln/")
INPUT = Opened(0, "/project/data/a.ir", "parse", is_new=False, own_folder="/project/data/")
EXPECTED = Opened(0, "/project/expected/a.txt", "compare", is_new=False, own_folder="/project/expected/")


def caches_found(*files, on_a_miss=SideEffect.NOTHING):
    """For one test, which fails without INPUT, writes EXPECTED if that is missing, and calls `p` without ENTRY."""

    def answer(trial):
        missing = [file for file in files if file.path.startswith(trial.hidden)]
        if any(file.path == INPUT.path for file in missing):
            return TrialRun(trial, {A: failed(A)})
        notes = tuple(replace(file, is_new=file in missing) for file in files)
        is_miss = any(file.opener == ENTRY.opener for file in missing)
        outcome = passed(A, p=FIRES, does=on_a_miss) if is_miss else passed(A)
        return TrialRun(trial, {A: outcome}, notes=notes)

    return conduct(find_disk_caches(known_from(passed(A), notes=files)), answer)


def test_a_suite_that_opens_no_data_file_costs_no_trial():
    assert caches_found() == (DiskCaches(), [])


def test_an_input_costs_one_trial_that_stops_at_its_first_failure():
    found, trials = caches_found(INPUT)
    assert (found, [trial.stop_at_failure for trial in trials]) == (DiskCaches(), [True])


def test_of_all_the_files_only_the_cache_is_hidden():
    assert caches_found(INPUT, EXPECTED, ENTRY)[0] == DiskCaches(hidden=("/home/cache/kiln/a/",))


def test_a_file_that_is_written_again_and_uncovers_no_call_is_no_cache():
    found, trials = caches_found(EXPECTED)
    assert (found, [bool(trial.hidden) for trial in trials]) == (DiskCaches(), [True, False])


@pytest.mark.parametrize(
    ("writer", "is_cache", "trials"), [("store", False, 1), ("load", False, 2), ("store", True, 2)]
)
def test_the_baseline_stands_for_the_run_with_the_files_only_where_it_cannot_have_filled_them(writer, is_cache, trials):
    def answer(trial):
        if not trial.hidden:
            return TrialRun(trial, {A: passed(A, q=FIRES)}, notes=(ENTRY,))
        calls = {"p": FIRES} if is_cache else {}
        return TrialRun(trial, {A: passed(A, q=FIRES, **calls)}, notes=(replace(ENTRY, opener=writer, is_new=True),))

    found, tried = conduct(find_disk_caches(known_from(passed(A, q=FIRES), notes=[ENTRY])), answer)
    assert (bool(found.hidden), len(tried)) == (is_cache, trials)


def test_a_file_of_settings_that_several_lines_read_is_hidden_only_once():
    readers = [replace(ENTRY, opener=line) for line in ("one", "two", "three")]

    def answer(trial):
        remade = [replace(opened, is_new=True) for opened in (replace(ENTRY, opener="store"), *readers[1:])]
        return TrialRun(trial, {A: passed(A, q=FIRES)}, notes=tuple(remade if trial.hidden else readers))

    found, trials = conduct(find_disk_caches(known_from(passed(A, q=FIRES), notes=readers)), answer)
    assert (found, [bool(trial.hidden) for trial in trials]) == (DiskCaches(), [True, False])


def caches_among_files_read_at_import(*files, behind=None):
    """For one test, which writes each missing file again, and calls `p` without ENTRY and any cache `behind` that."""

    def answer(trial):
        missing = [file for file in files if file.path.startswith(trial.hidden)]
        notes = [replace(file, opener="store", is_new=True) if file in missing else file for file in files]
        is_miss = ENTRY in missing
        if is_miss and behind:
            is_miss = behind.path.startswith(trial.hidden)
            notes.append(replace(behind, is_new=is_miss))
        return TrialRun(trial, {A: passed(A, p=FIRES) if is_miss else passed(A)}, notes=tuple(notes))

    known = known_from(passed(A))
    suite = replace(known.suite, collection=replace(known.suite.collection, notes=files))
    return conduct(find_disk_caches(replace(known, suite=suite)), answer)


SETTINGS = [Opened(0, f"/home/{name}/rc", name, is_new=False, own_folder=f"/home/{name}/") for name in "xyz"]


def test_the_settings_of_several_libraries_cost_one_run_together():
    found, trials = caches_among_files_read_at_import(*SETTINGS)
    assert (found, len(trials)) == (DiskCaches(), 1)


def test_a_cache_is_found_among_the_settings_of_libraries():
    assert caches_among_files_read_at_import(*SETTINGS, ENTRY)[0].hidden == ("/home/cache/kiln/a/",)


def test_a_cache_behind_one_that_is_read_at_import_is_found_among_them_too():
    second = Opened(0, "/home/store/1", "fetch", is_new=False, own_folder="/home/store/")
    found, _ = caches_among_files_read_at_import(*SETTINGS, ENTRY, behind=second)
    assert found.hidden == ("/home/cache/kiln/a/", "/home/store/")


def test_a_cache_in_several_folders_is_hidden_whole():
    assert caches_found(ENTRY, replace(ENTRY, path="/home/cache/kiln/b/2"))[0].hidden == ("/home/cache/kiln/",)


def test_a_cache_is_found_where_one_helper_reads_it_and_the_inputs():
    shared = replace(INPUT, opener=ENTRY.opener)
    assert caches_found(shared, ENTRY)[0].hidden == ("/home/cache/kiln/a/",)


def test_a_cache_among_the_inputs_is_hidden_file_by_file():
    beside = replace(ENTRY, path="/project/data/a.out", own_folder="/project/data/")
    assert caches_found(INPUT, beside)[0].hidden == ("/project/data/a.out",)


def test_a_cache_that_native_code_still_reads_is_evidence_against_a_gap():
    found, _ = caches_found(ENTRY, on_a_miss=SideEffect.HIDDEN_READ_UNSEEN)
    assert found == DiskCaches(cached_calls={"p": CachedCall(A, ENTRY.path)})


def test_an_unseen_reader_must_show_twice_unless_its_program_does_not_start_again():
    suspect = SideEffect.SOURCE_READ_UNSEEN | SideEffect.RUNS_PROGRAM
    known = known_from(*(passed(test, does=suspect) for test in (A, B, C)))
    second = [passed(A, does=suspect), passed(B, does=SideEffect.RUNS_PROGRAM), passed(C)]
    baseline, _ = conduct(with_escapes(known), lambda _: second)
    assert baseline.tests_that(SideEffect.ESCAPES) == [A, C]


BOTH_FIRE_FIRST = known_from(passed(A, p=FIRES, q=FIRES), passed(B, seconds=5), passed(C))


def test_only_a_pass_that_shares_a_test_with_another_uncaught_one_can_be_hidden_by_it():
    uncaught = {name: evidence_of(name, tried={A}) for name in "pq"}
    assert open_to_readers(uncaught, BOTH_FIRE_FIRST) == ["p", "q"]
    assert open_to_readers(uncaught, known_from(passed(A, p=FIRES, q=IDLE), passed(B))) == ["p"]
    assert open_to_readers(uncaught, known_from(passed(A, p=FIRES), passed(B, q=FIRES), passed(C))) == []


def test_the_suite_runs_backwards_once_and_in_full_only_for_a_pass_whose_results_are_cached():
    assert backwards_trial("pq", BOTH_FIRE_FIRST).tests == (C, B, A)
    backwards = run_of(passed(C, p=FIRES), passed(B), passed(A, q=FIRES))
    assert trials_for_readers("pq", [backwards], BOTH_FIRE_FIRST) == {"p": [(A, B, C)], "q": []}


def test_a_test_that_fails_backwards_runs_with_each_mutant():
    backwards = run_of(failed(C), passed(B), passed(A, p=FIRES, q=FIRES))
    assert trials_for_readers("pq", [backwards], BOTH_FIRE_FIRST) == {"p": [(C,)], "q": [(C,)]}
