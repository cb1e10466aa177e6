"""Which changes are the tests', given what had changed after each run of one trial."""

import pytest

from passcov.decide.authorship import Write, repeated

KNOWN = {"golden.txt", "notes.txt", "out"}


def own(*runs, varying=frozenset()):
    """The changes that are found to be the trial's. Each run is a text of changes, written `name=content`."""
    writes = [{change: Write.of(*change.split("="), KNOWN) for change in run.split()} for run in runs]
    fingerprints = repeated([list(run.values()) for run in writes], varying)
    return {change for run in writes for change, write in run.items() if write.is_among(fingerprints)}


def test_a_change_that_comes_again_is_the_trials_and_one_that_does_not_is_not():
    assert own("golden.txt=a notes.txt=b", "golden.txt=a") == {"golden.txt=a"}


def test_a_person_who_saves_twice_is_no_test():
    assert own("notes.txt=a", "notes.txt=b", "") == set()


def test_another_content_in_every_run_is_the_trials():
    assert own("golden.txt=a", "golden.txt=b", "golden.txt=c") == {"golden.txt=a", "golden.txt=b", "golden.txt=c"}


def test_an_edit_to_a_file_that_the_trial_writes_too_stays_the_persons():
    assert own("golden.txt=mine", "golden.txt=a", "golden.txt=a") == {"golden.txt=a"}


@pytest.mark.parametrize(
    "names", ["core.9 core.10 core.117", "out/tmpab.ll out/tmpxy.ll out/tmpq_.ll", "runab/log runcd/log runef/log"]
)
def test_new_files_with_names_that_vary_are_the_trials_but_not_one_beside_them(names):
    first, *others = (f"{name}=a" for name in names.split())
    assert own(f"{first} idea.py=b", *others) == {first, *others}


def test_a_file_that_is_known_to_vary_needs_one_run_less():
    varying = Write.of("golden.txt", "z", KNOWN).loose
    assert own("golden.txt=a", varying=varying) == set()
    assert own("golden.txt=a", "golden.txt=b", varying=varying) == {"golden.txt=a", "golden.txt=b"}
