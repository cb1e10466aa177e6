"""passcov from Python."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .config_file.load import load_config, with_kinds
from .config_file.values import read_duration, read_jobs, read_kinds
from .decide.search import Depth
from .model.result import Result
from .session.matrix import RunOptions
from .session.run import run_matrix
from .support.errors import UsageError
from .support.progress import Progress


def run(
    passes: str | Iterable[str] = (),
    *,
    root: str | os.PathLike[str] = ".",
    config: str | os.PathLike[str] | None = None,
    tests: str | Iterable[str] | None = None,
    mutants: str | Iterable[str] | None = None,
    jobs: int | None = None,
    first: bool = False,
    exhaustive: bool = False,
    budget: float | str | None = None,
    since: str | None = None,
) -> Result:
    """What `passcov run` does in the project at `root`, with the options of these names. It prints nothing.

    Raises `UsageError` where the command exits 2, and `NoAnswerError` where it has no result to give.
    """
    if first and exhaustive:
        raise UsageError("`first` and `exhaustive` exclude each other")
    folder = Path(root).resolve()
    settings = load_config(folder, None if config is None else folder / config)
    try:
        if tests is not None:
            settings = replace(settings, tests=_words(tests))
        if jobs is not None:
            settings = replace(settings, jobs=read_jobs(jobs))
        if mutants is not None:
            settings = with_kinds(settings, read_kinds(list(_words(mutants))))
        seconds = None if budget is None else read_duration(budget)
    except ValueError as error:
        raise UsageError(f"an argument of passcov.run {error}") from None
    depth = Depth.ALL
    if first:
        depth = Depth.FIRST
    elif exhaustive:
        depth = Depth.EXHAUSTIVE
    return run_matrix(settings, RunOptions(_words(passes), depth, seconds, since), Progress())


def _words(given: str | Iterable[str]) -> tuple[str, ...]:
    """An argument that takes one string or several, as a tuple."""
    return (given,) if isinstance(given, str) else tuple(map(str, given))
