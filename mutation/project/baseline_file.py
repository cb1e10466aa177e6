"""A part of the baseline as a file, which another checkout of the same sources can use.

The file is JSON, compressed with gzip. Its keys are the fields of `BaselinePart` and of the classes within.
"""

import gzip
import io
import json
import platform
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args, get_type_hints

from ..formats.conversion import from_document, to_document
from ..formats.file_kinds import BASELINE
from ..model.baseline import Baseline, BaselinePart
from ..model.config import Config, relative
from ..model.noop import Field
from ..model.notes import Note, Read, Returned, Wrote
from ..model.shard import Shard
from ..model.suite import Suite
from ..support.errors import UsageError
from ..support.files import replace_file
from . import stamps
from .inputs import content_of
from .surroundings import installed_packages

_FILE = "the file "  # begins the name of a condition that is a file's content
_HEADER_BYTES = 200
_NOTE_CLASSES = {note_class.__name__: note_class for note_class in get_args(Note)}


def part_from(
    baseline: Baseline,
    config: Config,
    shard: Shard,
    source: str,
    conditions: Mapping[str, object],
    contents: Mapping[str, str],
) -> BaselinePart:
    """Packs the baseline of one shard of the tests for other machines, with what must be the same there to use it.

    `source` is the stamp of the commit and its edits, and `conditions` are from `conditions_of`. `contents` has the
    digest of each file that the tests use, and that no commit holds. Paths become relative to the root.
    """
    portable = _with_paths(baseline, lambda path: relative(path, config.root))
    of_files = {_FILE + name: digest for name, digest in contents.items()}
    return BaselinePart(shard, source, stamps.suite_stamp(config), {**conditions, **of_files}, portable)


def baseline_in(part: BaselinePart, root: Path) -> Baseline:
    """The baseline in a part from another machine, with the paths that its files have in the checkout at `root`."""
    return _with_paths(part.baseline, lambda path: str(root / path))


def conditions_of(suite: Suite, changed_files: Collection[str]) -> dict[str, object]:
    """A digest of each thing that must be the same wherever a baseline is used, by its name in messages.

    The environment's variables are not among them, since some differ between any two CI jobs.
    """
    root = suite.config.root
    python = sys.implementation.name, sys.version_info[:2], sys.platform, platform.machine()
    packages = {path.name for path in installed_packages(root)}
    changed = {relative(file, root) for file in changed_files}
    conditions: dict[str, Iterable[object]] = {
        "Python": python,
        "an installed package": sorted(packages),
        "the list of passes": [mutant.name for mutant in suite.catalog.mutants],
        "the list of tests": suite.collection.tests,
        "what --since finds changed": sorted(changed),
    }
    return {name: stamps.digest(values) for name, values in conditions.items()}


def contents_here(parts: Iterable[BaselinePart], root: Path) -> dict[str, object]:
    """The digests here of the files outside git on which these stored baselines depend, to compare with theirs.

    A built compiler is such a file. The keys are the names that they have among the parts' `conditions`.
    """
    names = {name for part in parts for name in part.conditions if name.startswith(_FILE)}
    return {name: content_of(str(root / name.removeprefix(_FILE))) for name in sorted(names)}


def write_part(file: Path, part: BaselinePart) -> None:
    """Writes the part to the file, which is replaced whole or not at all."""
    document = to_document(replace(part, baseline=Baseline())) | {"baseline": _baseline_document(part.baseline)}
    compressed = io.BytesIO()
    with gzip.GzipFile(_signature(), "wb", compresslevel=2, fileobj=compressed, mtime=0) as stream:
        stream.write(json.dumps(document, separators=(",", ":")).encode())
    replace_file(file, compressed.getvalue())


