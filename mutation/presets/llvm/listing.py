"""Asks `opt` which passes it has, by what names each is known in its logs, and which of them it can skip."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

from ...support.errors import UsageError
from .facts import Facts
from .logs import legacy_pipeline_in
from .names import is_transform

_SECTION = re.compile(r"(Module|CGSCC|Function|LoopNest|Loop) passes( with params)?:")
_LEGACY_SECTION = re.compile(r"^  Optimizations available.*\n((?:      .*\n)*)", re.MULTILINE)
_LEGACY_PASS = re.compile(r"--(\S+) +- (.*)")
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

WHAT_TO_INSTALL = "install LLVM 22 or later, as by `apt install llvm-22 llvm-22-tools`"


class OptPass(NamedTuple):
    """One pass of `opt`."""

    name: str  # as `-passes=` takes it
    level: str  # what it runs on: a key of `_NESTING`
    class_name: str = ""  # as `opt` logs it, or empty if it could not be made to run
    is_required: bool = True  # `-opt-disable` does not skip it


def inspect_opt(opt: str) -> Facts:
    """The facts of an `opt`. Raises UsageError if it is too old to switch passes off."""
    _check_switch(opt)
    return _facts_of_opt(os.path.realpath(opt))


def inspect_llc(llc: str) -> Facts:
    """The facts of an `llc`, which lists no passes itself. Raises UsageError if it is too old to switch them off."""
    _check_switch(llc)
    facts = facts_beside(llc, "llc")
    facts["usual"] = sorted(_usual_passes_of_llc(llc))
    return facts


def facts_beside(program: str, tool: str) -> Facts:
    """The facts of a program with LLVM's passes in it, from the `opt` of the same build, if there is one."""
    opt = os.path.join(os.path.dirname(os.path.realpath(program)), "opt")
    if not os.access(opt, os.X_OK):
        return Facts(tool=tool, levels={}, required=[], names_of_class={}, legacy={}, other_names={}, usual=[])
    facts = _facts_of_opt(opt).copy()
    facts["tool"] = tool
    return facts


def shared_names(facts: Facts) -> list[str]:
    """The passes that share their class with another, so that `-opt-disable` cannot tell them apart."""
    groups = [names for class_name, names in facts["names_of_class"].items() if class_name and len(names) > 1]
    return [name for names in groups for name in names]


def _usual_passes_of_llc(llc: str) -> set[str]:
    """The flags of the passes that `llc` runs for its default target. `opt` has only some of them in its help."""
    return legacy_pipeline_in(_run(llc, "-O3", "-debug-pass=Arguments", "-o", os.devnull).stderr)


def _check_switch(program: str) -> None:
    if not re.search(r"^ +--?opt-disable=", _help_of(os.path.realpath(program)), re.MULTILINE):
        raise UsageError(
            f"{program} does not take -opt-disable, by which passcov switches passes off; {WHAT_TO_INSTALL}"
        )


@cache
def _help_of(program: str) -> str:
    return _run(program, "--help-hidden").stdout


@cache
def _facts_of_opt(opt: str) -> Facts:
    """Asks `opt` for all that the preset needs to know of its passes. `Facts` says what each part means."""
    passes = _without_borrowed_classes(_list_passes(opt))
    names_of_class: dict[str, list[str]] = {}
    for pass_ in sorted(passes, key=lambda pass_: pass_.is_required):  # the name that the flag knows comes first
        names_of_class.setdefault(pass_.class_name, []).append(pass_.name)
    # A pass that ignores the flag under its own name is not required if the flag stops its class under another.
    switchable_classes = {pass_.class_name for pass_ in passes if not pass_.is_required} - {""}
    required = [pass_.name for pass_ in passes if pass_.is_required and pass_.class_name not in switchable_classes]
    legacy = _legacy_passes(opt)
    return Facts(
        tool="opt",
        levels={pass_.name: pass_.level for pass_ in passes},
        required=required,
        names_of_class=names_of_class,
        legacy=legacy,
        other_names=_likely_loop_passes(legacy),
        usual=[],
    )


def _legacy_passes(opt: str) -> dict[str, str]:
    """The description of each pass of the legacy pass manager, by its flag, as `opt`'s help has them."""
    section = "".join(_LEGACY_SECTION.findall(_help_of(opt)))
    return dict(_LEGACY_PASS.findall(section))


def _likely_loop_passes(legacy: dict[str, str]) -> dict[str, str]:
    """The legacy passes that `-opt-disable` may know by their descriptions, as it does those that run on loops.

    The help does not say which those are, and a second name does no harm to any other. The flag splits at commas.
    """
    return {flag: text for flag, text in legacy.items() if "loop" in text.lower() and "," not in text}


def _list_passes(opt: str) -> list[OptPass]:
    """The transforms of this `opt`, by name."""
    # Some passes do not parse without a target.
    triples = re.findall(r"Default target: (\S+)", _run(opt, "--version").stdout)
    command = [opt, *(f"-mtriple={triple}" for triple in triples)]
    by_name = {pass_.name: pass_ for pass_ in _printed_passes(opt)}
    by_level: dict[str, list[OptPass]] = {}
    for pass_ in by_name.values():
        by_level.setdefault(pass_.level, []).append(pass_)
    with ThreadPoolExecutor() as threads:
        tried = threads.map(lambda passes: _try_switching_off(command, passes), by_level.values())
        return sorted(pass_ for passes in tried for pass_ in passes)


def _printed_passes(opt: str) -> Iterator[OptPass]:
    """The name and the level of each transform in `opt --print-passes`."""
    level = None
    for line in _run(opt, "--print-passes").stdout.splitlines():
        if not line.startswith(" "):
            section = _SECTION.fullmatch(line)
            level = section[1].lower() if section else None
            continue
        name = line.strip().partition("<")[0]
        if level and is_transform(name):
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


def _without_borrowed_classes(passes: Sequence[OptPass]) -> list[OptPass]:
    """The passes, with the C++ class blanked wherever the log gave that of another pass.

    A name that stands for a list of loop passes logs no line itself. The last line of its log is then that of a pass
    which prepares loops, and which shows by being of another level.
    """
    level_of = {pass_.class_name: pass_.level for pass_ in passes if not pass_.is_required}
    return [
        pass_ if level_of.get(pass_.class_name, pass_.level) == pass_.level else pass_._replace(class_name="")
        for pass_ in passes
    ]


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
