"""What passcov does to be quick, and that none of it changes an answer."""

import asyncio
import os
from pathlib import Path

import pytest
from harness import TINY_CATCHERS, catchers

from passcov.decide.baseline_runs import baseline_of
from passcov.decide.plan import batches, shared_batches
from passcov.decide.schedule import Rank
from passcov.engine.scheduler import Scheduler
from passcov.model.config import Config
from passcov.model.outcome import Outcome, SideEffect, Status
from passcov.model.suite import Collected, Suite
from passcov.model.trial import Concurrency, Priority, Purpose, Trial, TrialRun
from passcov.runners import RUNNERS


def watched(seconds, sharers=()):
    effects = dict.fromkeys(sharers, SideEffect.SHARES)
    outcomes = {t: Outcome(t, Status.PASSED, s, side_effects=effects.get(t, SideEffect(0))) for t, s in seconds.items()}
    suite = Suite(Config(Path(), ()), RUNNERS["pytest"], 1, collection=Collected(tuple(seconds)))
    return baseline_of(suite, [TrialRun(Trial(Purpose.BASELINE, None), outcomes)])


def test_mutants_get_the_same_batch_where_its_control_costs_more_than_the_forks():
    wanted = {"x": ["a", "b", "c"], "y": ["b", "c", "d"]}
    slow, quick = (watched(dict.fromkeys("abcd", seconds)) for seconds in (0.2, 0.001))
    assert shared_batches(wanted, slow) == {"x": [("b", "c"), ("a",)], "y": [("b", "c"), ("d",)]}
    assert shared_batches(wanted, quick) == {"x": [("a", "b", "c")], "y": [("b", "c", "d")]}


def test_a_file_that_uses_a_fixed_path_stays_together_and_apart_from_the_others():
    tests = ["a.py::test", "b.py::test_writes", "b.py::test_reads", "c.py::test"]
    seen = watched(dict.fromkeys(tests, 0.01), sharers=["b.py::test_writes"])
    assert list(batches(tests, seen)) == [(tests[1], tests[2]), (tests[0], tests[3])]


@pytest.mark.parametrize(
    ("is_hurried", "order"),
    [
        (False, [Concurrency.SERIAL, Concurrency.SHARED, Concurrency.EXCLUSIVE]),
        (True, [Concurrency.EXCLUSIVE, Concurrency.SHARED, Concurrency.SERIAL]),
    ],
)
def test_trials_that_take_turns_start_first_and_lone_ones_last_unless_time_is_short(is_hurried, order):
    scheduler, started = Scheduler(1, is_hurried), []

    async def trial(concurrency, priority):
        async with scheduler.job(concurrency, Rank(Priority.VERDICT, -priority)):
            started.append(concurrency)

    async def all_at_once():
        await asyncio.gather(
            trial(Concurrency.SERIAL, 1), trial(Concurrency.SHARED, 2), trial(Concurrency.EXCLUSIVE, 3)
        )

    asyncio.run(all_at_once())
    assert started == order


def test_tests_still_read_their_own_output_and_keep_their_own_gc_threshold(project):
    project.copy("tiny").write("conftest.py", "import gc\ngc.set_threshold(123)")
    project.write(
        "test_output.py",
        """
        import gc, os
        from compiler import optimize

        def test_capsys(capsys):
            print(*optimize(["nop", "inc"]))
            assert capsys.readouterr().out == "inc\\n"

        def test_capfd(capfd):
            os.system(f"echo {len(optimize(['nop', 'inc']))}")
            assert capfd.readouterr().out == "1\\n"

        def test_threshold():
            assert gc.get_threshold()[0] == 123
        """,
    )
    result = project.run()
    assert (result["red"], catchers(result)["drop_nops"]) == ([], ["test_capfd", "test_capsys", "test_drops_nops"])


@pytest.mark.skipif(os.cpu_count() < 2, reason="the default pool has one worker already")
@pytest.mark.parametrize("size", ["", "2"])
def test_a_test_that_needs_two_workers_in_its_pool_catches_only_what_it_checks(project, size):
    project.copy("tiny").write(
        "test_pool.py",
        f"""
        from concurrent.futures import ProcessPoolExecutor
        from compiler import optimize

        def test_pool():
            with ProcessPoolExecutor({size}) as pool:
                program = pool.submit(optimize, ["nop", "inc", "inc"]).result()
                assert pool._max_workers > 1
            assert "nop" not in program
        """,
    )
    result = project.run("--jobs", "4")
    assert (catchers(result), result["flaky"]) == ({**TINY_CATCHERS, "drop_nops": ["test_drops_nops", "test_pool"]}, [])
