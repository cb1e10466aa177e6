"""passcov's matrix for generated projects equals what editing each pass out, and running plain pytest, gives.

`SEEDS=0:1000 pytest -n auto tests/tool/test_against_editing.py` tries more projects.
"""

import json
import os
import random
import sys

import pytest
from generated_projects import generate, generate_with_hazards

pytestmark = pytest.mark.slow

# Forks once pytest is imported, since starting it takes longer than these suites do.
RUN_EACH = """
import json, os, sys, pytest

class Failures(set):
    __hash__ = object.__hash__

    def pytest_runtest_logreport(self, report):
        self.update([report.nodeid] * report.failed)

for folder in sys.argv[1:]:
    if not os.fork():
        os.chdir(folder)
        pytest.main(["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"], [failures := Failures()])
        with open("failures.json", "w") as file:
            json.dump(list(failures), file)
        os._exit(0)
    os.wait()
"""


def failures_by_hand(project, generated):
    """With each mutant, and under None with no edit."""
    folders = {mutant: project.root.parent / f"edited {mutant}" for mutant in [None, *generated.mutants]}
    for mutant, folder in folders.items():
        folder.mkdir()
        for name, text in {**generated.files, "compiler.py": generated.compiler(mutant)}.items():
            (folder / name).write_text(text)
    project.call(sys.executable, "-c", RUN_EACH, *folders.values())
    return {mutant: set(json.loads((folder / "failures.json").read_text())) for mutant, folder in folders.items()}


# The single seeds have tests that read what earlier ones left, in ways that few others do.
SEEDS = {generate: [*range(4), 28, 54, 438, 725], generate_with_hazards: [4, 5, 7, 11]}
if "SEEDS" in os.environ:
    SEEDS = dict.fromkeys(SEEDS, range(*map(int, os.environ["SEEDS"].split(":"))))


@pytest.mark.parametrize(("make", "seed"), [(make, seed) for make, seeds in SEEDS.items() for seed in seeds])
def test_the_matrix_is_that_of_editing_the_source(project, make, seed):
    generated = make(random.Random(seed))
    for name, text in {**generated.files, "compiler.py": generated.compiler()}.items():
        project.write(name, text)
    failures = failures_by_hand(project, generated)
    if generated.is_warm:
        project.pytest()
    done = project.call(sys.executable, "-m", "passcov", "run", "--json", "../result.json")
    assert done.code in (0, 3), done.err
    result = json.loads(project.read("../result.json"))
    assert (set(result["red"]), result["flaky"]) == (failures[None], [])
    found = {entry["name"]: entry for pass_ in result["passes"].values() for entry in (pass_, *pass_["mutants"])}
    for mutant in generated.mutants:
        entry, catchers = found[mutant], failures[mutant] - failures[None]
        told = f"{mutant} is {entry['verdict']} ({entry['reason']}) in {generated.passes}"
        if entry["verdict"] == "unknown":
            assert generated.loses_probes or result["passes"][mutant.partition("@")[0]]["noop_is_guess"], told
            continue
        assert (entry["verdict"] == "caught") == bool(catchers), told
        if make is generate_with_hazards:  # a leaked setting can mask one catcher among several
            assert not catchers or catchers.intersection(entry["caught_by"]), told
            continue
        assert set(entry["caught_by"]) <= catchers, told
        # A test that only reads what an earlier one has left may be absent.
        assert catchers.intersection(entry["called_in"]) <= set(entry["caught_by"]), told
