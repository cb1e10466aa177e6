"""Gets passcov's action handler, passcov/mlir.h, into an MLIR tool, since nothing else reaches rewrite patterns.

The tool may have it compiled in, or may load it as a plugin. Either is tried on the tool before it is believed: to
MLIR, a plugin that does not load is no error.
"""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ...protocol.trace import FILE_VARIABLE, HELLO, OFF_VARIABLE, WATCH_VARIABLE
from .plugin_build import NoPluginError, built_plugin, output_of

_COMPILE_IN = "compile <passcov/mlir.h>, from `passcov --include-dir`, into the tool, and call passcov::watch(registry)"
_REPLACED = "unseen"  # what the handler writes where another takes its place
_SECONDS_FOR_A_PROBE = 120


class Handler(NamedTuple):
    """Whether the handler is at work in one program, and what that takes."""

    flags: tuple[str, ...] = ()  # for each call. There are none where it is compiled in.
    is_active: bool = False
    advice: str = ""  # why it is not, and how to get the patterns


def handler_for(program: str) -> Handler:
    """Finds the way to this program's patterns, and builds the plugin if that is the way."""
    flags: tuple[str, ...] = ()
    trace = _trace_of_probe(program, flags)
    if HELLO not in trace:
        try:
            flags = _flags_for_plugin(program)
        except NoPluginError as error:
            remedy = f"{error.remedy}, or {_COMPILE_IN}" if error.remedy else _COMPILE_IN
            return _without_patterns(program, str(error), remedy)
        trace = _trace_of_probe(program, flags)
    if HELLO not in trace:
        return _without_patterns(program, "it does not load plugins, perhaps as it is linked statically", _COMPILE_IN)
    if _REPLACED in trace:
        remedy = f"leave that out where {FILE_VARIABLE} is set"
        return _without_patterns(program, "it registers an action handler of its own", remedy)
    return Handler(flags, is_active=True)


def _flags_for_plugin(program: str) -> tuple[str, ...]:
    """The flag that has the program load the plugin, which is built now if the cache lacks it."""
    if "--load-dialect-plugin" not in output_of([program, "--help-hidden"]):
        raise NoPluginError("it has no --load-dialect-plugin")
    return (f"--load-dialect-plugin={built_plugin(program)}",)


def _without_patterns(program: str, cause: str, remedy: str) -> Handler:
    """No handler, with the sentences that tell the user so."""
    name = os.path.basename(program)
    return Handler(advice=f"The rewrite patterns of {name} are left out: {cause}. To get the patterns, {remedy}.")


def _trace_of_probe(program: str, flags: tuple[str, ...]) -> list[str]:
    """The lines that the program writes to the trace when it is watched on an empty input. A failure has none."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace")
        trace.touch()
        environment = {**os.environ, FILE_VARIABLE: str(trace), OFF_VARIABLE: "", WATCH_VARIABLE: "1"}
        try:
            subprocess.run(
                [program, *flags],
                input=b"",
                capture_output=True,
                cwd=folder,
                env=environment,
                timeout=_SECONDS_FOR_A_PROBE,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return []
        return trace.read_text(encoding="utf-8", errors="replace").splitlines()
