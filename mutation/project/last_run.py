"""The last run's result, kept for `report`, and for `which` while nothing has changed."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..model.config import Config
from ..model.result import Result
from ..support.errors import UsageError
from ..support.files import read_text, replace_file, work_folder
from .stamps import has_changed_since, python_files, state_stamp


def last_result_file(root: Path) -> Path:
    return root / ".passcov" / "last.json"


def remember(config: Config, result: Result, reads: Collection[str] | None, started: int) -> None:
    """`reads` is what the tests read, if that is known, and `started` the run's `time_ns`."""
    folder, text = work_folder(config.root), result.to_json()
    replace_file(last_result_file(config.root), text)
    if result.complete:
        (folder / "complete.stamp").unlink(missing_ok=True)
        if reads is not None and not has_changed_since(started, [*python_files(config.root), *map(Path, reads)]):
            replace_file(folder / "complete.json", text)
            stamp = {"reads": sorted(reads), "state": _stamp(config, result, sorted(reads))}
            replace_file(folder / "complete.stamp", json.dumps(stamp))


def recall(config: Config) -> Result | None:
    """The last complete result, if it still holds."""
    folder = config.root / ".passcov"
    with suppress(UsageError, ValueError, TypeError, KeyError):
        result, stamp = Result.load(folder / "complete.json"), json.loads(read_text(folder / "complete.stamp"))
        if stamp["state"] == _stamp(config, result, stamp["reads"]):
            return result
    return None


def _stamp(config: Config, result: Result, reads: Iterable[str]) -> str:
    # The compiler may be edited where it is installed.
    files = {Path(part.file) for pass_ in result.passes.values() for part in pass_.lines}
    outside = sorted({other for file in files if file.is_absolute() for other in file.parent.rglob("*.py")})
    return state_stamp(config, [*outside, *map(Path, reads)])
