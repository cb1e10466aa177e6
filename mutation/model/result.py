"""The answer of a run. These classes also define its JSON, and their docstrings are the descriptions in its schema."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..support.errors import Exit, UsageError
from ..support.files import read_text, replace_file
from .enums import How, Kind, Verdict
from .reason import Lowering
from .shard import Shard, read_shard

MAX_EXAMPLE = 60_000  # characters of IR text, before and after together
_TOO_LARGE = 10**9  # for a line's number, or a test's seconds


@dataclass(frozen=True)
class Difference:
    """One call of a pass that leaves another IR with a mutant. The texts are null if the IR has none, or is large."""

    test: str
    before: str | None = None
    """The IR that the pass is given."""
    after: str | None = None
    """What it leaves as things are."""
    after_with_mutant: str | None = None


@dataclass(frozen=True, kw_only=True)
class MutantResult:
    """What the tests make of one mutant."""

    name: str
    id: str = ""
    """What locks and comparisons go by: its name, unless that is a position or is shared."""
    kind: Kind
    where: str
    """FILE:LINE."""
    verdict: Verdict
    reason: str | None = None
    """Why the verdict is `unknown`, or that the pass is a lowering."""
    reason_code: str | None = None
    """The same for programs: `required-step` for a lowering that is caught. Later releases may add codes."""
    called_in: tuple[str, ...] | None = ()
    """The tests that reach it. Null where calls cannot be seen."""
    fired_in: tuple[str, ...] | None = ()
    """The tests in which it has an effect; for a gap inside a pass, on the IR. Null where that cannot be seen."""
    pooled_in: tuple[str, ...] = ()
    """The tests that are in those lists only since they ran in one command with others, whose calls these may be."""
    caught_by: tuple[str, ...] = ()
    """The tests that pass as things are, and fail with the mutant."""
    how: Mapping[str, How] = field(default_factory=dict)
    """How each test of `caught_by` fails."""
    proof: tuple[str, ...] = ()
    """The tests that ran off, on, off, on. The last is the catcher, which needs the others before it."""
    diff: tuple[str, ...] = ()
    """The line that the mutant changes inside the pass, before and after."""
    difference: Difference | None = None
    """For a `missed` mutant inside a pass: the IR that changes unnoticed."""
    why_not_compared: str | None = None
    """For a gap inside a pass: why it is not known whether the IR changes."""
    idle_test: str | None = None
    """A test that shows the pass's no-op, where those of the proof do not."""
    idle_catchers: tuple[str, ...] = ()
    """The catchers in which the pass changes no IR. They notice only a counter, a log or its name."""
    explanation: str | None = None
    """From `run --explain`, for a gap that is a pass or inside one: what `explain` says."""
    patch: str | None = None
    """From `run --explain`, for a gap: a proved diff of the tests that catches it."""
    why_no_patch: str | None = None
    """From `run --explain`, for a gap that got no patch: the cause."""
    cut_short: bool = False
    """More tests may catch it than those listed: it is a lowering, for which one is enough unless it is named."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.id or self.name)

    @property
    def is_weakly_caught(self) -> bool:
        """Whether all its catchers are idle, so that it could stop rewriting unnoticed."""
        return bool(self.caught_by) and set(self.caught_by) <= set(self.idle_catchers)

    @property
    def is_required_step(self) -> bool:
        """Whether it leaves out a lowering, and a test then fails. That says nothing of how well its work is tested."""
        return self.reason_code == Lowering.REQUIRED_STEP

    @property
    def is_lowering(self) -> bool:
        """Whether it leaves out a step that builds another kind of IR, by having that hand its input on."""
        return self.reason_code in set(Lowering)

    def without_pooled(self, tests: Iterable[str]) -> list[str]:
        """Those of the tests that are known to reach it themselves, and so can be named as an example."""
        pooled = set(self.pooled_in)
        return [test for test in tests if test not in pooled]

    def is_among(self, names: Collection[str]) -> bool:
        """Whether one of the names means this mutant. The command line and locks take its id as well as its name."""
        return self.id in names or self.name in names


@dataclass(frozen=True)
class Lines:
    """The statements of a pass's own code in one file, by line."""

    file: str
    run: tuple[int, ...]
    missing: tuple[int, ...]


