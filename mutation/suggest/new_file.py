"""Makes a new test file with the configured `replay` or `search`, and proves it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from ..model.enums import How, Kind
from ..model.suite import Suite
from ..project.stamps import python_files
from ..support.errors import UsageError
from ..support.files import work_folder
from .codegen import snake_case
from .compare import Attempt, CrashMarker
from .draft import drafts
from .gaps import Gap
from .generated_run import GeneratedRun
from .in_worker import SearchRequest


@dataclass(frozen=True)
class NewFile:
    source: str | None = None  # None where the search found nothing
    caught: dict[str, How] = field(default_factory=dict)
    written: Path | None = None
    attempts: tuple[Attempt, ...] = ()
    objections: tuple[str, ...] = ()  # to the drafts that failed their proof


def generate(gap: Gap, generated: GeneratedRun, tries: int, target: Path | None) -> NewFile:
    """With a `target`, the test is proved where it will stand, under that folder's fixtures, and is left there."""
    config = generated.config
    mutants = [mutant.name for mutant in gap.open if mutant.kind in (Kind.OFF, Kind.UNWIRED)]
    unwired = next((mutant.name for mutant in gap.judged.mutants if mutant.kind is Kind.UNWIRED), None)
    with TemporaryDirectory(prefix="suggest-", dir=work_folder(config.root)) as scratch:
        folder, is_caught = Path(scratch), not gap.judged.verdict.is_gap
        marker = CrashMarker(folder / "marker")
        answer = generated.search(
            SearchRequest(gap.pass_, config.pipelines, unwired, is_caught, gap.texts, tries, marker), folder
        )
        if answer.error:
            raise answer.error
        nothing = NewFile(attempts=answer.attempts)
        sources = chain.from_iterable(drafts(gap.pass_.name, witness) for witness in answer.catches_to_confirm)
        for number, source in enumerate(sources):
            file = target or folder / f"test_draft_{number}.py"
            with _created(file, source) as kept:
                proof = generated.prove(file, mutants)
                if proof.objection is None:
                    kept.append(file)
                    return replace(nothing, source=source, caught=proof.caught, written=target)
            nothing = replace(nothing, objections=(*nothing.objections, proof.objection))
        return nothing


def free_path(gap: Gap, suite: Suite) -> Path:
    """pytest refuses two test files of one name, unless they are in packages. Those that are not selected count too."""
    root = suite.config.root
    taken = {Path(path).name for path in suite.collection.paths.values()}
    taken.update(file.name for file in python_files(root))
    folder = gap.neighbour.parent if gap.neighbour and gap.neighbour.is_relative_to(root) else root
    stem = f"test_{snake_case(gap.pass_.name)}"
    names = chain([f"{stem}.py", f"{stem}_fires.py"], (f"{stem}_fires_{number}.py" for number in count(2)))
    return next(folder / name for name in names if name not in taken and not (folder / name).exists())


@contextmanager
def _created(file: Path, source: str) -> Iterator[list[Path]]:
    """A new file, which goes again unless it is put into the list."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "x", encoding="utf-8") as stream:
            stream.write(source)
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None
    kept: list[Path] = []
    try:
        yield kept
    finally:
        if not kept:
            file.unlink(missing_ok=True)
            # The next draft may have the same size and time, and pytest would then run this one's compiled code.
            for compiled in (file.parent / "__pycache__").glob(f"{file.stem}.*.pyc"):
                compiled.unlink(missing_ok=True)
