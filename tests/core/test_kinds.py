"""The kinds of mutant, each through its interface and without any process."""

import ast

import pytest

from passcov.discovery.mutants import MutantList
from passcov.discovery.source import Source
from passcov.kinds import implementation_of
from passcov.kinds.interface import FoundPass
from passcov.model.catalog import Pass
from passcov.model.config import PassSpec
from passcov.model.enums import Kind, Verdict

FOLD = """\
def fold(size, limit):
    if size < 0 or (size == 7 or limit is None):
        return "declined"
    if size < 0:  # passcov: skip cannot happen
        return "declined"
    return 0 < size <= limit
"""


@pytest.fixture
def found(tmp_path):
    file = tmp_path / "fold.py"
    file.write_text(FOLD)
    source = Source(str(file))
    mutants = MutantList([Kind.GUARD, Kind.BOUNDARY])
    mutants.add(FoundPass(Pass("fold", (), source.file, 1, PassSpec())), [(source, source.named("fold"))])
    return mutants


@pytest.mark.parametrize("kind", Kind)
def test_every_kind_has_advice_for_every_gap(kind):
    advice = implementation_of(kind).advice
    assert set(advice) == {verdict for verdict in Verdict if verdict.is_gap}
    assert all(text.format(tests="2 tests", hint="").endswith(".") for text in advice.values())


def test_mutants_inside_a_pass_come_in_the_order_of_its_source(found):
    assert [mutant.diff[1] for mutant in found.mutants[1:]] == [
        "+ if size == 7 or limit is None:",
        "+ if size < 0 or limit is None:",
        "+ if size < 0 or size == 7:",
        "+ size < 0 + 1",
        "+ size < 0 - 1",
        "+ 0 < size + 1",
        "+ 0 < size - 1",
        "+ size <= limit + 1",
        "+ size <= limit - 1",
    ]


def test_the_same_code_twice_in_a_function_gives_different_names(found):
    assert [reason for _, reason in found.skipped] == ["cannot happen"] * 3
    names = [mutant.name for mutant in found.mutants] + [mutant.name for mutant, _ in found.skipped]
    assert len(set(names)) == len(names)


def test_a_guard_is_only_an_if_that_leaves():
    statement = ast.parse("if done:\n    log()").body[0]
    assert not list(implementation_of(Kind.GUARD).find_at(statement, None))
