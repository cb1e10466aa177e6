"""The last run's result, kept for `report` and `audit`, and for `which` while nothing has changed."""

from contextlib import suppress
from pathlib import Path

from ..model.config import Config
from ..model.result import Result
from ..support.errors import UsageError
from ..support.files import replace_file, work_folder
from .inputs import Inputs
from .snapshot import snapshot_folder


def last_result_file(root: Path) -> Path:
    """Where the result of the last `passcov run` is, complete or not."""
    return root / ".passcov" / "last.json"


def remember(config: Config, result: Result, inputs: Inputs | None) -> None:
    """Stores a run's result for `report` and `audit`, and a complete one also for `recall` to use again.

    `inputs` are the files and conditions that it depends on. With None, nothing could show that it still holds, so it
    is not kept for `recall`.
    """
    work_folder(config.root)
    text = result.to_json()
    replace_file(last_result_file(config.root), text)
    if not result.complete:
        return
    _inputs_file(config.root).unlink(missing_ok=True)  # first, so that old inputs never vouch for a new result
    if inputs is not None:
        replace_file(_complete_result_file(config.root), text)
        replace_file(_inputs_file(config.root), inputs.pack())


def recall(config: Config) -> Result | None:
    """The last complete result, if nothing that it depends on has changed."""
    with suppress(OSError, UsageError):
        inputs = Inputs.unpack(_inputs_file(config.root).read_bytes())
        if inputs is not None and not any(inputs.changes(config)):
            return Result.load(_complete_result_file(config.root))
    return None


def _complete_result_file(root: Path) -> Path:
    return root / ".passcov" / "complete.json"


def _inputs_file(root: Path) -> Path:
    return snapshot_folder(root) / "inputs"
