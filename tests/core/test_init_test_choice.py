"""Which tests `init` watches first, and which it writes as `tests`, for samples that are given as data."""

from passcov.init.choice_of_tests import choose_tests, keep_users_tests
from passcov.init.observations import Argument, Call, Effect, Ending, Function, WatchedTest
from passcov.init.ranking import Aim, aims_for, rank_test_files
from passcov.init.sampling import Sample, SampledFile, Turns


def file(name, size=2, seconds=0.01, endings=(Ending.PASSED, Ending.PASSED), error=None):
    """A file of `size` tests, of which the first were watched to these endings."""
    tests = tuple(f"{name}::test_{number}" for number in range(size))
    watched = [
        WatchedTest(test, ending, seconds, detail="db:5432") for test, ending in zip(tests, endings, strict=False)
    ]
    return SampledFile(name, tests=tests, error=error, watched=watched)


def chosen(*files):
    return choose_tests(Sample(list(files)), passes_run=lambda test: "other" not in test.test)


def test_a_quick_suite_is_taken_whole_by_its_folder():
    tests = chosen(file("tests/test_fold.py"), file("tests/test_other.py"))
    assert (tests.arguments, tests.left_out) == (("tests",), ())


def test_outer_files_come_before_the_folders_that_may_import_helpers_from_beside_them():
    broken = file("t/test_broken.py", size=0, error="No module named 'matplotlib'")
    tests = chosen(file("t/passes/test_fold.py"), file("t/test_tracer.py"), broken)
    assert tests.arguments == ("t/test_tracer.py", "t/passes")


def test_of_a_huge_file_only_the_watched_tests_are_taken_and_the_rest_is_named():
    tests = chosen(file("t/test_fold.py"), file("t/test_all.py", size=14_000), file("t/test_other.py"))
    assert tests.arguments == ("t/test_fold.py", "t/test_all.py::test_0", "t/test_all.py::test_1")
    assert tests.left_out == (
        "1 file in part, to keep a run short: t/test_all.py",
        "1 file in which the sample ran no pass: t/test_other.py",
    )


def test_files_are_taken_whole_only_while_a_plain_run_stays_short():
    tests = chosen(*(file(f"t/test_{number}.py", size=100, seconds=0.1) for number in range(10)))
    assert [argument for argument in tests.arguments if "::" not in argument] == ["t/test_0.py"]


def test_of_a_slow_suite_no_file_is_taken_whole_in_which_a_test_was_seen_to_fail():
    mixed = file("t/test_fold.py", size=9, endings=[Ending.FAILED] + [Ending.PASSED] * 4)
    assert chosen(mixed).arguments == ("t",)
    assert chosen(mixed, SampledFile("t/test_late.py")).arguments == mixed.tests[1:5]


def test_a_test_that_connects_is_left_out_with_the_unwatched_tests_of_its_file():
    tests = chosen(file("t/test_db.py", size=3, endings=(Ending.PASSED, Ending.CONNECTS)))
    assert tests.arguments == ("t/test_db.py::test_0",)
    assert tests.left_out[0] == "1 test that would open a connection (db:5432): t/test_db.py::test_1"


def test_the_users_tests_stay_but_for_those_that_were_stopped():
    sample = Sample([file("t/test_db.py", endings=(Ending.NEEDS_DEVICE, Ending.FAILED))])
    assert keep_users_tests(["t", "-x"], sample).arguments == ("t", "-x", "--deselect=t/test_db.py::test_0")


def test_files_that_do_not_load_or_were_not_reached_are_left_out_with_the_cause():
    broken = file("t/test_cl.py", size=0, error="clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR")
    tests = chosen(file("t/test_fold.py"), broken, SampledFile("t/test_late.py"))
    assert tests.arguments == ("t/test_fold.py",)
    assert tests.left_out == (
        "1 file that would need a device: t/test_cl.py",
        "1 file that the sample did not reach: t/test_late.py",
    )


def test_unit_tests_that_name_passes_come_first_and_a_new_name_before_a_repeated_one():
    texts = {
        "t/test_a.py": "",
        "t/e2e/test_b.py": "fuse",
        "t/test_c.py": "fold",
        "t/test_d.py": "fold",
        "t/test_e.py": "cse",
    }
    ranked = list(rank_test_files(texts, names={"fold", "fuse", "cse"}, modules=set()))
    assert ranked == ["t/test_c.py", "t/test_e.py", "t/test_d.py", "t/test_a.py", "t/e2e/test_b.py"]


def test_a_file_gets_no_more_turns_once_three_of_its_tests_were_stopped():
    database = file("t/test_db.py", size=100, endings=())
    turns = Turns([database])
    while turns.next_file():
        if test := turns.next_test(database):
            turns.note(database, WatchedTest(test, Ending.CONNECTS), seconds=0.0)
    assert len(database.watched) == 3


