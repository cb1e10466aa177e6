"""Takes a test process, or a Python process that a test starts, back to before a change."""

import os
from functools import partial

from ..model.config import OldVersion
from ..protocol import STAND_IN_PREFIX


def go_back_to(old: OldVersion) -> None:
    """From now on, the process reads the old files and starts the old programs. It must not have imported any yet."""
    from ..patches.for_old_files import read_old_files
    from ..patches.for_subprocess import replace_programs

    if old.paths:
        read_old_files(old.paths, old.store)
    if old.build:
        replace_programs(partial(old_program, old.build))


def old_program(build: str, program: str) -> str | None:
    """The program in the folder `build` that has this one's name, if there is one to take its place.

    A stand-in keeps its place, since it starts the old program itself.
    """
    if STAND_IN_PREFIX in program:
        return None
    old = os.path.join(build, os.path.basename(program))
    return old if os.path.isfile(old) and os.access(old, os.X_OK) else None
