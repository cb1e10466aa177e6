"""Finds the lit suite of a native tool in a project, for `passcov init`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..project.stamps import project_files

_IR_SUFFIXES = (".ll", ".mir", ".mlir")
_MOST_SAMPLED = 50  # how many of a folder's files are read, to see whether they run the tool
_LEAST_SHARE = 1 / 3  # of those; a suite also tests its project's other tools
_VENDORED = ("third_party", "third-party", "thirdparty", "3rdparty", "external", "externals", "_deps")


@dataclass(frozen=True)
class SuiteFinder:
    """A preset's `find_tests`. It knows a suite by the RUN lines of a sample of its IR files."""

    tool: str  # a regular expression for the program's name
    # If a suite has any of these folders, it is laid out as the tool's own, and its other folders test other tools.
    folders: tuple[str, ...] = ()

    def __call__(self, root: Path) -> tuple[str, ...]:
        """lit's arguments for the project's largest suite of the tool, or none if it has no such suite."""
        files = [file for file in project_files(root) if file.suffix in _IR_SUFFIXES or file.name.startswith("lit.")]
        suites = [file.parent for file in files if file.name in ("lit.cfg", "lit.cfg.py")]
        own_suites = sorted((suite for suite in suites if not _is_vendored(suite, root)), key=_depth)
        sizes = {suite: self._sizes_of_folders(suite, files, root) for suite in own_suites}
        if not any(sizes.values()):
            return ()
        suite = max(sizes, key=lambda suite: sum(sizes[suite].values()))
        built = _built_folder(suite, files)
        return tuple((built / folder).relative_to(root).as_posix() for folder in sizes[suite])

    def _sizes_of_folders(self, suite: Path, files: Sequence[Path], root: Path) -> dict[str, int]:
        """The suite's folders that test the tool, each with its number of IR files. `""` is the whole suite."""
        folders = [name for name in self.folders if (suite / name).is_dir()] or [""]
        runs_tool = re.compile(rf"RUN:(.*[\s|])?%?\{{?(?=\w)(?P<tool>{self.tool})(-\d+)?\}}?\s".encode())
        sizes = {}
        for folder in folders:
            tests = [file for file in files if file.suffix in _IR_SUFFIXES and file.is_relative_to(suite / folder)]
            sample = [file for file in tests[:: 1 + len(tests) // _MOST_SAMPLED] if file.is_file()]
            tools = [found["tool"].decode() for file in sample if (found := runs_tool.search(file.read_bytes()))]
            if sum(not _is_python_command(tool, root) for tool in tools) > _LEAST_SHARE * len(sample):
                sizes[folder] = len(tests)
        return sizes


def _is_python_command(tool: str, root: Path) -> bool:
    """Whether the project installs the tool as a Python script. Its passes are then in Python, whatever its IR is."""
    declaration = re.compile(rf"""(?<![\w-]){re.escape(tool)}["']?\s*=\s*["']?[\w.]+:""")
    files = [root / name for name in ("pyproject.toml", "setup.cfg", "setup.py")]
    return any(
        declaration.search(file.read_text(encoding="utf-8", errors="replace")) for file in filter(Path.is_file, files)
    )


def _is_vendored(suite: Path, root: Path) -> bool:
    """Whether the suite is another project's, such as that of the LLVM which a compiler has as a submodule."""
    folders = [folder for folder in (suite, *suite.parents) if root in folder.parents]
    return any(folder.name in _VENDORED or (folder / ".git").exists() for folder in folders)


def _built_folder(suite: Path, files: Sequence[Path]) -> Path:
    """The suite's folder in a build, or else its own. Only the build's configuration knows where the tools are."""
    sites = [file for file in files if file.name in ("lit.site.cfg", "lit.site.cfg.py")]
    reference = f"{suite.name}/lit.cfg"
    built = [site.parent for site in sites if reference in site.read_text(encoding="utf-8", errors="replace")]
    # Where several suites have the same name, as `llvm/test` and `mlir/test`, the folder above tells them apart.
    nearer = f"{suite.parent.name}/{reference}"
    surer = [site.parent for site in sites if nearer in site.read_text(encoding="utf-8", errors="replace")]
    return min(surer or built, key=_depth, default=suite)


def _depth(folder: Path) -> int:
    return len(folder.parts)
