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
_NESTING = {
    "module": "{}",
    "cgscc": "cgscc({})",
    "function": "function({})",
    "loopnest": "function(loop-mssa({}))",
    "loop": "function(loop-mssa({}))",
}
_TINY_MODULE = (
    "define void @f(i1 %c) {\n  br label %loop\nloop:\n  br i1 %c, label %loop, label %end\nend:\n  ret void\n}\n"
)
_BETWEEN, _BETWEEN_IN_LOG = ",no-op-module,", "Running pass: NoOpModulePass on [module]\n"
_IN_LOG = re.compile(r"^ *(?:Running|Skipping) pass: (.+?) on ", re.MULTILINE)
_SECONDS = 60


class OptPass(NamedTuple):
    name: str
    level: str
    class_name: str = ""
    is_required: bool = True


def list_passes(opt: str) -> list[OptPass]:
    version = _run(opt, "--version")
    # Some passes do not parse without a target.
    target = [f"-mtriple={triple}" for triple in re.findall(r"Default target: (\S+)", version.stdout)]
    if "-opt-disable" not in _run(opt, "--help-hidden").stdout.replace("openmp-opt-disable", ""):
        raise UsageError(f"{opt} does not take -opt-disable, by which passcov switches passes off; LLVM 22's does")
    by_level: dict[str, list[OptPass]] = {}
    for pass_ in {pass_.name: pass_ for pass_ in _printed(opt)}.values():
        by_level.setdefault(pass_.level, []).append(pass_)
    with ThreadPoolExecutor() as threads:
        tried = threads.map(lambda passes: list(_tried([opt, *target], passes)), by_level.values())
        found = sorted(pass_ for passes in tried for pass_ in passes)
    # A second name for a class is switched, and logged, by the first.
    switched = {pass_.class_name for pass_ in found if not pass_.is_required}
    return [pass_ for pass_ in found if not (pass_.is_required and pass_.class_name in switched)]


def _printed(opt: str) -> Iterator[OptPass]:
    level = None
    for line in _run(opt, "--print-passes").stdout.splitlines():
        name = line.strip().partition("<")[0]
        if not line.startswith(" "):
            level = section[1].lower() if (section := _SECTION.fullmatch(line)) else None
        elif level and not _NO_TRANSFORMS.fullmatch(name):
            yield OptPass(name, level)


def _tried(opt: Sequence[str], passes: Sequence[OptPass]) -> Iterator[OptPass]:
    """All in one pipeline, and all switched off. One that runs all the same may end `opt`, which then starts again."""
    pipeline = "".join(_NESTING[pass_.level].format(pass_.name) + _BETWEEN for pass_ in passes).rstrip(",")
    flags = "-opt-disable=" + ",".join(pass_.name for pass_ in passes), "-opt-disable-enable-verbosity"
    log = _run(*opt, f"-passes={pipeline}", *flags, "-debug-pass-manager", "-disable-output").stderr
    parts = log.split(_BETWEEN_IN_LOG)[: len(passes)]
    if not _IN_LOG.search(log) and len(passes) > 1:  # one of them does not parse
        yield from _tried(opt, passes[: len(passes) // 2])
        yield from _tried(opt, passes[len(passes) // 2 :])
        return
    for pass_, part in zip(passes, parts, strict=False):
        classes = _IN_LOG.findall(part) or [""]
        # A loop pass comes after those that prepare its loop.
        class_name = classes[-1 if pass_.level.startswith("loop") else 0]
        yield pass_._replace(class_name=class_name, is_required=f"NOT running pass {pass_.name} on" not in part)
    if rest := passes[len(parts) :]:
        yield from _tried(opt, rest)


def _run(opt: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [opt, *arguments],
            input=_TINY_MODULE,
            cwd=folder,
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
            capture_output=True,
            errors="replace",
            timeout=_SECONDS,
        )
