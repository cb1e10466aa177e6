"""Switches a mutant on in the running process, with no watched run: for `disabled` and `--passcov-off`."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..config import load_config, with_kinds
from ..errors import UsageError
from ..find.cataloguing import find_catalog
from ..words import Kind
from .probes import Probes, Setup, switch_for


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
    probes = Probes.installed or _install(Path(config) if config else _Project.config)
    catalog = probes.setup.catalog
    names = [catalog.resolve(name) for name in mutants]
    before = probes.board.chosen(probes.board.active)
    with ExitStack() as switches:
        for name in names:
            found = catalog.pass_named[catalog.mutant_named[name].pass_name]
            if found.obstacle or found.spec.switches_at_launch:
                raise UsageError(found.obstacle or f"{name} is switched when a process starts; use `passcov replay`")
            if catalog.is_switched_outside(name):
                switches.enter_context(switch_for(found))
        probes.board.choose(probes.board.active, [*before, *names])
        try:
            yield
        finally:
            probes.board.choose(probes.board.active, before)


def _install(config_file: Path | None) -> Probes:
    root = (_Project.root or Path.cwd()).resolve()
    config = load_config(root, config_file and root / config_file)
    kinds = tuple(kind for kind in Kind if config.pipelines or kind not in (Kind.UNWIRED, Kind.SLOT))
    catalog = find_catalog(with_kinds(config, kinds))
    folder = tempfile.mkdtemp(prefix="passcov-")
    atexit.register(_remove, folder, owner=os.getpid())
    cache = os.path.join(folder, "code")
    os.mkdir(cache)
    setup = Setup(catalog, cache, frozenset(), (), {})
    probes = Probes(setup, folder)
    probes.move_to(folder, setup)
    return probes


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        shutil.rmtree(folder, ignore_errors=True)
