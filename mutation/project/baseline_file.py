"""A part of the baseline as a file, which another checkout of the same sources can use."""

import gzip
import io
import pickle
import platform
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from ..model.baseline import Baseline, BaselinePart
from ..model.config import relative
from ..model.shard import Shard
from ..model.suite import Suite
from ..model.trial import Read, Wrote
from ..support.errors import UsageError
from ..support.files import replace_file
from . import model_pickle, stamps
from .inputs import content_of
from .surroundings import installed_packages

_START = b"passcov baseline "
_FILE = "the file "  # begins the name of a condition that is a file's content


def part_from(
    baseline: Baseline, suite: Suite, shard: Shard, source: str, probed: Collection[str], contents: Mapping[str, str]
) -> BaselinePart:
    """`contents` has the digest of each file that the tests use, and that the `source` does not vouch for."""
    moved = _with_paths(baseline, lambda path: relative(path, suite.config.root))
    conditions = conditions_of(suite, probed) | {_FILE + name: digest for name, digest in contents.items()}
    return BaselinePart(shard, source, stamps.suite_stamp(suite.config), conditions, moved)


def contents_here(parts: Iterable[BaselinePart], root: Path) -> dict[str, object]:
    """The conditions that are files' contents, as they are in this checkout and on this machine."""
    names = {name for part in parts for name in part.conditions if name.startswith(_FILE)}
    return {name: content_of(str(root / name.removeprefix(_FILE))) for name in sorted(names)}


def baseline_in(part: BaselinePart, root: Path) -> Baseline:
    return _with_paths(part.baseline, lambda path: str(root / path))


def conditions_of(suite: Suite, probed: Collection[str]) -> dict[str, object]:
    """Not the environment's variables, of which some differ between any two CI jobs."""
    root = suite.config.root
    return {
        "Python": (sys.implementation.name, *sys.version_info[:2], sys.platform, platform.machine()),
        "an installed package": {path.name for path in installed_packages(root)},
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
    notes = tuple(
        replace(n, path=move(n.path)) if isinstance(n, Read | Wrote) and n.path else n for n in baseline.notes
    )
    # A folder is known by its final slash, which a path drops.
    hidden = tuple(move(place).rstrip("/") + "/" * place.endswith("/") for place in baseline.hidden)
    baseline = replace(baseline, hidden=hidden)
    return replace(baseline, notes=notes, lines=frozenset((files[file], line) for file, line in baseline.lines))
