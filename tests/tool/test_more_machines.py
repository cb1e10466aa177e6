"""Shards, merging, and a Dask cluster."""

import json
import subprocess
import sys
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


def test_a_cluster_finishes_the_run_when_a_worker_is_killed(project, tmp_path):
    distributed = pytest.importorskip("distributed")
    # The doomed worker's shard hangs, so it is sure to be on its way when the worker dies.
    project.copy("tiny").write(
        "conftest.py",
        """
        import os, time
        if "DOOMED" in os.environ:
            open(os.environ["DOOMED"], "w").close()
            time.sleep(200)
        """,
    )
    with ExitStack() as processes:

        def start(*words, **env):
            process = subprocess.Popen(
                [sys.executable, "-m", *words], cwd=project.root, env=project.env | env, stderr=subprocess.DEVNULL
            )
            processes.callback(process.wait)
            processes.callback(process.kill)
            return process

        card, loopback = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
        loopback += ["--dashboard-address", "127.0.0.1:0"]
        start("distributed.cli.dask_scheduler", *loopback, "--port", "0", "--scheduler-file", str(card))
        address = json.loads(wait_for(lambda: card.exists() and card.read_text().endswith("}") and card.read_text()))[
            "address"
        ]
        worker = ["distributed.cli.dask_worker", address, *loopback, "--no-nanny", "--nthreads", "1"]
        start(*worker)
        doomed = start(*worker, DOOMED=str(tmp_path / "started"))
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        run = start("passcov", "run", "--scheduler", address, "--json", str(tmp_path / "result.json"))
        wait_for((tmp_path / "started").exists)
        doomed.kill()
        assert run.wait(timeout=200) == 0
    result = json.loads((tmp_path / "result.json").read_text())
    assert (catchers(result), result["complete"]) == (TINY_CATCHERS, True)
