"""Shards, merging, and a Dask cluster."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from harness import TINY_CATCHERS, catchers, verdicts, wait_for

from passcov.model.result import Result

pytestmark = pytest.mark.slow


def without_times(result):
    return {**result, "tests": list(result["tests"])}


def test_merged_shards_are_the_unsharded_result(project):
    project.copy("tiny").commit()
    for number in (1, 2, 3):
        project.passcov("run", "--shard", f"{number}/3", "--json", f"{number}.json")
    project.passcov("merge", "3.json", "1.json", "2.json", "--json", "all.json")
    assert without_times(json.loads(project.read("all.json"))) == without_times(project.run())
    assert "shard 2/3 is missing" in project.passcov("merge", "1.json", "3.json", code=2).err


def test_shards_in_another_checkout_take_one_baseline_that_was_made_in_parts(project):
    project.copy("tiny").write("test_a.py", "import compiler\ndef test_sets():\n    compiler.READY = True")
    project.write("test_z.py", "import compiler\ndef test_needs_it():\n    assert compiler.READY").commit()
    whole = without_times(project.run())
    for number in (1, 2):
        project.passcov("baseline", f"../{number}.baseline", "--part", f"{number}/2")
    project.root = project.root.rename(project.root.with_name("elsewhere"))
    for number in (1, 2):
        given = "--baseline", "../2.baseline", "../1.baseline"
        project.passcov("run", "--shard", f"{number}/2", *given, "--json", f"{number}.json")
        assert "baseline with" not in project.read(".passcov/journal/trials.log")
    project.passcov("merge", "1.json", "2.json", "--json", "all.json")
    assert without_times(json.loads(project.read("all.json"))) == whole


def test_a_baseline_that_does_not_fit_is_refused(project):
    project.copy("tiny").passcov("baseline", "half", "--part", "1/2")
    project.passcov("baseline", "whole")
    data = (project.root / "whole").read_bytes()
    (project.root / "cut").write_bytes(data[:-20])
    for words, message in (
        (["half"], "part 2/2 of the baseline is missing"),
        (["whole", "half"], "half is one of 2 parts"),
        (["whole", "--tests", "test_compiler.py::test_drops_nops"], "another configuration"),
        (["whole", "--json", "whole"], "whole"),
        (["compiler.py"], "not a file that `passcov baseline` wrote"),
        (["cut"], "damaged"),
    ):
        assert message in project.passcov("run", "--baseline", *words, code=2).err
    project.edit("compiler.py", 'word != "nop"', '"nop" != word')
    assert "other sources" in project.passcov("run", "--baseline", "whole", code=2).err


def test_where_other_tests_are_collected_a_shard_takes_its_own_baseline(project):
    project.copy("tiny").write("test_gpu.py", "import os\nif 'GPU' in os.environ:\n    def test_it(): pass")
    project.passcov("baseline", "whole")
    project.env["GPU"] = "1"
    done = project.passcov("run", "--baseline", "whole", "--json", "result.json")
    assert "the list of tests was different" in done.err
    assert "test_gpu.py::test_it" in json.loads(project.read("result.json"))["tests"]


@pytest.mark.parametrize("in_git", [True, False])
def test_a_shard_from_other_sources_is_refused(project, in_git):
    project.copy("tiny")
    for number in (1, 2):
        project.write("extra.py", f"VERSION = {number}")
        if in_git:
            project.commit()
        project.passcov("run", "--shard", f"{number}/2", "--json", f"../{number}.json")
    assert "another commit or other sources" in project.passcov("merge", "../1.json", "../2.json", code=2).err


def test_caught_in_any_suite_is_caught(project):
    project.copy("tiny").write(
        "test_fusion.py", "import compiler\ndef test_fuses():\n    assert compiler.optimize(['inc'] * 2) == ['add2']"
    )
    for name in ("compiler", "fusion"):
        project.passcov("run", "--tests", f"test_{name}.py", "--json", f"{name}.json")
    project.passcov("merge", "compiler.json", "fusion.json", "--json", "all.json")
    assert set(verdicts(json.loads(project.read("all.json"))).values()) == {"caught"}


def test_a_result_reads_back_whole_and_anything_else_is_refused(project):
    project.copy("tiny").passcov("run", "--mutants", "unwired", "--json", "result.json")
    assert Result.load(project.root / "result.json").to_json() == project.read("result.json")
    for text, message in (("[]", "not a passcov result"), ("{", "not a passcov result"), ('{"format": 2}', "upgrade")):
        assert message in project.write("bad.json", text).passcov("merge", "bad.json", code=2).err


@pytest.fixture
def cluster(project, tmp_path):
    """Gives a function that starts a worker for each set of variables, and gives the address and the workers."""
    distributed = pytest.importorskip("distributed")
    with ExitStack() as processes:

        def start(*words, **env):
            process = subprocess.Popen(
                [sys.executable, "-m", *words], cwd=project.root, env=project.env | env, stderr=subprocess.DEVNULL
            )
            processes.callback(process.wait)
            processes.callback(process.kill)
            return process

        def with_workers(*environments):
            card, loopback = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
            loopback += ["--dashboard-address", "127.0.0.1:0"]
            start("distributed.cli.dask_scheduler", *loopback, "--port", "0", "--scheduler-file", str(card))
            text = wait_for(lambda: card.exists() and card.read_text().endswith("}") and card.read_text())
            address = json.loads(text)["address"]
            worker = ["distributed.cli.dask_worker", address, *loopback, "--no-nanny", "--nthreads", "1"]
            workers = [start(*worker, **env) for env in environments]
            with distributed.Client(address) as client:
                client.wait_for_workers(len(workers), timeout=120)
            return address, workers

        yield with_workers


def test_a_cluster_watches_each_test_once_and_gives_the_result_of_one_machine(project, cluster, tmp_path):
    counts = f"""
        from passcov.instrument.probes import Probes, WATCHING
        def test_counts():
            if Probes.of_process.shared.bytes[WATCHING]:
                print(1, file=open({str(tmp_path / "runs")!r}, "a"))
        """
    project.copy("tiny").write("test_a.py", counts)
    address, _ = cluster({}, {})
    result = project.run("--scheduler", address)
    assert (tmp_path / "runs").read_text() == "1\n"
    assert without_times(result) == without_times(project.run())


def test_a_cluster_finishes_the_run_when_a_worker_is_killed(project, cluster, tmp_path):
    # The doomed worker's share hangs, so it is sure to be on its way when the worker dies.
    project.copy("tiny").write(
        "conftest.py",
        """
        import os, time
        if "DOOMED" in os.environ:
            open(os.environ["DOOMED"], "w").close()
            time.sleep(200)
        """,
    )
    address, (_, doomed) = cluster({}, {"DOOMED": str(tmp_path / "started")})
    with ThreadPoolExecutor() as threads:
        run = threads.submit(project.run, "--scheduler", address)
        wait_for((tmp_path / "started").exists)
        doomed.kill()
    assert (catchers(run.result()), run.result()["complete"]) == (TINY_CATCHERS, True)
