"""The folders of one run, which go when it ends."""

import itertools
import os
import re
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..support.errors import UsageError
from ..support.files import work_folder

_PLAIN_PATH = re.compile(r"[\w/.+-]+")
_USUAL_TEMP = "/tmp"


class Workspace:
    """A run's `folder` in `.passcov/` for passcov's own files, and its `temp` outside the project for the tests'."""

    def __init__(self, root: Path) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=work_folder(root)))
        except OSError as error:
            raise UsageError(f"cannot write to {root / '.passcov'}: {error.strerror}") from None
        # Outside the project, where tests expect it: git and pytest look upwards, and sockets need short paths.
        self.temp = Path(tempfile.mkdtemp(prefix="passcov-", dir=_folder_for_temp())).resolve()
        self._numbers = itertools.count()
        self._remover = ThreadPoolExecutor(1)

    def new_folder(self, parent: Path) -> Path:
        """Makes an empty folder in `parent`, under a number that this run has not used."""
        folder = parent / str(next(self._numbers))
        folder.mkdir(parents=True)
        return folder

    def job_temp(self, job: int) -> Path:
        """The folder that `{tmp}` in the configuration stands for in one job, which is a slot for parallel trials.

        A compiler may read it at import, so a job keeps one path, which is emptied between trials.
        """
        return self.temp / f"job{job}"

    def empty_job_temp(self, job: int, keep: frozenset[Path] = frozenset()) -> None:
        """Empties a job's `{tmp}`, but for the folders to `keep`, which the compiler made at import and expects."""
        remove(self.job_temp(job))
        for folder in (self.job_temp(job), *keep):
            folder.mkdir(parents=True, exist_ok=True)

    def discard(self, folder: Path) -> None:
        """Has a folder deleted soon. A disk can take as long over that as a short trial, and no job need wait."""
        self._remover.submit(remove, folder)

    def remove(self) -> None:
        """Deletes both folders with all that they hold."""
        self._remover.shutdown(cancel_futures=True)
        remove(self.folder)
        remove(self.temp)


def _folder_for_temp() -> str:
    """The system's folder for temporary files, or /tmp if a shell would misread that one's path, as for a blank.

    Paths below it go into commands without quotes, as lit's `%t` and `{junit}` do.
    """
    folder = os.path.realpath(tempfile.gettempdir())
    if _PLAIN_PATH.fullmatch(folder) or not os.access(_USUAL_TEMP, os.W_OK):
        return folder
    return _USUAL_TEMP


def remove(folder: os.PathLike[str]) -> None:
    """Deletes a folder with all that it holds, as far as it can."""
    shutil.rmtree(folder, ignore_errors=True)
