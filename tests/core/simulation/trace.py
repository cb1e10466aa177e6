"""A compiler that passcov knows only through the trace, under lit. It may write or heed the trace badly."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cached_property

from passcov.model.catalog import Catalog, Pass
from passcov.model.config import Config, PassSpec
from passcov.model.enums import Kind
from passcov.model.outcome import SideEffect
from passcov.model.suite import Collected, Suite
from passcov.protocol.trace import HELLO, events_in, off_list
from passcov.runners import RUNNERS

from .table import ROOT, START_SECONDS, Compilation, Table, mutants_for

_KINDS = Kind.OFF, Kind.UNWIRED
_STARTS_A_PROGRAM = SideEffect.SPAWNS | SideEffect.RUNS_PROGRAM


class Flaw(StrEnum):
    """What the compiler does, when it is told to skip a pass, in place of skipping it and saying so."""

    REQUIRED = auto()  # it runs the pass, and the configuration's `required` says that it will
    IGNORES_SWITCH = auto()  # it runs the pass
    SKIPS_SILENTLY = auto()  # it skips the pass, and writes no `skipped`
    REFUSES_SWITCH = auto()  # it ends with an error when it comes to the pass


@dataclass(frozen=True)
class TracedTable(Table):
    """A suite under lit, in which each test that calls a pass starts the compiler `cc`.

    Its truth is that of taking the pass out of the compiler's source, which no flaw of the switch changes.
    """

    flaws: dict = field(default_factory=dict)  # by pass

    @cached_property
    def catalog(self):
        """The passes, which are only names."""
        spec = PassSpec(names=self.passes, trace=True, unwired=True)
        passes = tuple(
            Pass(name, (), str(ROOT / "passcov.toml"), 1, spec, is_required=self.flaws.get(name) is Flaw.REQUIRED)
            for name in self.passes
        )
        return Catalog(passes, mutants_for(passes, _KINDS))

    def suite(self, jobs, **config):
        """The named passes, and the tests as lit would find them."""
        specs = (self.catalog.passes[0].spec,)
        configuration = Config(ROOT, specs, mutants=_KINDS, runner="lit", **config)
        collection = Collected(tuple(self.rows), seconds=START_SECONDS)
        return Suite(configuration, RUNNERS["lit"], jobs, self.catalog, collection)

    def compile(self, row, settings):
        """Starts the compiler, and has passcov's own reader turn its trace into events."""
        side_effects = _STARTS_A_PROGRAM if settings.watch else SideEffect.NOTHING
        programs = frozenset(["cc"] if settings.watch else [])
        if not row.has_trace:  # it gets no PASSCOV_OFF either
            return Compilation(side_effects=side_effects, programs=programs)
        lines = [HELLO]
        lost = self._run_passes(row, off_list(settings.on, self.catalog).split(","), lines)
        events = {}
        for line in lines:
            for mutant, event in events_in(line, self.catalog, settings.on.__contains__, settings.watch):
                events[mutant] = events.get(mutant, 0) | event.value
        error = "exception" if lost is None else None
        return Compilation(lost or frozenset(), events, side_effects | SideEffect.REPORTS, programs, error)

    def _run_passes(self, row, off, trace):
        """Gives the passes that the compiler skips, or None if it ends with an error. It appends to the `trace`."""
        skipped = set()
        for name in filter(row.calls.__contains__, self.passes):
            call = f"{name}@unwired" if row.is_wired else name
            flaw = self.flaws.get(name)
            is_off = name in off or call in off
            if not is_off or flaw in (Flaw.REQUIRED, Flaw.IGNORES_SWITCH):
                trace.append(f"called {call}")
                if name in row.fires:
                    trace.append(f"fired {call}")
                continue
            if flaw is Flaw.REFUSES_SWITCH:
                return None
            skipped.add(name)
            if flaw is not Flaw.SKIPS_SILENTLY:
                trace.append(f"skipped {name}")
        return frozenset(skipped)
