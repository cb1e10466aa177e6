"""What tests may depend on outside the project: variables, installed packages, programs and their libraries."""

import os
import re
import stat
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..model.config import Config
from .stamps import digest

_PACKAGE_METADATA_SUFFIXES = (".dist-info", ".egg-info", ".egg-link", ".pth")
_SHELLS_OWN_VARIABLES = {"_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES"}
_LIBRARY = re.compile(r"=> (/.*) \(0x")
_PROGRAMS_IN_A_COMMAND = 200
_LDD_SECONDS = 30


def surroundings(config: Config) -> dict[str, str]:
    """A digest of each thing outside the project whose change makes a stored answer stale, by a name for messages.

    Those are Python, the installed packages, the environment's variables and the programs on `PATH`.
    """
    packages = installed_packages(config.root)
    digests = {
        "Python": sys.version,
        "an installed package": digest((path, status_of(str(path))) for path in packages),
    }
    for name, value in sorted(os.environ.items()):
        if name not in _SHELLS_OWN_VARIABLES:
            digests[f"the variable {name}"] = digest([value])
    # What a script or a native program starts in its turn cannot be seen.
    digests["a program on PATH"] = digest((path, status_of(path)) for path in _programs_on_path(config.root))
    return digests


def installed_packages(root: Path) -> list[Path]:
    """The metadata that an installer has left on `sys.path` for each package. Its names hold the versions."""
    folders = [Path(entry) for entry in sys.path if entry and os.path.isdir(entry) and Path(entry) != root]
    return sorted(
        path for folder in folders for path in folder.iterdir() if path.name.endswith(_PACKAGE_METADATA_SUFFIXES)
    )


def _programs_on_path(root: Path) -> list[str]:
    """Every program in the folders of `PATH`, but for those in the project, which the snapshot covers."""
    paths: list[str] = []
    for folder in {os.path.realpath(root / folder) for folder in os.get_exec_path()}:
        if not Path(folder).is_relative_to(root):
            with suppress(OSError):
                paths += (f"{folder}/{name}" for name in os.listdir(folder))
    return sorted(filter(_is_program, paths))


def programs_in_variables(config: Config) -> set[str]:
    """The programs that a variable names by their path, such as the compiler that a test's script is to start."""
    variables = {**os.environ, **dict(config.env)}
    values = (value for name, value in variables.items() if name not in _SHELLS_OWN_VARIABLES and "/" in value)
    return set(filter(_is_program, (os.path.join(config.root, value) for value in values)))


def _is_program(path: str) -> bool:
    return os.access(path, os.X_OK) and os.path.isfile(path)


def libraries_of(paths: Iterable[str]) -> set[str]:
    """The shared libraries that the native programs among these paths load. A rebuild may change only those."""
    programs = sorted(path for path in paths if _is_program(path) and _is_native(path))
    libraries: set[str] = set()
    for start in range(0, len(programs), _PROGRAMS_IN_A_COMMAND):
        words = ["ldd", *programs[start : start + _PROGRAMS_IN_A_COMMAND]]
        with suppress(OSError, subprocess.TimeoutExpired):
            done = subprocess.run(words, capture_output=True, stdin=subprocess.DEVNULL, timeout=_LDD_SECONDS)
            libraries.update(_LIBRARY.findall(os.fsdecode(done.stdout)))
    return libraries


def _is_native(program: str) -> bool:
    """Whether the program is an ELF binary, and not a script."""
    with suppress(OSError), open(program, "rb") as file:
        return file.read(4) == b"\x7fELF"
    return False


def status_of(path: str) -> tuple[object, ...] | None:
    """A value that changes whenever what the path leads to does. None where it leads nowhere.

    A folder goes by the visible names in it, because its time also changes when Python caches bytecode there.
    """
    try:
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            return tuple(sorted(name for name in os.listdir(path) if name[0] != "." and name != "__pycache__"))
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