def read_part(file: Path) -> BaselinePart:
    """The part that this release wrote to the file. Raises `UsageError`, with the cause, for any other file."""
    try:
        with file.open("rb") as stream:
            header = stream.read(_HEADER_BYTES)
            if not BASELINE.begins(header):  # and so it may have no end
                raise UsageError(f"{file} is not a file that `passcov baseline` wrote")
            data = header + stream.read()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    unusable = UsageError(f"{file} is damaged, or from another release of passcov; run `passcov baseline` again")
    if f"{_signature()}\0".encode() not in header:
        raise unusable
    try:
        document = json.loads(gzip.decompress(data))
        baseline = _baseline_from(document.pop("baseline"))
        return BaselinePart(**_fields_from(document, BaselinePart), baseline=baseline)
    except (OSError, EOFError, zlib.error, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise unusable from None


def _signature() -> str:
    """What the gzip header names as the file's content. It tells the release before anything is decompressed."""
    return f"passcov baseline {version('passcov')}"


def _baseline_document(baseline: Baseline) -> dict[str, Any]:
    """The baseline as a JSON document.

    Each note, which is one thing seen in a test process, goes with the name of its class, as msgspec cannot tell the
    dataclasses of a union apart. What passes return when switched off, the `noops`, is left out, since whoever reads
    the file learns that anew from the notes.
    """
    document: dict[str, Any] = to_document(replace(baseline, noops={}))
    del document["noops"]
    class_names = [type(note).__name__ for note in baseline.notes]
    document["notes"] = list(zip(class_names, document["notes"], strict=True))
    return document


def _baseline_from(document: dict[str, Any]) -> Baseline:
    """The baseline that `_baseline_document` wrote as this JSON. Its `noops` are empty."""
    notes = tuple(_note_from(class_name, note) for class_name, note in document.pop("notes"))
    return Baseline(**_fields_from(document, Baseline), notes=notes)


def _fields_from(document: Mapping[str, Any], record: type) -> dict[str, Any]:
    """Turns a JSON object into keyword arguments for the dataclass `record`, so that the caller can add the rest."""
    annotations = get_type_hints(record)
    return {name: from_document(value, annotations[name]) for name, value in document.items()}


def _note_from(class_name: str, document: Any) -> Note:
    """Reads back from JSON one thing that was seen in a test process, such as a `Read` of a file."""
    note: Note = from_document(document, _NOTE_CLASSES[class_name])
    if not isinstance(note, Returned):
        return note
    if note.product:
        empty_results = _sketch_from(document["product"].get("empty_results", []))
        note = replace(note, product=replace(note.product, empty_results=empty_results))
    if note.replacement:
        noop, rival = (_sketch_from(document["replacement"].get(key)) for key in ("noop", "rival"))
        note = replace(note, replacement=replace(note.replacement, noop=noop, rival=rival))
    return replace(note, sketch=_sketch_from(document["sketch"]))


def _sketch_from(document: Any) -> Any:
    """Reads back from JSON a sketch, which is the outline of a value that a pass returned, as tuples and `Field`s.

    No annotation says what its nested tuples hold, so this goes by the JSON: a list is a tuple, and an object a
    `Field`.
    """
    if isinstance(document, list):
        return tuple(map(_sketch_from, document))
    if not isinstance(document, dict):
        return document
    field = from_document(document, Field)
    return replace(field, as_wrapper=_sketch_from(document["as_wrapper"])) if field.as_wrapper else field


def _with_paths(baseline: Baseline, move: Callable[[str], str]) -> Baseline:
    """The baseline with its paths rewritten by `move`, to make them relative for storing, or absolute again."""

    def moved_note(note: Note) -> Note:
        if isinstance(note, Read | Wrote) and note.path:
            return replace(note, path=move(note.path))
        return note

    def moved_place(place: str) -> str:
        final_slash = "/" if place.endswith("/") else ""  # which marks a folder, and which a path drops
        return move(place).rstrip("/") + final_slash

    files = {file for file, _ in baseline.lines}
    moved_files = {file: move(file) for file in files}
    return replace(
        baseline,
        notes=tuple(map(moved_note, baseline.notes)),
        hidden=tuple(map(moved_place, baseline.hidden)),
        lines=frozenset((moved_files[file], line) for file, line in baseline.lines),
    )
