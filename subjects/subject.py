"""A real compiler that passcov is tried on: its folder in `subjects/`, and its set-up in the user's cache."""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from .answers import passes_in
from .project import Project, SubjectError, run_command
from .removals import Removal
from .sources import Source

SUBJECTS = Path(__file__).resolve().parent
CHECKOUT = SUBJECTS.parent


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a `subject.toml` holds. A subject without known answers has no `removal`."""

    source: Source
    removal: Removal | None = None


@dataclass(frozen=True)
class Subject:
    """One folder of `subjects/`, with the recipe that it holds."""

    folder: Path
    recipe: Recipe

    @staticmethod
    def named(name: str, subjects: Path = SUBJECTS) -> Subject:
        """Reads the subject of this name."""
        if name not in subject_names(subjects):
            raise SubjectError(f"there is no such subject, only {', '.join(subject_names(subjects))}")
        file = subjects / name / "subject.toml"
        try:
            return Subject(file.parent, msgspec.toml.decode(file.read_bytes(), type=Recipe))
        except msgspec.DecodeError as error:
            raise SubjectError(f"{file}: {error}") from None

    @property
    def name(self) -> str:
        """What `ARGS` and the output call it, which is its folder's name."""
        return self.folder.name

    @property
    def answers_file(self) -> Path:
        """Where its known answers are, if it has any."""
        return self.folder / "answers.toml"

    @property
    def removal(self) -> Removal:
        """How a pass is taken out to find its answer."""
        if self.recipe.removal is None:
            raise SubjectError("its subject.toml has no [removal], so it can have no known answers")
        return self.recipe.removal

    @property
    def home(self) -> Path:
        """The folder that it is set up in, with the source in `src` and a virtual environment in `venv`."""
        cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        return Path(cache, "passcov", "subjects", self.name).absolute()

    @property
    def project(self) -> Project:
        """The compiler in its home. It can run only inside `set_up`."""
        return Project(self.name, self.home / "src", self.home / "venv/bin/python", self.folder / "passcov.toml")

    @property
    def chosen_passes(self) -> list[str]:
        """The passes to name on passcov's command line, so that it runs those with answers.

        A preset finds many more than have one. A configuration that lists its passes needs no names.
        """
        return [] if "passes" in self.project.settings else passes_in(self.answers_file)

    @contextmanager
    def set_up(self) -> Iterator[Project]:
        """Gives the subject ready to run, with the passcov of this checkout. Only the first use downloads it.

        All checkouts share one set-up, so another that wants this subject waits until the block ends.
        """
        self.recipe.source.provide_tools()
        with _locked(self.home.with_name(f"{self.name}.lock")):
            self._build()
            self._install_passcov()
            yield self.project

    def _build(self) -> None:
        """Makes the subject's home from nothing, unless it was finished from the same recipe and the same Python."""
        inputs = [sys.version.encode(), msgspec.json.encode(self.recipe.source)]
        inputs += [file.read_bytes() for file in self.folder.glob("lit.cfg.py")]
        stamp = _Stamp(self.home / "built-from", b"\n".join(inputs))
        if stamp.is_current():
            return
        print(f"{self.name}: setting up in {self.home}", file=sys.stderr)
        with stamp.renewing():
            shutil.rmtree(self.home, ignore_errors=True)
            try:
                self.project.root.mkdir(parents=True)
                run_command(sys.executable, "-m", "venv", "venv", cwd=self.home)
                with tempfile.TemporaryDirectory(dir=self.home) as downloads:
                    self.recipe.source.unpack(self.project, Path(downloads))
            except BaseException:
                shutil.rmtree(self.home, ignore_errors=True)
                raise

    def _install_passcov(self) -> None:
        """Points the subject's environment at this checkout, unless it already is, with the same dependencies."""
        inputs = [bytes(CHECKOUT), (CHECKOUT / "pyproject.toml").read_bytes()]
        stamp = _Stamp(self.home / "passcov-from", b"\n".join(inputs))
        if not stamp.is_current():
            with stamp.renewing():
                self.project.install("--editable", CHECKOUT)


@dataclass(frozen=True)
class _Stamp:
    """A file that says from which inputs a step of the set-up was finished."""

    file: Path
    inputs: bytes

    def is_current(self) -> bool:
        """Whether the step was finished from these very inputs."""
        return self.file.exists() and self.file.read_bytes() == self.inputs

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Surrounds the step. The file is absent meanwhile, so that a step which fails or is killed is done again."""
        self.file.unlink(missing_ok=True)
        yield
        self.file.write_bytes(self.inputs)


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    """Holds a lock on the file. If another process has it, says so and waits."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"{file.stem}: waiting for another command that uses it", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def subject_names(subjects: Path = SUBJECTS) -> list[str]:
    """The names of all subjects."""
    return sorted(file.parent.name for file in subjects.glob("*/subject.toml"))


def names_with_answers() -> list[str]:
    """The names of the subjects that have known answers."""
    return sorted(file.parent.name for file in SUBJECTS.glob("*/answers.toml"))
