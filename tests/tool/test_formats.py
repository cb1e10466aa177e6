"""Results and a baseline's file read back as they were written, and a wrong one is refused with its cause."""

import gzip
import json
import math
import pickle
from dataclasses import replace
from typing import get_args

import pytest
from test_report_samples import entry, every_verdict, hostile, mutant, result, save

from passcov.formats.file_kinds import BASELINE
from passcov.model.baseline import Baseline, BaselinePart, CachedCall
from passcov.model.enums import How
from passcov.model.noop import INPUT, Field, Product, Replacement, in_a_list, yielding
from passcov.model.notes import Declined, Launched, Note, Read, Remark, Returned
from passcov.model.outcome import Event, Outcome, SideEffect, Status
from passcov.model.result import Example, Result
from passcov.model.shard import Shard
from passcov.model.trial import WatchLevel
from passcov.project.baseline_file import read_part, write_part
from passcov.support.errors import UsageError


@pytest.fixture
def load(tmp_path):
    return lambda document: Result.load(save(document, tmp_path / "result.json"))


@pytest.mark.parametrize("sample", [every_verdict, hostile])
def test_a_result_reads_back_as_it_was_written(load, sample):
    first = load(sample() | {"configuration": {"tests": ["a"], "memory": 2**34}})
    written = json.loads(first.to_json())
    assert load(written) == first
    assert all(found["proof"] == [] for found in written["passes"].values())  # also a key that the sample lacks


def test_what_a_later_release_adds_is_passed_over(load):
    loaded = load(result({"fold": entry("unknown", reason="new", reason_code="not-known-yet", more=1)}, more=2))
    assert loaded.passes["fold"].reason_code == "not-known-yet"


def test_an_earlier_releases_reason_gets_its_code_where_a_report_needs_it(load):
    late = mutant("fold@unwired", "unknown", reason="the budget ran out before its trials were done")
    fold = load(result({"fold": entry("unknown", reason="it is compiled code", mutants=[late])})).passes["fold"]
    assert (fold.reason_code, fold.mutants[0].reason_code) == (None, "out-of-time")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "must have `format`"),
        ({"format": True, "passes": {}}, "must have `format`"),
        ({"format": 2}, "upgrade passcov"),
        ({"format": 1}, "`passes`"),
        (result([]), "passes"),
        (result({"fold": 1}), "passes"),
        (result({"fold": entry("fine")}), "'fine'"),
        (result({"fold": entry(mutants=[1])}), "mutants"),
        (result({"fold": entry() | {"caught_by": "test"}}), "caught_by"),
        (result({"fold": entry() | {"caught_by": ["test"]}}), "`how` of 'fold'"),
        (result({"fold": {"where": "", "verdict": "caught"}}), "lacks `caught_by`"),
        (result({"fold": entry(code=[{"file": "", "first_line": 10**12, "text": ""}])}), "line's number"),
    ],
)
def test_a_wrong_result_is_refused_with_its_cause(load, document, cause):
    with pytest.raises(UsageError) as error:
        load(document)
    assert cause in str(error.value)


@pytest.fixture
def part():
    test = "test_\udce9.py::test_a"  # from a file whose name is not UTF-8
    wrapper = "parts", "m:Result", ("ir", "cost"), (Field(ir=INPUT), Field(("constant", math.inf)))
    sketch = "parts", "tuple", (0, 1), (Field(same=frozenset({INPUT}), as_wrapper=wrapper), Field(("constant", None)))
    product = Product("Block", empty_results=(("parts", "m:Block", ("lines",), (("empty", "list"),)),))
    outcome = Outcome(test, Status.FAILED, 0.5, How.CRASH, events={"fold": 3}, side_effects=SideEffect(5))
    replacement = Replacement(yielding(in_a_list(INPUT)), rival=("empty", "list"))
    returned = Returned("fold", "run", sketch, True, product, replacement=replacement, declines_with=INPUT)
    notes = returned, Declined("fold", "run"), Read(None), Remark("fold", Event.BLIND, "why")
    baseline = Baseline(
        outcomes={test: outcome},
        notes=(*notes, Launched(0, frozenset({"opt"}))),
        examples={"fold": Example(test, "a", "b")},
        lines=frozenset({("compiler.py", 3)}),
        watch_level=WatchLevel.CALLS,
        programs={test: frozenset({"opt"})},
        cached_calls={"fold": CachedCall(test, "cache/x")},
    )
    return BaselinePart(Shard(1, 2), "commit", "digest", {"Python": "digest"}, baseline)


def test_a_baseline_is_json_and_reads_back_as_it_was_written(part, tmp_path):
    write_part(tmp_path / "part", part)
    assert json.loads(gzip.decompress((tmp_path / "part").read_bytes()))["shard"] == [1, 2]
    assert BASELINE.matches(tmp_path / "part")
    read = read_part(tmp_path / "part")
    assert replace(read, baseline=replace(read.baseline, files=tuple(read.baseline.files))) == part


def test_the_classes_of_notes_have_names_that_differ():
    assert len({note.__name__ for note in get_args(Note)}) == len(get_args(Note))


def test_a_damaged_baseline_and_one_of_another_release_are_refused(part, tmp_path):
    file = tmp_path / "part"
    write_part(file, part)
    whole = file.read_bytes()
    header = whole[: whole.index(b"\0", 10) + 1]
    wrong_contents = pickle.dumps(print), b"[]", b"{}", b'{"baseline": {"notes": [["Other", {}]]}}'
    for data in (
        whole[:-20],
        whole.replace(b"passcov baseline ", b"passcov baseline 9"),
        b"passcov baseline 0.1.0\n" + gzip.compress(pickle.dumps(part)),
        *(header + gzip.compress(content)[10:] for content in wrong_contents),
    ):
        file.write_bytes(data)
        with pytest.raises(UsageError, match="damaged, or from another release"):
            read_part(file)
