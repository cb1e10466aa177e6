"""Switches a mutant on in the running process, with no baseline: for `disabled` and `--passcov-off`."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..config_file.load import load_config, with_kinds
from ..discovery.build import find_catalog
from ..instrument.probes import Probes, Setup
from ..model.catalog import Catalog
from ..model.enums import Kind, kind_of
from ..support.errors import UsageError
from ..ways import way_of_mutant


class _FromPytest:
    """The project's root and its configuration, where pytest's command line has said what they are."""

    root: Path | None = None
    config: Path | None = None


def remember_project(root: Path, config: Path | None) -> None:
    """Makes every later `disabled` in this process use this root, and by default this configuration."""
    _FromPytest.root = root
    _FromPytest.config = config


@contextmanager
def disabled(*mutants: str, config: str | os.PathLike[str] | None = None) -> Iterator[None]:
    """Within the block, these passes are off: in this process, and in the Python processes that it starts.

    Names are those of `passcov list`, so `"PASS@unwired"` and the other mutants work too.
    """
    probes = Probes.of_process or _probes_for(Path(config) if config else _FromPytest.config)
    catalog = probes.setup.catalog
    names = [_resolve(name, catalog) for name in mutants]
    for name in names:
        if obstacle := catalog.pass_of(name).obstacle:
            raise UsageError(obstacle)
        if way_of_mutant(name, catalog).switch.needs_new_process:
            raise UsageError(f"{name} is switched when a process starts; use `passcov replay`")
    with probes.patched(), probes.switched_on(names):
        yield


def _resolve(name: str, catalog: Catalog) -> str:
    """The mutant that the user means. The error says so if its kind may only be missing from a run of passcov."""
    try:
        return catalog.resolve(name)
    except UsageError as error:
        kind = kind_of(name)
        if kind is None or any(mutant.kind is kind for mutant in catalog.mutants):
            raise
        raise UsageError(f"{error}; under passcov itself, `mutants` must list the kind {kind.value!r}") from None


def _probes_for(config_file: Path | None) -> Probes:
    """Sets this process up for `disabled`: finds the passes, and prepares the instrumentation that switches them.

    Every kind of mutant that the configuration allows is included, since a later `disabled` may name any.
    """
    root = (_FromPytest.root or Path.cwd()).resolve()
    config = load_config(root, config_file and root / config_file)
    kinds = tuple(kind for kind in Kind if config.pipelines or not kind.is_in_pipeline)
    catalog = find_catalog(with_kinds(config, kinds))
    folder = tempfile.mkdtemp(prefix="passcov-")
    atexit.register(_remove_at_exit, folder, owner=os.getpid())
    cache = os.path.join(folder, "code")
    os.mkdir(cache)
    setup = Setup(catalog, cache, changed_files=frozenset(), own_folders=(), noops={})
    probes = Probes(setup, folder)
    probes.invite_children()
    return probes


def _remove_at_exit(folder: str, owner: int) -> None:
    """Removes the folder as the process that made it ends, and not as one of its forks does."""
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
