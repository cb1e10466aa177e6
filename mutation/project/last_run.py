"""The last run's result, kept for `report`, and for `which` while nothing has changed."""

from contextlib import suppress
from pathlib import Path

from ..model.config import Config
from ..model.result import Result
from ..support.errors import UsageError
from ..support.files import read_text, replace_file, work_folder
from .stamps import state_stamp


def last_result_file(root: Path) -> Path:
    return root / ".passcov" / "last.json"


def remember(config: Config, result: Result, is_current: bool) -> None:
    """`is_current` says that no source changed while the run went on."""
    folder, text = work_folder(config.root), result.to_json()
    replace_file(last_result_file(config.root), text)
    if result.complete and is_current:
        (folder / "complete.stamp").unlink(missing_ok=True)
        replace_file(folder / "complete.json", text)
        replace_file(folder / "complete.stamp", _stamp(config, result))


def recall(config: Config) -> Result | None:
    """The last complete result, if it still holds."""
    folder = config.root / ".passcov"
    with suppress(UsageError):
        result = Result.load(folder / "complete.json")
        if read_text(folder / "complete.stamp") == _stamp(config, result):
            return result
    return None


def _stamp(config: Config, result: Result) -> str:
    # The compiler may be installed from a folder outside the project.
    files = {Path(part.file) for pass_ in result.passes.values() for part in pass_.lines}
    outside = sorted({other for file in files if file.is_absolute() for other in file.parent.rglob("*.py")})
    return state_stamp(config, outside)