@dataclass(frozen=True)
class Excerpt:
    """A stretch of source code, as it was when the tests ran."""

    file: str
    first_line: int
    text: str


@dataclass(frozen=True)
class Example:
    """The IR before and after one small firing."""

    test: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class PassResult(MutantResult):
    """A pass: the result of its `off` mutant, and those of its others."""

    mutants: tuple[MutantResult, ...] = ()
    """All but `off`."""
    lines: tuple[Lines, ...] = ()
    code: tuple[Excerpt, ...] = ()
    """Its own source."""
    example: Example | None = None
    direct: tuple[str, ...] = ()
    """The catchers that only call the pass themselves, and not through a pipeline."""
    noop: Mapping[str, str] = field(default_factory=dict)
    """For each of its functions that a test called: the statements that stand for it when it is off."""
    noop_is_guess: bool = False
    """No idle call, and nothing in its source, bears `noop` out."""
    table: str | None = None
    """The list or dict that holds it."""
    text: str | None = None
    """Its source as one line, where its name says little or leaves out its pattern."""
    pipeline_code: tuple[Excerpt, ...] = ()
    """The source around each place where it can be taken out of a pipeline, and no test notices."""
    shadowed_by: tuple[str, ...] = ()
    """From `run --explain`, for a gap: the passes that take its work."""
    is_rule: bool = False
    """It is a rewrite rule, and reports call it so."""
    made_with: str | None = None
    """The values that tell it from the others that one loop makes, such as `op=Ops.ADD`."""

    @property
    def line_percent(self) -> int | None:
        """How much of its own code the tests ran. Rounded down, so 100 means all."""
        run = sum(len(part.run) for part in self.lines)
        total = run + sum(len(part.missing) for part in self.lines)
        return 100 * run // total if total else None


@dataclass(frozen=True)
class BrokenMarker:
    """A test that is marked `catches(mutant)`, and does not."""

    test: str
    mutant: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Undo:
    """What the tests of a change make of the compiler as it was at the merge base."""

    verdict: Verdict
    reason: str | None = None
    """Why the verdict is `unknown`."""
    reason_code: str | None = None
    files: tuple[str, ...] = ()
    """The compiler's changed files. With none, there was nothing to undo."""
    caught_by: tuple[str, ...] = ()
    """The tests that pass with the change and fail without. A file stands for an error in collecting it."""
    how: Mapping[str, How] = field(default_factory=dict)
    missing_name_in: tuple[str, ...] = ()
    """The catchers that fail only since a name that the change adds is missing."""
    not_run: tuple[str, ...] = ()
    """The tests that skip without the change, or do not exist."""
    differs_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each pass, the tests in which it leaves another IR."""
    difference: Difference | None = None
    """For `missed`: one such IR. Its `after_with_mutant` is what the old version leaves."""
    why_not_compared: str | None = None
    """Why more IRs may differ than those listed."""
    stopped_firing_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each pass, the tests in which it fired before the change, and does not now."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """The matrix of passes against tests."""

    passes: Mapping[str, PassResult]
    """By name, in pipeline order."""
    complete: bool = True
    """No pass was left out, and no list cut short but a lowering's, which has its own `cut_short`."""
    cut_short: bool = False
    """More tests may catch a mutant than those listed."""
    red: tuple[str, ...] = ()
    """The tests that fail with every pass on."""
    flaky: tuple[str, ...] = ()
    """The tests that were seen to vary."""
    tests: Mapping[str, float] = field(default_factory=dict)
    """Every test that ran, and its seconds."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """The tests and files that a skip or an xfail keeps from failing, each with that mark and its reason."""
    broken_markers: tuple[BrokenMarker, ...] = ()
    cover_for_each_other: tuple[tuple[str, ...], ...] = ()
    """Groups of uncaught mutants that fail a test only together: each does the others' work."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Passes and mutants that did not run, and why."""
    required: tuple[str, ...] = ()
    """Those passes of `left_out` that the compiler always runs. A result is complete without them."""
    warnings: tuple[str, ...] = ()
    replay: str | None = None
    """A shell command that replays a catch, with {mutant} and {tests} to fill in."""
    source: str | None = None
    """The commit, or outside git a digest of the sources."""
    inputs: Mapping[str, str] = field(default_factory=dict)
    """A digest of each file that the tests read, and that git neither tracks nor ignores."""
    configuration: Mapping[str, Any] | None = None
    """The keys of the configuration that are not at their default, with "..." for what may be private."""
    suite: str | None = None
    """A digest of the configuration, the same for all shards of a run."""
    shard: tuple[int, int] | None = None
    """K and N."""
    order: tuple[str, ...] = ()
    """All the passes found, also those that did not run."""
    patch: str | None = None
    """From `run --explain`: the mutants' patches as one unified diff."""
    undo: Undo | None = None
    """From `review`: whether the change's tests need the change."""

    def all_mutants(self) -> Iterator[MutantResult]:
        """Each pass's `off` mutant, followed by its others."""
        for pass_ in self.passes.values():
            yield pass_
            yield from pass_.mutants

    def mark_of(self, test: str) -> str:
        """The skip or xfail that keeps a test from failing, also if its file or its folder is skipped. Else empty."""
        if test in self.marks or test in self.tests:
            return self.marks.get(test, "")
        path = test.partition("::")[0]
        while path and path not in self.marks:
            path = path.rpartition("/")[0]
        return self.marks.get(path, "")

    def exit_code(self, known_gaps: Collection[str] = ()) -> Exit:
        """How `passcov run` ends: it has its answer, unless a verdict is `unknown` and not a known gap."""
        unknown = [mutant for mutant in self.all_mutants() if mutant.verdict is Verdict.UNKNOWN]
        return Exit.DONE if all(mutant.is_among(known_gaps) for mutant in unknown) else Exit.NO_ANSWER

    def to_json(self) -> str:
        """The text that `--json` writes. It has every key, also those at their default."""
        from ..formats.migrations import RESULT_FORMAT

        document = {"format": RESULT_FORMAT, **_all_fields(self)}
        return json.dumps(document, indent=1, default=_all_fields) + "\n"

    def save(self, file: Path) -> None:
        """Writes its JSON to the file, which is replaced whole or not at all."""
        replace_file(file, self.to_json())

    @staticmethod
    def load(file: Path) -> "Result":
        """The result that this or an earlier release wrote. Raises `UsageError`, with the cause, for any other file."""
        from ..formats.conversion import from_document
        from ..formats.migrations import NewerFormatError, migrated_result

        try:
            document = migrated_result(json.loads(read_text(file)))
            result = from_document(document, Result)
            _check_catchers(result, document)
            _check_numbers(result, document)
        except NewerFormatError as error:
            raise UsageError(f"{file} {error}") from None
        except json.JSONDecodeError as error:
            raise UsageError(f"{file} is not a passcov result: it is not valid JSON: {error}") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not a passcov result: {error}") from None
        return result


