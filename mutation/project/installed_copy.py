"""Notices where the tests import an installed copy of the project's source, as after `pip install .` or under tox."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ..model.config import relative
from ..support.errors import UsageError
from .change import Change, content_of
from .imports import top_of_package


def installed_copies(change: Change, files_of_passes: Iterable[str], own_files: Collection[Path]) -> dict[Path, Path]:
    """For each changed file of which the tests import a copy, where that copy is, or would be if it is deleted.

    `own_files` are the project's Python files. Raises UsageError for a copy that lacks the change.
    """
    packages = _installed_packages(map(Path, files_of_passes), own_files)
    copies = {}
    for installed, source in (_installed_beside(packages, change.files) | packages).items():
        for file in change.files:
            if file.is_relative_to(source) and (
                file.suffix == ".py" or (installed / file.relative_to(source)).exists()
            ):
                copies[file] = installed / file.relative_to(source)
    for file, copy in copies.items():
        if copy.is_file() and content_of(copy) != content_of(file):
            raise UsageError(
                f"the tests import {copy}, which lacks the change to {relative(str(file), change.root)}; "
                "install the project again, or with `pip install --editable`"
            )
    return copies


def original_of(file: Path, copies: dict[Path, Path]) -> Path:
    """The project's own file for one that the tests import, which is mostly that file itself."""
    return next((original for original, copy in copies.items() if copy == file), file)


def _installed_packages(files_of_passes: Iterable[Path], own_files: Collection[Path]) -> dict[Path, Path]:
    """Each package or lone module with passes that is imported from elsewhere, with its source in the project.

    That is the project's folder of the same name, if it has the same file of passes in the same place.
    """
    packages = {}
    own = set(own_files)
    for file in set(files_of_passes) - own:
        top = top_of_package(file)
        parts = file.relative_to(top.parent).parts
        namesakes = sorted(other for other in own if other.parts[-len(parts) :] == parts)
        same_first = sorted(namesakes, key=lambda other: content_of(other) != content_of(file))
        for source in same_first[:1]:
            source_top = Path(*source.parts[: len(source.parts) - len(parts) + 1])
            if not (source_top.parent / "__init__.py").exists():  # or else it is imported by another name
                packages[top] = source_top
    return packages


def _installed_beside(packages: Collection[Path], changed: Iterable[Path]) -> dict[Path, Path]:
    """The project's other changed packages that are installed in the same folders as these, each with its source."""
    folders = {package.parent for package in packages}
    sources = {top_of_package(file) for file in changed if file.suffix == ".py"} if folders else ()
    candidates = {folder / source.name: source for folder in folders for source in sources if source.is_dir()}
    # Many a library leaves a package `tests` there.
    return {
        installed: source for installed, source in candidates.items() if installed.is_dir() and source.name != "tests"
    }
