"""A project's configuration, as plain data. `config.py` reads it from a file."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .words import Kind


@dataclass(frozen=True)
class PassSpec:
    """One `[[passes]]` entry: where some passes are, and how they behave."""

    find: tuple[str, ...] = ()
    method: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    type: str | None = None
    decorated_by: str | None = None
    noop: str = "auto"
    switch: str | None = None
    ir: tuple[str, ...] = ()
    after: str = "auto"
    fingerprint: str = "auto"
    fires: str = "auto"
    replay: str | None = None
    search: str | None = None
    # For presets: a `module:function` that says whether something that `*` matched is a pass.
    where: str | None = None
    # For presets, which try several styles: matching nothing is no error.
    optional: bool = False


@dataclass(frozen=True)
class Config:
    root: Path
    passes: tuple[PassSpec, ...]
    tests: tuple[str, ...] = ()
    pipelines: tuple[str, ...] = ()
    mutants: tuple[Kind, ...] = (Kind.OFF,)
    lock: str = "passcov.lock"
    jobs: int | None = None
    timeout: float | None = None  # seconds
    memory: int | None = None  # bytes
    isolation: str = "auto"
    env: tuple[tuple[str, str], ...] = ()
    file: str | None = None  # as `--config` gave it
    runner: str = "pytest"
