"""The answer of a run, and its JSON form."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from ..support.errors import Exit, UsageError
from ..support.files import read_text, replace_file
from .enums import How, Kind, Verdict
from .shard import Shard, read_shard

FORMAT = 1
MAX_EXAMPLE = 60_000  # characters of IR text, before and after together
_TOO_LARGE = 10**9  # for a line's number, or a test's seconds


@dataclass(frozen=True, kw_only=True)
class MutantResult:
    """What the tests make of one mutant."""

    name: str
    id: str = ""  # its name, unless that is a position or is shared
    kind: Kind
    where: str  # FILE:LINE
    verdict: Verdict
    reason: str | None = None  # why the verdict is `unknown`
    reason_code: str | None = None  # the same for programs: the `code` of a `Reason`
    # None where calls, or firings, cannot be seen.
    called_in: tuple[str, ...] | None = ()
    fired_in: tuple[str, ...] | None = ()
    caught_by: tuple[str, ...] = ()
    how: Mapping[str, How] = field(default_factory=dict)
    # The tests that ran off, on, off, on. The last is the catcher, which needs the others before it.
    proof: tuple[str, ...] = ()
    diff: tuple[str, ...] = ()  # a guard's or a boundary's line, before and after
    idle_test: str | None = None  # where the proof's own tests do not show the pass's no-op: one that does
    # Catchers in which the pass changes no IR. They notice only a counter, a log or its name.
    idle_catchers: tuple[str, ...] = ()
    # From `run --explain`, for a gap: a proved diff of the tests that catches it, or why there is none.
    patch: str | None = None
    why_no_patch: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.id or self.name)

    @property
    def is_weakly_caught(self) -> bool:
        """Whether all its catchers are idle, so that it could stop rewriting unnoticed."""
        return bool(self.caught_by) and set(self.caught_by) <= set(self.idle_catchers)

    def is_among(self, names: Collection[str]) -> bool:
        """Old locks name it by its position."""
        return self.id in names or self.name in names


@dataclass(frozen=True)
class Lines:
    """The statements of a pass's own code in one file."""

    file: str
    run: tuple[int, ...]
    missing: tuple[int, ...]


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a pass's own code, as it was when the tests ran."""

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
    lines: tuple[Lines, ...] = ()
    code: tuple[Excerpt, ...] = ()
    example: Example | None = None
    # The catchers that only call the pass themselves, and not through a pipeline.
    direct: tuple[str, ...] = ()
    # For each of its functions that a test called: the statements that stand for it when it is off.
    noop: Mapping[str, str] = field(default_factory=dict)
    noop_is_guess: bool = False
    table: str | None = None  # the list or dict that holds it
    text: str | None = None  # its source as one line, where its name says little
    pipeline_code: tuple[Excerpt, ...] = ()  # around the places of its `unwired` and `slot` mutants that are not caught
    explanation: str | None = None  # from `run --explain`, for a gap
    shadowed_by: tuple[str, ...] = ()  # from there too

    @property
    def line_percent(self) -> int | None:
        """How much of its own code the tests ran. Rounded down, so 100 means all."""
        run = sum(len(part.run) for part in self.lines)
        total = run + sum(len(part.missing) for part in self.lines)
        return 100 * run // total if total else None


