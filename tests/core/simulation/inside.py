"""A compiler with one pass, `p`, whose branches are the mutants. Its executor also records what the pass leaves."""

from dataclasses import dataclass, field, replace

from passcov.model.catalog import Mutant, Span
from passcov.model.enums import Kind
from passcov.model.notes import Rewrite, Unrecorded
from passcov.model.outcome import Event

from .executor import TableExecutor
from .table import COMPILER_FILE, Compilation, Row, Table, suite_of

PASS = "p"


def branch(name):
    """The mutant without the branch of this name."""
    return f"{PASS}@branch:{PASS}:{name}"


@dataclass(frozen=True)
class InsideRow(Row):
    """A test that runs the pass once. Branches are named by a letter, so that a string is a set of them."""

    calls: frozenset = frozenset([PASS])
    takes: str = ""  # the branches whose condition holds; it evaluates that of every other
    needs_branches: str = ""  # those without which the pass leaves another IR, whether it takes them or not
    is_numbered: bool = False  # its IR has names from a counter, which every earlier test of the process moves on
    input_varies: int = 1  # among so many programs, at random
    output_varies: int = 1  # the pass makes so many things of one program, at random
    is_opaque: bool = False


@dataclass(frozen=True)
class InsideTable(Table):
    """A suite under pytest, of `InsideRow`s. `passes` are the letters of the branches, as are the keys of `catches`."""

    with_calls: str = field(default="", kw_only=True)  # the branches whose condition calls something

    def suite(self, jobs, **config):
        """The pass, with `off` and a mutant for each branch."""
        suite = suite_of([PASS], self.rows, jobs, **config)
        pass_ = replace(suite.catalog.passes[0], own_code=(Span(COMPILER_FILE, 1, 1),))
        mutants = [suite.catalog.mutant_named[PASS]]
        for name in self.passes:
            mutants.append(Mutant(branch(name), Kind.BRANCH, COMPILER_FILE, 1, None, name in self.with_calls))
        return replace(suite, catalog=replace(suite.catalog, passes=(pass_,), mutants=tuple(mutants)))

    def compile(self, row, settings):
        """Runs the pass on the test's program."""
        seen = {}
        if settings.watch:
            seen[PASS] = Event.REACHED | Event.FIRED | Event.IDLE | Event.WIRED
            seen |= {branch(name): Event.REACHED for name in self.passes}
            seen |= {branch(name): Event.REACHED | Event.FIRED for name in row.takes}
        for mutant in settings.on:
            seen[mutant] = seen.get(mutant, Event.NOTHING) | Event.SWITCHED
        return Compilation(lost_branches(row, settings.on), {name: events.value for name, events in seen.items()})


def lost_branches(row, mutants):
    """The branches whose work is missing from the test's IR under these mutants."""
    return frozenset(name for name in row.needs_branches if branch(name) in mutants or PASS in mutants)


class RecordingExecutor(TableExecutor):
    """An executor for an `InsideTable`, which sends a `Rewrite` for each test of a trial that records the pass."""

    def _turn_of(self, test, position, trial, process, settings):
        ending = super()._turn_of(test, position, trial, process, settings)
        row = self._table.rows[test]
        if PASS not in trial.recorded or not row.calls:
            return ending
        if row.is_opaque:
            return replace(ending, notes=(Unrecorded(PASS, position, "it is opaque"),))
        before = f"program {self._chance.randrange(row.input_varies)}"
        lost = lost_branches(row, trial.mutants_by_test.get(test, trial.mutants))
        after = f"{before} with {''.join(sorted(set(row.needs_branches) - lost))}"
        if row.is_numbered:
            after += f", name {position}"
        if row.output_varies > 1:
            after += f", order {self._chance.randrange(row.output_varies)}"
        texts = {"before_text": before, "after_text": after} if trial.keeps_text else {}
        return replace(ending, notes=(Rewrite(PASS, position, before, after, **texts),))
