"""The registries that a subject comes from. Each class is one form of `[source]` in a `subject.toml`."""

import os
import re
import shutil
from pathlib import Path

import msgspec

from .project import Project, SubjectError, read_outcomes, run_command

_APT_CONFIGURATION = Path("/etc/apt")


class _Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="registry"):
    """Where a compiler and its tests come from, and the Python packages that the tests need."""

    requirements: tuple[str, ...]

    def provide_tools(self) -> None:
        """Makes sure of the programs that lie outside the subject's folder, and so can vanish from under it."""


class PyPiSource(_Source, frozen=True, tag="pypi"):
    """A compiler in Python, whose source package on PyPI holds its tests."""

    package: str
    version: str
    extras: tuple[str, ...] = ()

    def unpack(self, project: Project, downloads: Path) -> None:
        """Unpacks the source into the project's root, and installs it from there, so that an edit takes effect."""
        archive = _download_source_package(self.package, self.version, project, downloads)
        run_command("tar", "--extract", "--file", archive, "--strip-components=1", cwd=project.root)

        target = f".[{','.join(self.extras)}]" if self.extras else "."
        install = ("install", "--editable", target, *self.requirements)
        # Some builds ask git for their version, and a source package has no history.
        variables = os.environ | {"SETUPTOOLS_SCM_PRETEND_VERSION": self.version}
        run_command(project.python, "-m", "pip", *install, cwd=project.root, env=variables)


class WheelSource(_Source, frozen=True, tag="pypi-wheel"):
    """A compiler whose wheel on PyPI is used, since it has compiled parts or no source package.

    `folder` is the wheel's package of modules. Where the tests are not in it, `from_source_package` names their folders
    and files in the source package of the same version.
    """

    package: str
    version: str
    folder: str
    from_source_package: tuple[str, ...] = ()

    def unpack(self, project: Project, downloads: Path) -> None:
        """Installs the wheel, and moves its modules into the project's root, where a checkout would have them."""
        project.install("--only-binary", self.package, f"{self.package}=={self.version}", *self.requirements)
        [site_packages] = project.python.parents[1].glob("lib/*/site-packages")
        shutil.move(site_packages / self.folder, project.root)
        (site_packages / "subject.pth").write_text(f"{project.root}\n", encoding="utf-8")
        if not self.from_source_package:
            return
        archive = _download_source_package(self.package, self.version, project, downloads)
        top = archive.name.removesuffix(".tar.gz")
        members = [f"{top}/{member}" for member in self.from_source_package]
        run_command("tar", "--extract", "--file", archive, "--strip-components=1", *members, cwd=project.root)


def _download_source_package(package: str, version: str, project: Project, downloads: Path) -> Path:
    """Has pip download a source package into the empty folder `downloads`, and gives the archive."""
    download = ("download", "--no-deps", "--no-binary", package, f"{package}=={version}")
    run_command(project.python, "-m", "pip", *download, cwd=downloads)
    [archive] = downloads.iterdir()
    return archive


class DebianSource(_Source, frozen=True, tag="debian"):
    """A native compiler in Debian's binary packages, with lit tests from one of Debian's source packages.

    `members` are the tests to take, as patterns below `folder` of the source's archive. The source may be of an older
    release than the binaries, so only the tests that pass are kept. There must be `passing_tests` of them.
    """

    packages: tuple[str, ...]
    tools: tuple[str, ...]
    source_package: str
    folder: str
    members: tuple[str, ...]
    passing_tests: int

    def provide_tools(self) -> None:
        """Installs the binary packages if one of their tools is missing. Without root, says what to install."""
        missing = [tool for tool in self.tools if not shutil.which(tool)]
        if not missing:
            return
        install = ("apt-get", "install", "--yes", "--no-install-recommends", *self.packages)
        if os.geteuid() != 0 or not shutil.which("apt-get"):
            raise SubjectError(f"{missing[0]} is not on PATH; on Debian 12, run `{' '.join(install)}` as root")
        run_command("apt-get", "update", cwd=Path.cwd())
        run_command(*install, cwd=Path.cwd(), env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})

    def unpack(self, project: Project, downloads: Path) -> None:
        """Makes a lit suite in the project's `tests`, with the `lit.cfg.py` that stands beside its configuration."""
        project.install(*self.requirements)
        archive = self._download_source(downloads)
        suite = project.root / "tests"
        suite.mkdir()
        patterns = [f"*/{self.folder}/{member}" for member in self.members]
        depth = 1 + len(Path(self.folder).parts)
        run_command(
            "tar", "--extract", "--file", archive, f"--strip-components={depth}", "--wildcards", *patterns, cwd=suite
        )
        shutil.copyfile(project.config.with_name("lit.cfg.py"), suite / "lit.cfg.py")
        self._keep_passing_tests(project, report=downloads / "lit.json")

    def _download_source(self, downloads: Path) -> Path:
        """Downloads the source package, and gives its upstream archive.

        Few systems list source packages. So apt gets lists and a state of its own, which also needs no root.
        """
        _write_source_lists(downloads / "sources")
        (downloads / "lists/partial").mkdir(parents=True)
        apt = [
            "apt-get",
            f"-oDir::Etc::SourceList={os.devnull}",
            f"-oDir::Etc::SourceParts={downloads / 'sources'}",
            f"-oDir::State::Lists={downloads / 'lists'}",
            f"-oDir::Cache={downloads}",
        ]
        run_command(*apt, "update", cwd=downloads)
        run_command(*apt, "source", "--download-only", self.source_package, cwd=downloads)
        [archive] = downloads.glob("*.orig.tar.xz")
        return archive

    def _keep_passing_tests(self, project: Project, report: Path) -> None:
        """Runs the suite, and deletes each test that does not pass. lit writes its outcomes to `report`."""
        project.time("lit", "--output", report, "tests", may_exit_with=1)
        outcomes = read_outcomes(report)
        for test, has_passed in outcomes.items():
            if not has_passed:
                _suite, _, path = test.partition(" :: ")
                (project.root / "tests" / path).unlink()
        passing = sum(outcomes.values())
        if passing != self.passing_tests:
            raise SubjectError(
                f"{passing} tests pass, and the answers are for {self.passing_tests}; "
                f"check that {', '.join(self.packages)} are what is installed"
            )


def _write_source_lists(folder: Path) -> None:
    """Writes the system's lists of apt repositories into `folder`, changed to offer sources in place of binaries."""
    folder.mkdir()
    for pattern in ("sources.list", "sources.list.d/*.list", "sources.list.d/*.sources"):
        for file in _APT_CONFIGURATION.glob(pattern):
            text = file.read_text(encoding="utf-8")
            text = re.sub(r"(?m)^deb\s", "deb-src ", text)
            text = re.sub(r"(?m)^Types:.*", "Types: deb-src", text)
            (folder / file.name).write_text(text, encoding="utf-8")


Source = PyPiSource | WheelSource | DebianSource
