"""A part of the baseline as a file, which another checkout of the same sources can use."""

import gzip
import io
import pickle
import platform
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from ..model.baseline import Baseline, BaselinePart
from ..model.config import relative
from ..model.shard import Shard
from ..model.suite import Suite
from ..model.trial import Read
from ..support.errors import UsageError
from ..support.files import replace_file
from . import model_pickle, stamps

_START = b"passcov baseline "


def part_from(baseline: Baseline, suite: Suite, shard: Shard, source: str, probed: Collection[str]) -> BaselinePart:
    moved = _with_paths(baseline, lambda path: relative(path, suite.config.root))
    return BaselinePart(shard, source, stamps.suite_stamp(suite.config), conditions_of(suite, probed), moved)


def baseline_in(part: BaselinePart, root: Path) -> Baseline:
    return _with_paths(part.baseline, lambda path: str(root / path))


def conditions_of(suite: Suite, probed: Collection[str]) -> dict[str, object]:
    """Not the environment's variables, of which some differ between any two CI jobs."""
    root = suite.config.root
    return {
        "Python": (sys.implementation.name, *sys.version_info[:2], sys.platform, platform.machine()),
        "an installed package": {path.name for path in stamps.installed_packages(root)},
        "the list of passes": [mutant.name for mutant in suite.catalog.mutants],
        "the list of tests": suite.collection.tests,
        "what --since finds changed": {relative(file, root) for file in probed},
    }


def write_part(file: Path, part: BaselinePart) -> None:
    replace_file(file, _first_line() + gzip.compress(pickle.dumps(part), compresslevel=1))


def read_part(file: Path) -> BaselinePart:
    try:
        with file.open("rb") as stream:
            data = stream.read(len(_START))
            if data == _START:  # a file of another kind may have no end
                data += stream.read()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    if not data.startswith(_START):
        raise UsageError(f"{file} is not a file that `passcov baseline` wrote")
    try:
        part = model_pickle.load(io.BytesIO(gzip.decompress(data.removeprefix(_first_line()))))
    except Exception:
        part = None
    if not isinstance(part, BaselinePart):
        raise UsageError(f"{file} is damaged, or from another release of passcov; run `passcov baseline` again")
    return part


def _first_line() -> bytes:
    return _START + version("passcov").encode() + b"\n"


def _with_paths(baseline: Baseline, move: Callable[[str], str]) -> Baseline:
    files = {file: move(file) for file in {file for file, _ in baseline.lines}}
    notes = tuple(Read(move(n.path)) if isinstance(n, Read) and n.path else n for n in baseline.notes)
    # A folder is known by its final slash, which a path drops.
    hidden = tuple(move(place).rstrip("/") + "/" * place.endswith("/") for place in baseline.hidden)
    baseline = replace(baseline, hidden=hidden)
    return replace(baseline, notes=notes, lines=frozenset((files[file], line) for file, line in baseline.lines))
