"""The last run's result, kept for `report`, and for `which` while nothing has changed."""

from contextlib import suppress
from pathlib import Path

from ..model.config import Config
from ..model.result import Result
from ..support.errors import UsageError
from ..support.files import replace_file, work_folder
from .inputs import Inputs
from .snapshot import snapshot_folder


def last_result_file(root: Path) -> Path:
    return root / ".passcov" / "last.json"


def remember(config: Config, result: Result, inputs: Inputs | None) -> None:
    """Keeps the result. `inputs` are all that it depends on, if that is known."""
    folder, text = work_folder(config.root), result.to_json()
    replace_file(last_result_file(config.root), text)
    if result.complete:
        _inputs_file(config.root).unlink(missing_ok=True)
        if inputs is not None:
            replace_file(folder / "complete.json", text)
            replace_file(_inputs_file(config.root), inputs.pack())


def recall(config: Config) -> Result | None:
    """The last complete result, if it still holds."""
    with suppress(OSError, UsageError):
        inputs = Inputs.unpack(_inputs_file(config.root).read_bytes())
        if inputs is not None and not any(inputs.changes(config)):
            return Result.load(config.root / ".passcov" / "complete.json")
    return None


def _inputs_file(root: Path) -> Path:
    return snapshot_folder(root) / "inputs"