def _all_fields(record: Any) -> dict[str, Any]:
    """A dataclass's fields by name, so that a result's JSON has every key.

    msgspec's own conversion would leave out those that a loaded result has only by default.
    """
    return {part.name: getattr(record, part.name) for part in fields(record)}


def _check_catchers(result: Result, document: Mapping[str, Any]) -> None:
    """Raises a `ValueError` unless each mutant lists its catchers, each with its `how`, as the reports expect."""
    for name, entry in document["passes"].items():
        if not all("caught_by" in mutant for mutant in (entry, *entry.get("mutants", ()))):
            raise ValueError(f"a mutant of {name!r} lacks `caught_by`")
    for mutant in result.all_mutants():
        if missing := set(mutant.caught_by) - mutant.how.keys():
            raise ValueError(f"`how` of {mutant.name!r} lacks its catcher {min(missing)!r}")


def _check_numbers(result: Result, document: Mapping[str, Any]) -> None:
    """Raises a `ValueError` for a number that no run gives, and that `merge` or a report would choke on."""
    if not all(abs(seconds) < _TOO_LARGE for seconds in document.get("tests", {}).values()):
        raise ValueError("`tests` has a number of seconds that no test takes")
    for pass_ in result.passes.values():
        lines = [excerpt.first_line for excerpt in pass_.code + pass_.pipeline_code]
        for part in pass_.lines:
            lines += part.run + part.missing
        if any(abs(line) >= _TOO_LARGE for line in lines):
            raise ValueError(f"{pass_.name!r} has a line's number that no file reaches")
    if result.shard:
        try:
            read_shard(str(Shard(*result.shard)))
        except ValueError as error:
            raise ValueError(f"`shard` {error}") from None
