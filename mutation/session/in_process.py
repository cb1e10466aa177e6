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
from ..model.catalog import Switch
from ..model.enums import Kind
from ..support.errors import UsageError


class _Project:
    """As pytest's command line gave it."""

    root: Path | None = None
    config: Path | None = None


def remember_project(root: Path, config: Path | None) -> None:
    _Project.root, _Project.config = root, config


@contextmanager
def disabled(*mutants: str, config: str | os.PathLike[str] | None = None) -> Iterator[None]:
    """Within the block, these passes are off: in this process, and in the Python processes that it starts.

    Names are those of `passcov list`, so `"PASS@unwired"` and the other mutants work too.
    """
    probes = Probes.of_process or _probes_for(Path(config) if config else _Project.config)
    names = [probes.setup.catalog.resolve(name) for name in mutants]
    for name in names:
        if obstacle := probes.setup.catalog.pass_of(name).obstacle:
            raise UsageError(obstacle)
        if probes.setup.catalog.switch_of(name) is Switch.LAUNCH:
            raise UsageError(f"{name} is switched when a process starts; use `passcov replay`")
    with probes.patched(), probes.switched_on(names):
        yield


def _probes_for(config_file: Path | None) -> Probes:
    root = (_Project.root or Path.cwd()).resolve()
    config = load_config(root, config_file and root / config_file)
    kinds = tuple(kind for kind in Kind if config.pipelines or kind not in (Kind.UNWIRED, Kind.SLOT))
    catalog = find_catalog(with_kinds(config, kinds))
    folder = tempfile.mkdtemp(prefix="passcov-")
    atexit.register(_remove, folder, owner=os.getpid())
    cache = os.path.join(folder, "code")
    os.mkdir(cache)
    probes = Probes(Setup(catalog, cache, frozenset(), (), {}), folder)
    probes.invite_children()
    return probes


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)
