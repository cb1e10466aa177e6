"""The folders of one run, which go when it ends."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

from ..support.errors import UsageError
from ..support.files import work_folder


class Workspace:
    def __init__(self, root: Path) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="run-", dir=work_folder(root)))
        except OSError as error:
            raise UsageError(f"cannot write to {root / '.passcov'}: {error.strerror}") from None
        # Outside the project, where tests expect it: git and pytest look upwards, and sockets need short paths.
        self.temp = Path(tempfile.mkdtemp(prefix="passcov-")).resolve()
        self._numbers = itertools.count()

    def new_folder(self, parent: Path) -> Path:
        folder = parent / str(next(self._numbers))
        folder.mkdir(parents=True)
        return folder

    def job_temp(self, job: int) -> Path:
        """What `{tmp}` stands for. A compiler may read it at import, so a job keeps one path, and it is emptied."""
        return self.temp / f"job{job}"

    def empty_job_temp(self, job: int, keep: frozenset[Path] = frozenset()) -> None:
        """`keep` are folders that the compiler made at import, and expects to find."""
        remove(self.job_temp(job))
        for folder in (self.job_temp(job), *keep):
            folder.mkdir(parents=True, exist_ok=True)

    def remove(self) -> None:
        remove(self.folder)
        remove(self.temp)


def remove(folder: os.PathLike[str]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
