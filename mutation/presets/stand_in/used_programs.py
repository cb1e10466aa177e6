"""Tells which of the programs that a lit suite can reach its tests use. This runs in the test process.

A machine may have `mlir-opt` on its PATH beside a project's own tool, and its passes are then none of the project's.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...protocol import TEST_FILES_ATTRIBUTE

_COMMAND = re.compile(r"(?:RUN|DEFINE):(.*)")


def used_programs(stand_ins: Mapping[str, str], configs: Sequence[Any]) -> list[str]:
    """The programs that the tests of these lit configurations start. `stand_ins` has each program's stand-in.

    Those are the ones that a RUN line names, by itself or by a substitution. If none is named, helper scripts start
    the tool, and it is taken to be the nearest: in a substitution, or else in the first folder of PATH that has one.
    """
    if len(stand_ins) <= 1:
        return list(stand_ins)
    named: set[str] = set()
    for config in configs:
        commands = "\n".join(_commands_of(config))
        for program, stand_in in stand_ins.items():
            if any(re.search(pattern, commands) for pattern in _ways_to_name(stand_in, config)):
                named.add(program)
    if named:
        return [program for program in stand_ins if program in named]
    distances = {program: _distance(program, stand_in, configs) for program, stand_in in stand_ins.items()}
    nearest = min(distances.values())
    return [program for program in stand_ins if distances[program] == nearest]


def _commands_of(config: Any) -> Iterator[str]:
    """The RUN lines of a configuration's tests, and the lines by which they define substitutions of their own."""
    for file in getattr(config, TEST_FILES_ATTRIBUTE, ()):
        if os.path.isfile(file):  # a shard of a GoogleTest program has none
            yield from _COMMAND.findall(Path(file).read_text(encoding="utf-8", errors="replace"))


def _ways_to_name(stand_in: str, config: Any) -> set[str]:
    """Regular expressions for what starts this stand-in: its name, and each substitution that leads to it."""
    name = re.escape(os.path.basename(stand_in))
    patterns = {rf"(?<![\w.+-]){name}(?![\w.+-])"}
    unfollowed = list(patterns)
    while unfollowed:
        known = unfollowed.pop()
        more = {pattern for pattern, text in config.substitutions if re.search(known, str(text))} - patterns
        patterns |= more
        unfollowed += more
    return patterns


def _distance(program: str, stand_in: str, configs: Sequence[Any]) -> int:
    """How far the suite has to look for a program: 0 in a substitution, and else the number of its folder in PATH."""
    if any(stand_in in str(text) for config in configs for _, text in config.substitutions):
        return 0
    path = os.pathsep.join(config.environment.get("PATH", "") for config in configs)
    folders = [os.path.abspath(folder) for folder in path.split(os.pathsep)]
    folder = os.path.dirname(program)
    return 1 + (folders.index(folder) if folder in folders else len(folders))