def test_a_pass_is_looked_for_in_its_own_file_and_first_in_a_test_that_makes_it_work():
    body = "\n    Inliner()" * 12
    functions = ["name(): Inliner()", f"error():\n    raises(){body}", f"apply():{body}", "other(): 0"]
    own = "\n".join(f"def test_{function}" for function in functions)
    texts = {"t/test_all.py": "Inliner " * 99, "t/test_inline.py": own}
    (aim,) = aims_for(texts, {"Inliner": "inline", "Unnamed": "unnamed"})
    assert aim == Aim("Inliner", "inline", "t/test_inline.py", ("test_apply", "test_error", "test_name", "test_other"))


def test_a_file_with_a_test_that_is_named_after_a_pass_comes_before_one_that_only_uses_it_often():
    texts = {"t/test_apps.py": "FoldLoops " * 99, "t/test_units.py": "def test_fold_loops_twice(): FoldLoops"}
    assert [aim.file for aim in aims_for(texts, {"FoldLoops": "api"})] == ["t/test_units.py"]


def test_the_tests_of_passes_that_have_not_fired_go_first_until_they_have():
    files = [file(f"t/test_{name}.py", size=5, endings=()) for name in ("first", "fold", "inline")]
    turns = Turns(files)
    at_fold = Aim("fold", "passes", files[1].name, ("test_3",))
    turns.aim_at([at_fold, Aim("Inliner", "passes", files[2].name, ("test_4", "test_2"))])
    folds = Call(Function("passes", "fold"), (Argument("$1", "graph", "ir:Graph", Effect.CHANGED),), "None")
    watched = []
    for _ in range(4):
        chosen_file = turns.next_file()
        watched.append(turns.next_test(chosen_file))
        turns.note(chosen_file, WatchedTest(watched[-1], Ending.PASSED, calls=(folds,)), seconds=0.1)
    assert watched == [
        "t/test_fold.py::test_3",
        "t/test_inline.py::test_4",
        "t/test_inline.py::test_2",
        "t/test_first.py::test_0",
    ]


def test_fewer_tests_are_taken_where_each_runs_very_many_passes():
    sample = Sample([file("t/test_all.py", size=100, seconds=0.2)])
    assert choose_tests(sample, passes_run=lambda _: 5).arguments == ("t",)
    assert len(choose_tests(sample, passes_run=lambda _: 100).arguments) == 2


def test_where_every_test_was_too_slow_to_watch_a_few_of_them_are_taken():
    assert chosen(file("t/test_all.py", size=9, endings=[Ending.TOO_SLOW])).arguments == ("t/test_all.py::test_0",)


def test_where_most_files_fail_and_the_rest_run_no_pass_none_is_chosen_and_the_common_error_is_named():
    failing = [file(f"t/test_{number}.py", endings=[Ending.FAILED] * 2) for number in range(3)]
    tests = chosen(*failing, file("t/test_other.py"))
    assert tests.arguments == ()
    assert tests.left_out[-1] == "6 tests failed with db:5432"


def test_a_case_that_is_named_by_a_path_is_taken_unless_that_is_a_temporary_files():
    cases = ["t/test_all.py::test_it[/tmp/checkout/a.bas]", "t/test_all.py::test_it[/tmp/tmpk3j2h1g0/b.bas]"]
    unwatched = [f"t/test_all.py::test_it[{number}]" for number in range(5000)]
    watched = [WatchedTest(case, Ending.PASSED, 0.1) for case in cases]
    assert chosen(SampledFile("t/test_all.py", tests=(*cases, *unwatched), watched=watched)).arguments == (cases[0],)


def test_a_file_that_is_named_after_a_pass_is_its_own_though_its_text_never_names_it():
    texts = {"t/test_all.py": "FoldLoops", "t/test_fold_loops.py": "def test_nested(): get('fold-loops')"}
    assert [aim.file for aim in aims_for(texts, {"FoldLoops": "kiln.loops"})] == ["t/test_fold_loops.py"]


def test_a_turn_says_at_which_module_it_is_aimed():
    own = file("t/test_fold.py", size=5, endings=())
    turns = Turns([own])
    assert turns.aimed_at is None
    turns.aim_at([Aim("fold", "kiln.folding", own.name, ())])
    assert turns.aimed_at == "kiln.folding"


def test_a_file_whose_tests_take_too_long_gets_no_further_aimed_turn():
    quick, slow = file("t/test_quick.py", size=5, endings=()), file("t/test_slow.py", size=5, endings=())
    turns = Turns([quick, slow])
    turns.aim_at([Aim(name, "passes", slow.name, ()) for name in ("fold", "inline")])
    assert turns.next_file() is slow
    turns.note(slow, WatchedTest(turns.next_test(slow), Ending.TOO_SLOW), seconds=10.0)
    assert turns.next_file() is quick


def test_the_first_tests_of_a_long_file_are_spread_over_it():
    long = file("t/test_all.py", size=1000, endings=())
    turns = Turns([long])
    numbers = [int(turns.next_test(long).rpartition("_")[2]) for _ in range(10)]
    assert {number // 200 for number in numbers} == {0, 1, 2, 3, 4}
