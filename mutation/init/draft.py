"""A configuration while `init` works on it, and its text as a commented `passcov.toml`."""

import json
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..config_file.load import load_config
from ..discovery.objects import RefusedImportError
from ..model.config import Config
from ..support.text import printable, some_of
from .entry import ProposedEntry
from .googletest import GoogleTestSuite
from .index import Index, Symbol
from .sightings import Sureness

_WIDTH = 100
_MOST_NAMES = 12
_COMMENTS = {
    "method": "does the work",
    "ir": "where the IR is",
    "fires": "a rule fires when it gives a replacement",
    "exclude": "not passes, or listed elsewhere",
}


@dataclass(frozen=True)
class Table:
    """One `[[passes]]` entry as it is written, under a comment that gives the reason for it."""

    reason: str
    keys: Mapping[str, Any]


@dataclass(frozen=True)
class Draft:
    """All that `init` has settled so far about the configuration of the project in `root`."""

    root: Path
    index: Index
    entries: tuple[ProposedEntry, ...] = ()
    preset: str | None = None
    # The entries that the preset makes unaided. They are written out only if others stand beside them, or they change.
    preset_entries: tuple[Mapping[str, Any], ...] = ()
    pipelines: tuple[Symbol, ...] = ()
    steps_left_out: tuple[tuple[Symbol, str], ...] = ()  # what the pipelines also do to the IR, and why that is no pass
    tests: tuple[str, ...] = ()
    tests_left_out: tuple[str, ...] = ()  # a line for each reason
    is_checked: bool = True  # its passes have been found in a test process
    # For the `find` of each entry, how sure `init` is of each of its passes.
    sureness: Mapping[tuple[str, ...], Mapping[str, Sureness]] = field(default_factory=dict)
    python_path: str | None = None  # for a project that does not import as it is
    why_only_off: str | None = None  # the reason, if `unwired` mutants would tell nothing
    is_native: bool = False  # the compiler is not in Python, and its preset says all but where the tests are
    googletest: GoogleTestSuite | None = None  # for such a compiler without a preset, which must write the trace
    # The modules and `module:name` patterns that could not be found and are left out, each with the cause.
    dropped: Mapping[str, str] = field(default_factory=dict)

    @property
    def refused(self) -> dict[str, str]:
        """The modules that were dropped because their import tried to act outside the process, each with the cause."""
        opening = RefusedImportError.OPENING
        return {module_of(name): cause for name, cause in self.dropped.items() if cause.startswith(opening)}

    @property
    def preset_modules(self) -> set[str]:
        """The modules in which the preset looks for passes."""
        return {module_of(pattern) for entry in self.preset_entries for pattern in entry["find"]}

    @property
    def pipeline_references(self) -> list[str]:
        """The value of the key `pipelines`, which lacks those that were dropped."""
        return [pipeline.reference for pipeline in self.pipelines if not self._is_dropped(pipeline.reference)]

    def _is_dropped(self, pattern: str) -> bool:
        """Whether this `module:name`, or its whole module, failed when the draft was tried, and so must be left out."""
        return pattern in self.dropped or module_of(pattern) in self.dropped

    def tables(self) -> list[Table]:
        """The `[[passes]]` entries to write: the preset's and the proposed ones, without the patterns that failed."""
        whole = [Table(f"Written on {self.preset}", entry) for entry in self.preset_entries]
        whole += [Table(entry.reason, entry.table(self.index, self.dropped.keys())) for entry in self.entries]
        tables = []
        for table in whole:
            if find := [pattern for pattern in table.keys["find"] if not self._is_dropped(pattern)]:
                tables.append(Table(table.reason, {**table.keys, "find": find}))
        return tables

    def config(self) -> Config:
        """The configuration that passcov would read from the draft's text."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "passcov.toml")
            file.write_text(self.text(), encoding="utf-8", errors="backslashreplace")
            return replace(load_config(self.root, file), file=None)

    def text(self) -> str:
        """The content of the `passcov.toml`."""
        return "\n".join(self._lines()) + "\n"

    def _lines(self) -> Iterator[str]:
        """The lines of the `passcov.toml`, with comments. Tests or pipelines that were not found are commented out."""
        yield "# Written by `passcov init`. After a change, `passcov list` shows what it finds."
        if not self.is_checked:
            yield "# The budget ran out before these entries could be tried."
        if self.googletest:
            yield from _googletest_lines(self.googletest, self.tests)
            return
        whose = "The test runner's" if self.is_native else "pytest's"
        yield f"\n# {whose} arguments. A verdict is about these tests alone; the fewer, the sooner the answer."
        yield from _left_out_lines(self.tests_left_out)
        yield _setting("tests", list(self.tests)) if self.tests else '# tests = ["tests"]'
        if self.is_native:
            yield "\n# Finds the compiler, lists its passes and switches them."
            yield _setting("preset", self.preset)
            return
        yield "\n# The functions that run the passes, for the mutants that take a pass out of them."
        yield from _left_out_lines(self.steps_left_out_lines())
        pipelines = self.pipeline_references
        yield _setting("pipelines", pipelines) if pipelines else '# pipelines = ["package.module:optimize"]'
        if pipelines and self.why_only_off:
            yield f"{_setting('mutants', ['off'])}  # {self.why_only_off}"
        if self.python_path:
            yield "\n# The project does not import without this. Remove it once the project is installed."
            yield f"env = {{ PYTHONPATH = {_toml_value(self.python_path)} }}"
        if self.preset:
            yield "\n# Finds the passes written on this framework, and knows their no-op and fingerprint."
            if self._preset_suffices():
                yield from _sureness_lines(
                    {name: each for entry in self.sureness.values() for name, each in entry.items()}
                )
            yield _setting("preset", self.preset)
        if not self._preset_suffices():
            for table in self.tables():
                yield from _table_lines(table, self.sureness.get(tuple(table.keys["find"]), {}))

    def steps_left_out_lines(self, most: int | None = None) -> list[str]:
        """The steps of the pipelines that are taken for no pass, on a line for each reason, with `most` names."""
        names = defaultdict(list)
        for step, reason in self.steps_left_out:
            names[reason].append(step.name)
        return [f"{some_of(steps, most or len(steps))} ({reason})" for reason, steps in names.items()]

    def _preset_suffices(self) -> bool:
        """Whether the preset by itself finds the same passes, so that no entry needs to be written."""
        # Without entries, the preset would try the refused modules again in every run.
        if not self.preset or self.entries or self.refused:
            return False
        return [table.keys for table in self.tables()] == list(self.preset_entries)


def module_of(pattern: str) -> str:
    """The part of `module:name` before the colon."""
    return pattern.partition(":")[0]


def _googletest_lines(suite: GoogleTestSuite, tests: tuple[str, ...]) -> Iterator[str]:
    """The keys for a GoogleTest suite, under what the user must still do for them to work."""
    if suite.to_do:
        yield "#\n# Still to do:"
        yield from (f"# - {printable(step)}" for step in suite.to_do)
    yield "\n# How to run all the tests, and how to choose some of them."
    yield from (_setting(key, value) for key, value in suite.settings.items())
    if tests:
        yield _setting("tests", list(tests))
    reason = "The passes are those that the tests call. List them all in `names` to see one that no test calls"
    yield from _table_lines(Table(reason, {"trace": True}), {})


def _comment(text: str) -> list[str]:
    """The lines of a comment. Whatever the text holds, it cannot end the comment."""
    lines = textwrap.wrap(
        printable(text), _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return [f"# {line}" for line in lines]


def _left_out_lines(remarks: Iterable[str]) -> Iterator[str]:
    for remark in remarks:
        yield from _comment(f"Left out: {remark}.")


def _sureness_lines(passes: Mapping[str, Sureness]) -> Iterator[str]:
    """Comments that say which of an entry's passes were seen to fire, which were only called, and which neither."""
    for sureness in Sureness:
        names = [name for name, own in passes.items() if own is sureness]
        if names:
            which = "all" if len(names) == len(passes) > 1 else some_of(names, _MOST_NAMES)
            yield from _comment(f"{sureness.value.capitalize()}: {which}.")


def _table_lines(table: Table, passes: Mapping[str, Sureness]) -> Iterator[str]:
    """The lines of one `[[passes]]` entry in TOML, under comments that say why it was proposed, and how surely."""
    yield f"\n# {table.reason}."
    yield from _sureness_lines(passes)
    yield "[[passes]]"
    for key, value in table.keys.items():
        is_single_pattern = key == "find" and len(value) == 1
        yield _setting(key, value[0] if is_single_pattern else value)


def _setting(key: str, value: Any) -> str:
    """`key = value` in TOML, with a comment where the key needs one. A long list gets a line for each item."""
    text = f"{key} = {_toml_value(value)}"
    if len(text) > _WIDTH and isinstance(value, list):
        items = "".join(f"  {_toml_value(item)},\n" for item in value)
        text = f"{key} = [\n{items}]"
    return f"{text}  # {_COMMENTS[key]}" if key in _COMMENTS else text


def _toml_value(value: Any) -> str:
    """A string, a flag or a list of them in TOML, which spells these as JSON does but forbids a bare DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
