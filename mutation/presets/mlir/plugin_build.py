"""Builds passcov/mlir.h as a plugin for one release of MLIR, and keeps it in the user's cache folder."""

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ...support.files import INCLUDE_FOLDER

_SOURCE = INCLUDE_FOLDER / "passcov" / "mlir_plugin.cpp"
_HEADER = INCLUDE_FOLDER / "passcov" / "mlir.h"
_FLAGS = (
    *("-std=c++17", "-O1", "-DNDEBUG", "-fPIC", "-shared"),
    *("-fno-rtti", "-fno-exceptions"),  # LLVM may be built without them, and then lacks the symbols that they need
    "-Wl,-z,now",  # a symbol that the tool lacks is to fail the load, and not a test
)
_RELEASE_OF_TOOL = re.compile(r"LLVM version (\d\S*)")
_RELEASE_OF_HEADERS = re.compile(r'#define LLVM_VERSION_STRING "(.*)"')
# MLIR is one library, or else one for each part. A wheel's launcher may load others, such as libMLIRPythonSupport.
_LIBRARY = re.compile(r"calling init: (/.*/libMLIR(?:IR)?\.so[^/\s]*)$", re.MULTILINE)
_FOLDERS_IN_CMAKE = re.compile(r'set\((?:LLVM|MLIR)_INCLUDE_DIRS "(/.*)"\)')
_SECONDS_FOR_A_QUESTION = 120


class NoPluginError(Exception):
    """There can be no plugin for a tool. The message says why, and `remedy` what would change that."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.remedy = remedy


def built_plugin(program: str) -> Path:
    """The plugin for this MLIR tool. The first run compiles it, while any other that needs it waits."""
    found = _RELEASE_OF_TOOL.search(output_of([program, "--version"]))
    if found is None:
        raise NoPluginError("its --version names no release of LLVM")
    release = found[1]
    include_flags = [f"-I{folder}" for folder in header_folders(program, release)]
    compiler = _compiler()
    command = [*compiler, *_FLAGS, *include_flags]
    ingredients = [command, output_of([*compiler, "--version"]), _HEADER.read_bytes(), _SOURCE.read_bytes()]
    if release.endswith("git"):  # between two releases, the headers change while the number stays
        ingredients.append(str(os.stat(program).st_mtime_ns))
    digest = hashlib.sha256(repr(ingredients).encode()).hexdigest()[:16]
    plugin = _cache_folder() / f"mlir-{release}-{digest}.so"
    try:
        if not plugin.exists():
            _build_once(command, plugin)
    except OSError as error:
        cause = f"the plugin cannot be built in {plugin.parent} ({error.strerror})"
        raise NoPluginError(cause, "set XDG_CACHE_HOME to a folder that you can write to") from None
    return plugin


def header_folders(program: str, release: str) -> list[Path]:
    """The include folders of MLIR and LLVM in exactly this release. A plugin from any other may crash the tool."""
    major = release.partition(".")[0]
    other_release = None
    for prefix in _prefixes(program, major):
        folders = _include_folders(prefix)
        found = _release_of_headers(folders)
        if found == release:
            return folders
        other_release = other_release or found
    if _shared_library(program) is None:  # such a tool seldom exports what a plugin needs, so headers would not help
        raise NoPluginError("it uses no shared libMLIR, which a plugin needs")
    cause = f"the headers of MLIR {release} are not installed"
    if other_release:
        cause += f", only those of {other_release}"
    raise NoPluginError(cause, f"install those headers (on Debian, libmlir-{major}-dev and llvm-{major}-dev)")


def output_of(command: list[str]) -> str:
    """What a program answers to a question such as `--version`, or nothing if it cannot be run."""
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=_SECONDS_FOR_A_QUESTION, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def _prefixes(program: str, major: str) -> Iterator[Path]:
    """The installations and build trees that may have a program's headers: its own, its library's, the system's."""
    yield Path(program).resolve().parent.parent
    if library := _shared_library(program):
        yield library.parent.parent
    for name in (f"llvm-config-{major}", "llvm-config"):
        if path := shutil.which(name):
            yield Path(path).resolve().parent.parent


def _shared_library(program: str) -> Path | None:
    """The shared library from which a program has MLIR, or None if it has MLIR linked in.

    The loader is asked while the program runs, since that may be a script which starts the real tool.
    """
    found = _LIBRARY.search(output_of(["sh", "-c", 'LD_DEBUG=libs "$0" --version 2>&1', program]))
    return Path(found[1]).resolve() if found else None


def _include_folders(prefix: Path) -> list[Path]:
    """The include folders of an installation, or of a build tree, whose CMake files say where its sources are."""
    folders = [prefix / "include"]
    for file in ("llvm/LLVMConfig.cmake", "mlir/MLIRConfig.cmake"):
        for listed in _FOLDERS_IN_CMAKE.findall(_text_of(prefix / "lib/cmake" / file)):
            folders += map(Path, listed.split(";"))
    return list(dict.fromkeys(folders))


def _release_of_headers(folders: list[Path]) -> str | None:
    """The release of the headers in these include folders, or None unless both LLVM's and MLIR's are there."""
    if not any(os.path.isfile(folder / "mlir/IR/Action.h") for folder in folders):
        return None
    for folder in folders:
        if found := _RELEASE_OF_HEADERS.search(_text_of(folder / "llvm/Config/llvm-config.h")):
            return found[1]
    return None


def _text_of(file: Path) -> str:
    """The content of a file, or nothing if it is not there."""
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""


def _compiler() -> list[str]:
    """The command of the C++ compiler: that in CXX, or else the first of the usual names."""
    try:
        chosen = shlex.split(os.environ.get("CXX", ""))
    except ValueError as error:
        raise NoPluginError(f"CXX is no command ({error})", "correct CXX") from None
    if chosen and not shutil.which(chosen[0]):
        raise NoPluginError(f"CXX names {chosen[0]}, which is not installed", "correct CXX")
    if chosen:
        return chosen
    for name in ("c++", "g++", "clang++"):
        if shutil.which(name):
            return [name]
    raise NoPluginError("there is no C++ compiler to build passcov's plugin", "install g++ or set CXX")


def _cache_folder() -> Path:
    """Where plugins are kept from run to run. It is outside the project, and may be deleted between runs."""
    users_cache = os.environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(users_cache):
        users_cache = os.path.expanduser("~/.cache")
    return Path(users_cache, "passcov", "plugins")


def _build_once(command: list[str], plugin: Path) -> None:
    """Compiles the plugin, unless another run does so first. It gets its name only when it is whole."""
    plugin.parent.mkdir(parents=True, exist_ok=True)
    with plugin.with_suffix(".log").open("ab") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        if plugin.exists():
            return
        log.truncate(0)
        draft = plugin.with_suffix(".draft")
        whole_command = [*command, f"-I{INCLUDE_FOLDER}", str(_SOURCE), "-o", str(draft)]
        done = subprocess.run(whole_command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False)
        if done.returncode:
            raise NoPluginError(f"passcov's plugin does not compile (see {log.name})", "set CXX to another compiler")
        draft.replace(plugin)
