"""Asks an MLIR tool which passes and registered pipelines it has."""

import re
import subprocess
from typing import NamedTuple

from ...support.errors import UsageError

WHAT_TO_INSTALL = "install MLIR 22, as by `apt-get install mlir-22-tools`, or build your own tool on it"

_NEEDED_OPTIONS = ("dump-pass-pipeline", "log-actions-to", "mlir-print-ir-after-change", "mlir-print-skip-regions")
_OPTION = re.compile(r"^  --([\w-]+)", re.MULTILINE)
_HEADING = re.compile(r" {4}(Passes|Pass Pipelines):")
_ENTRY = re.compile(r" {6}--([^\s=]+)")  # its own options are indented more
_TIMEOUT_SECONDS = 60


class Listing(NamedTuple):
    """What a tool can be told to run, by the names of the flags."""

    passes: list[str]
    pipelines: list[str]
    takes_passes: bool = True  # `mlir-transform-opt` takes none on its command line, and yet runs some


def list_passes(program: str) -> Listing | None:
    """What this program can run, or None if it is not MLIR's, like `wasm-opt`. Raises UsageError if it is too old."""
    try:
        done = subprocess.run(
            [program, "--help-hidden"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"{program} does not run: {error}") from None
    if done.returncode in (126, 127) or done.returncode < 0:  # as when a shared library is missing
        raise UsageError(f"{program} does not run: {done.stderr.strip() or f'status {done.returncode}'}")
    options = set(_OPTION.findall(done.stdout))
    if "pass-pipeline" not in options:
        is_built_on_mlir = any(option.startswith("mlir-") for option in options)
        return Listing([], [], takes_passes=False) if is_built_on_mlir else None
    if missing := [option for option in _NEEDED_OPTIONS if option not in options]:
        raise UsageError(f"{program} does not take --{missing[0]}, by which passcov sees its passes; {WHAT_TO_INSTALL}")
    return listing_in(done.stdout)


def listing_in(help_text: str) -> Listing:
    """The passes and pipelines in a tool's `--help`. `--list-passes` would leave out the pipelines."""
    sections: dict[str, list[str]] = {"Passes": [], "Pass Pipelines": []}
    names: list[str] | None = None
    for line in help_text.splitlines():
        if heading := _HEADING.fullmatch(line):
            names = sections[heading[1]]
        elif _OPTION.match(line):
            names = None
        elif names is not None and (entry := _ENTRY.match(line)):
            names.append(entry[1])
    return Listing(sections["Passes"], sections["Pass Pipelines"])
