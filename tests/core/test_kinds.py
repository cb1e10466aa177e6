"""The kinds of mutant, each through its interface and without any process."""

import ast
from types import SimpleNamespace

import pytest

from passcov.discovery.mutants import MutantList
from passcov.discovery.source import Source
from passcov.discovery.syntax import position_of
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


# Branches and steps

LOWER = """\
def lower(node, seen):
    if TYPE_CHECKING:
        import typing
    if False:
        seen.append("never")
    if node is None:
        return "guard"
    if node == 1:
        seen.append("one")
    elif (half := seen.count(node)) == 0 and node == 2:
        seen.append(half)
    else:
        seen.append(f"else {half}")
    note(seen)
    size = note(seen)
    if size < 4:
        lower(None, seen)
    match node:
        case 1 | 2 if seen[0]:
            return "small"
        case [first, _]:
            return first
        case other:
            return other
"""


def mutants_in_lower(tmp_path, kind):
    """The mutants of this kind in `LOWER`, whose other own function is `note`."""
    file = tmp_path / "lower.py"
    file.write_text(LOWER)
    source = Source(str(file))
    found = FoundPass(Pass("lower", (), source.file, 1, PassSpec()), own_functions=frozenset(["lower", "note"]))
    mutants = MutantList([kind])
    mutants.add(found, [(source, source.named("lower"))])
    return mutants.mutants[1:]


def probed_lower(tmp_path, line, kind):
    """`lower` with the probe of the mutant at this line, and the recorder by which to watch it and switch it on."""
    mutants = mutants_in_lower(tmp_path, kind)
    (mutant,) = [mutant for mutant in mutants if mutant.line == line]
    implementation = implementation_of(kind)
    recorder = SimpleNamespace(is_on=False, events=[])
    recorder.reach = lambda _, fires=False: recorder.events.append(fires) or recorder.is_on

    def probe(method, *arguments):
        values = [argument if isinstance(argument, ast.expr) else ast.Constant(argument) for argument in arguments]
        return ast.Call(ast.parse(f"probes.{method}", mode="eval").body, values, [])

    tree = ast.parse(LOWER)
    for node in list(ast.walk(tree)):
        if isinstance(node, implementation.node_types) and position_of(node) == mutant.code_place.position:
            implementation.add_probe(node, {0: mutant}, probe)
    return function_from(ast.unparse(tree), probes=implementation.make_probes(recorder)), recorder


def function_from(text, **names):
    names |= {"TYPE_CHECKING": False, "note": lambda seen: seen.append("note") or len(seen)}
    exec(text, names)
    return names["lower"]


def behaviour_of(function):
    """What `lower` returns, and what it does, for an input that takes each of its paths."""
    calls = [(node, []) for node in (None, 1, 2, 3, [4, 5])]
    return [(function(node, seen), seen) for node, seen in calls]


def test_a_branch_is_a_case_or_an_if_that_is_no_guard_and_can_hold(tmp_path):
    mutants = mutants_in_lower(tmp_path, Kind.BRANCH)
    assert sorted((mutant.line, mutant.diff[1], mutant.may_have_effects) for mutant in mutants) == [
        (8, "+ if False:", False),
        (10, "+ if False:", True),
        (16, "+ if False:", False),
        (19, "+ case 1 | 2 if False:", True),
        (21, "+ case [first, _] if False:", False),
        (23, "+ case other if False:", False),
    ]


def test_a_step_is_a_statement_that_only_calls_another_function_of_the_pass(tmp_path):
    mutants = mutants_in_lower(tmp_path, Kind.STEP)
    assert [(mutant.line, mutant.diff) for mutant in mutants] == [(14, ("- note(seen)", "+ pass"))]


@pytest.mark.parametrize(
    ("line", "kind", "old", "new"),
    [
        (8, Kind.BRANCH, "if node == 1:", "if False:"),
        (10, Kind.BRANCH, "and node == 2:", "and False:"),
        (19, Kind.BRANCH, "if seen[0]:", "if False:"),
        (21, Kind.BRANCH, "case [first, _]:", "case [first, _] if False:"),
        (23, Kind.BRANCH, "case other:", "case other if False:"),
        (14, Kind.STEP, "    note(seen)", "    pass"),
    ],
)
def test_a_probe_changes_nothing_while_it_is_off_and_else_does_as_the_edit(tmp_path, line, kind, old, new):
    lower, recorder = probed_lower(tmp_path, line, kind)
    usual = behaviour_of(function_from(LOWER))
    assert behaviour_of(lower) == usual
    recorder.is_on = True
    assert behaviour_of(lower) == behaviour_of(function_from(LOWER.replace(old, new))) != usual


@pytest.mark.parametrize(("node", "is_reached", "fires"), [(1, False, False), (3, True, False), ([4, 5], True, True)])
def test_a_case_is_reached_when_it_is_tried_and_fires_when_it_matches(tmp_path, node, is_reached, fires):
    lower, recorder = probed_lower(tmp_path, 21, Kind.BRANCH)
    lower(node, [])
    assert (bool(recorder.events), any(recorder.events)) == (is_reached, fires)
