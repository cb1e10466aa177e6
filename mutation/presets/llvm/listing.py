"""Asks `opt` which passes it has, by what class each is known in its logs, and which of them it can skip."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ...support.errors import UsageError

_SECTION = re.compile(r"(Module|CGSCC|Function|LoopNest|Loop) passes( with params)?:")
# These print, check or stand for other passes. Some open a window, or end the process.
_NO_TRANSFORMS = re.compile(
    r"(print|dot|view|verify|invalidate|require|no-op|trigger)(-.*)?|default|.*lto(-pre-link)?|function-simplification"
)
# How a pass of each level is written in a pipeline for a whole module.
_NESTING = {
    "module": "{}",
    "cgscc": "cgscc({})",
    "function": "function({})",
    "loopnest": "function(loop-mssa({}))",
    "loop": "function(loop-mssa({}))",
}
# It has a loop, so that passes of every level have something to run on.
_TINY_MODULE = (
    "define void @f(i1 %c) {\n  br label %loop\nloop:\n  br i1 %c, label %loop, label %end\nend:\n  ret void\n}\n"
)
# A pass that stands between two others, and so divides the log.
_MARKER = "no-op-module"
_MARKER_IN_LOG = "Running pass: NoOpModulePass on [module]\n"
_PASS_IN_LOG = re.compile(r"^ *(?:Running|Skipping) pass: (.+?) on ", re.MULTILINE)
_TIMEOUT_SECONDS = 60


class OptPass(NamedTuple):
    """One pass of `opt`. The stand-in's hook gets these as plain tuples."""

    name: str  # as `-passes=` takes it
    level: str  # what it runs on: a key of `_NESTING`
    class_name: str = ""  # as `opt` logs it, or empty if it could not be made to run
    is_required: bool = True  # `-opt-disable` does not skip it


def list_passes(opt: str) -> list[OptPass]:
    """The transforms of this `opt`, by name. Raises UsageError if it is too old to switch them off."""
    if "-opt-disable" not in _run(opt, "--help-hidden").stdout.replace("openmp-opt-disable", ""):
        raise UsageError(f"{opt} does not take -opt-disable, by which passcov switches passes off; LLVM 22's does")
    # Some passes do not parse without a target.
    triples = re.findall(r"Default target: (\S+)", _run(opt, "--version").stdout)
    command = [opt, *(f"-mtriple={triple}" for triple in triples)]
    by_name = {pass_.name: pass_ for pass_ in _printed_passes(opt)}
    by_level: dict[str, list[OptPass]] = {}
    for pass_ in by_name.values():
        by_level.setdefault(pass_.level, []).append(pass_)
    with ThreadPoolExecutor() as threads:
        tried = threads.map(lambda passes: _try_switching_off(command, passes), by_level.values())
        found = sorted(pass_ for passes in tried for pass_ in passes)
    return _without_aliases(found)


def _printed_passes(opt: str) -> Iterator[OptPass]:
    """The name and the level of each transform in `opt --print-passes`."""
    level = None
    for line in _run(opt, "--print-passes").stdout.splitlines():
        if not line.startswith(" "):
            section = _SECTION.fullmatch(line)
            level = section[1].lower() if section else None
            continue
        name = line.strip().partition("<")[0]
        if level and not _NO_TRANSFORMS.fullmatch(name):
            yield OptPass(name, level)


def _try_switching_off(command: Sequence[str], passes: Sequence[OptPass]) -> list[OptPass]:
    """Finds out each pass's C++ class, and whether `-opt-disable` skips it, by running them all switched off.

    `command` starts `opt`. If the pipeline does not parse, each half is tried apart.
    """
    log = _log_with_all_off(command, passes)
    if not _PASS_IN_LOG.search(log) and len(passes) > 1:  # one of them does not parse
        half = len(passes) // 2
        return _try_switching_off(command, passes[:half]) + _try_switching_off(command, passes[half:])
    parts = log.split(_MARKER_IN_LOG)
    tried = [_as_logged(pass_, part) for pass_, part in zip(passes, parts, strict=False)]
    # A required pass runs all the same, and may end `opt`. Those after it need another run.
    rest = passes[len(tried) :]
    return tried + _try_switching_off(command, rest) if rest else tried


def _log_with_all_off(command: Sequence[str], passes: Sequence[OptPass]) -> str:
    """What `opt` logs for a pipeline of these passes, all switched off.

    A no-op pass follows each as a marker, at which the log can be split into one part for each pass.
    """
    pipeline = ",".join(f"{_NESTING[pass_.level].format(pass_.name)},{_MARKER}" for pass_ in passes)
    off = ",".join(pass_.name for pass_ in passes)
    flags = f"-opt-disable={off}", "-opt-disable-enable-verbosity", "-debug-pass-manager", "-disable-output"
    return _run(*command, f"-passes={pipeline}", *flags).stderr


def _as_logged(pass_: OptPass, log: str) -> OptPass:
    """The pass with its C++ class, and whether it ran though switched off, read from its own part of `opt`'s log."""
    classes = _PASS_IN_LOG.findall(log) or [""]
    # A loop pass comes after those that prepare its loop.
    class_name = classes[-1] if pass_.level.startswith("loop") else classes[0]
    return pass_._replace(class_name=class_name, is_required=f"NOT running pass {pass_.name} on" not in log)


def _without_aliases(passes: Sequence[OptPass]) -> list[OptPass]:
    """Drops the passes that are only a second name for another's C++ class.

    `opt` switches and logs a class by its first name. So a second name seems impossible to switch off, while its class
    is known to be switchable.
    """
    switchable = {pass_.class_name for pass_ in passes if not pass_.is_required}
    return [pass_ for pass_ in passes if not (pass_.is_required and pass_.class_name in switchable)]


def _run(opt: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Runs `opt` on a tiny module, in a folder of its own, since some passes write files."""
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [opt, *arguments],
            input=_TINY_MODULE,
            cwd=folder,
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