@dataclass(frozen=True)
class BrokenMarker:
    """A test marked `catches(mutant)` that does not."""

    test: str
    mutant: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """The matrix of passes, in pipeline order, against tests."""

    passes: Mapping[str, PassResult]
    complete: bool = True  # no pass was left out, and no list cut short
    cut_short: bool = False  # more tests may catch a mutant than those listed
    red: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    tests: Mapping[str, float] = field(default_factory=dict)  # every test that ran, and its seconds
    broken_markers: tuple[BrokenMarker, ...] = ()
    # Uncaught mutants that fail a test only together: each does the others' work.
    cover_for_each_other: tuple[tuple[str, ...], ...] = ()
    left_out: Mapping[str, str] = field(default_factory=dict)  # passes and mutants that did not run, and why
    warnings: tuple[str, ...] = ()
    replay: str | None = None  # a shell command that replays a catch, with {mutant} and {tests} to fill in
    source: str | None = None  # the commit, or outside git a digest of the sources
    inputs: Mapping[str, str] = field(default_factory=dict)  # a digest of each untracked file that the tests read
    suite: str | None = None  # a digest of the configuration, the same for all shards of a run
    shard: tuple[int, int] | None = None
    order: tuple[str, ...] = ()  # all the passes found, also those that did not run
    patch: str | None = None  # the mutants' patches as one

    def all_mutants(self) -> Iterator[MutantResult]:
        """Each pass's `off` mutant, followed by its others."""
        for pass_ in self.passes.values():
            yield pass_
            yield from pass_.mutants

    def exit_code(self, known_gaps: Collection[str] = ()) -> Exit:
        """A run has its answer unless a verdict is `unknown` and not a known gap."""
        is_unsure = any(m.verdict is Verdict.UNKNOWN and not m.is_among(known_gaps) for m in self.all_mutants())
        return Exit.NO_ANSWER if is_unsure else Exit.DONE

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **_plain(self)}, indent=1, default=_plain) + "\n"

    def save(self, file: Path) -> None:
        replace_file(file, self.to_json())

    @staticmethod
    def load(file: Path) -> Result:
        try:
            data = json.loads(read_text(file))
            if not isinstance(data["format"], int):
                raise ValueError("`format` must be a whole number")
            if data["format"] != FORMAT:
                raise UsageError(f"{file} has format {data['format']!r}, and this passcov reads {FORMAT}; upgrade it")
            return _result(data)
        except KeyError as error:
            raise UsageError(f"{file} is not a passcov result: it lacks {error}") from None
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise UsageError(f"{file} is not a passcov result: {error}") from None


def _plain(value: Any) -> dict[str, Any]:
    return {part.name: getattr(value, part.name) for part in fields(value)} if is_dataclass(value) else dict(value)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _build(record: Any, data: Mapping[str, Any], /, **converted: Any) -> Any:
    """Keys that a later release has added are passed over."""
    known = {part.name: _frozen(data[part.name]) for part in fields(record) if part.name in data}
    for key in known.keys() - converted.keys():
        if not _fits(known[key], _hints(record)[key]):
            raise ValueError(f"`{key}` cannot be {reprlib.repr(data[key])}")
    return record(**{**known, **converted})


@cache
def _hints(record: Any) -> dict[str, Any]:
    return get_type_hints(record)


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is UnionType:
        return any(_fits(value, part) for part in parts)
    if origin is tuple:
        is_sized = isinstance(value, tuple) and (parts[-1] is ... or len(value) == len(parts))
        return is_sized and all(_fits(item, parts[0]) for item in value)
    if origin is Mapping:
        return isinstance(value, dict) and all(_fits(item, parts[1]) for item in value.values())
    if hint in (int, float):
        return isinstance(value, int | hint) and abs(value) < _TOO_LARGE
    return isinstance(value, hint)


def _judgement(data: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "name": data["name"],
        "kind": Kind(data["kind"]),
        "verdict": Verdict(data["verdict"]),
        "how": {test: How(data["how"][test]) for test in data["caught_by"]},
    }


def _result(data: Mapping[str, Any]) -> Result:
    passes = {
        name: _build(
            PassResult,
            entry,
            **_judgement({**entry, "name": name, "kind": Kind.OFF}),
            mutants=tuple(_build(MutantResult, other, **_judgement(other)) for other in entry.get("mutants", ())),
            lines=tuple(_build(Lines, part) for part in entry.get("lines", ())),
            code=tuple(_build(Excerpt, part) for part in entry.get("code", ())),
            pipeline_code=tuple(_build(Excerpt, part) for part in entry.get("pipeline_code", ())),
            example=_build(Example, entry["example"]) if entry.get("example") else None,
        )
        for name, entry in data["passes"].items()
    }
    markers = tuple(_build(BrokenMarker, marker) for marker in data.get("broken_markers", ()))
    result: Result = _build(Result, data, passes=passes, broken_markers=markers)
    if result.shard:
        try:
            read_shard(str(Shard(*result.shard)))
        except ValueError as error:
            raise ValueError(f"`shard` {error}") from None
    return result
