"""A configuration while `init` works on it, and its text as a commented `passcov.toml`."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..config_file.load import load_config
from ..discovery.objects import RefusedImportError
from ..model.config import Config
from ..support.text import printable
from .entry import ProposedEntry
from .googletest import GoogleTestSuite
from .index import Index, Symbol

_WIDTH = 100
_COMMENTS = {
    "method": "does the work",
    "ir": "where the IR is",
    "fires": "a rule fires when it gives a replacement",
    "mutants": "for a rule, `unwired` would be the same as `off`",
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
    has_sure_pipelines: bool = False  # the preset has named them, so no sample of the tests overrules them
    tests: tuple[str, ...] = ()
    python_path: str | None = None  # for a project that does not import as it is
    is_mostly_rules: bool = False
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
        if self.googletest:
            yield from _googletest_lines(self.googletest, self.tests)
            return
        whose = "The test runner's" if self.is_native else "pytest's"
        yield f"\n# {whose} arguments. A verdict is about these tests alone; the fewer, the sooner the answer."
        yield _setting("tests", list(self.tests)) if self.tests else '# tests = ["tests"]'
        if self.is_native:
            yield "\n# Finds the compiler, lists its passes and switches them."
            yield _setting("preset", self.preset)
            return
        yield "\n# The functions that run the passes, for the mutants that take a pass out of them."
        pipelines = self.pipeline_references
        yield _setting("pipelines", pipelines) if pipelines else '# pipelines = ["package.module:optimize"]'
        if pipelines and self.is_mostly_rules:
            yield _setting("mutants", ["off"])
        if self.python_path:
            yield "\n# The project does not import without this. Remove it once the project is installed."
            yield f"env = {{ PYTHONPATH = {_toml_value(self.python_path)} }}"
        if self.preset:
            yield "\n# Finds the passes written on this framework, and knows their no-op and fingerprint."
            yield _setting("preset", self.preset)
        if not self._preset_suffices():
            for table in self.tables():
                yield from _table_lines(table)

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
    yield from _table_lines(Table(reason, {"trace": True}))


def _table_lines(table: Table) -> Iterator[str]:
    """The lines of one `[[passes]]` entry in TOML, under a comment that says why it was proposed."""
    yield f"\n# {table.reason}."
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
