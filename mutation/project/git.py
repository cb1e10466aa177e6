"""What passcov asks of git, submodules included. Outside a repository, or without git, the answers are empty."""

import io
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import IO, NamedTuple

from ..support.errors import UsageError

_SUBMODULE, _LINK = "160000", "120000"  # as modes
_TAGS_OF_OVERLOOKED_FILES = "hsS"  # the tags of `git ls-files -v` for assume-unchanged and skip-worktree
_NAMES_IN_A_COMMAND = 200
# git gives these to its hooks. They would make every folder, and every submodule, pass for the top of one repository.
_HOOK_VARIABLES = frozenset({"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"})


class Tracked(NamedTuple):
    """What git's index says of one file."""

    repository: Path  # a folder of the repository or the submodule that has the file
    digest: str  # of what is staged
    is_overlooked: bool  # git has been told not to look at it


def _run_git(
    root: Path, *arguments: str, given: bytes = b"", index: str | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Runs git in a folder, with the input that is `given`, and perhaps with another file for its `index`.

    Where git cannot be started, that looks like a command that failed.
    """
    # What counts as changed must not depend on a clone's own settings.
    words = ["git", "-c", "diff.autoRefreshIndex=true", "-c", "core.fileMode=false", *arguments]
    variables = _environment(root) | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        return subprocess.run(words, cwd=root, env=variables, capture_output=True, input=given)
    except OSError as error:
        return subprocess.CompletedProcess(words, 1, b"", f"git does not start: {error.strerror}".encode())


def _environment(root: Path) -> dict[str, str]:
    """The variables for git in this folder. Where it can find the repository by itself, it is not told of one."""
    if not _is_in_a_checkout(root):
        return dict(os.environ)
    return {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}


def _is_in_a_checkout(root: Path) -> bool:
    return any((folder / ".git").exists() for folder in (root, *root.parents))


def _output(root: Path, *arguments: str, index: str | None = None) -> str | None:
    """What a git command prints, or None if it fails."""
    done = _run_git(root, *arguments, index=index)
    return None if done.returncode else os.fsdecode(done.stdout)


def _diff(root: Path, *arguments: str) -> str | None:
    """What `git diff` prints, or None if it fails. It gets a copy of the index, since it rewrites that file."""
    index = (_output(root, "rev-parse", "--git-path", "index") or "").removesuffix("\n")
    with tempfile.TemporaryDirectory(prefix="passcov-") as folder:
        copy = os.path.join(folder, "index")
        with suppress(OSError):  # a new repository has none
            shutil.copy2(root / index, copy)
        return _output(root, "-c", "core.splitIndex=false", "diff", *arguments, index=copy)


def _why_git_refuses(root: Path) -> str | None:
    """Why git will not read the repository that is here, such as that another user owns it."""
    if not _is_in_a_checkout(root):
        return None
    done = _run_git(root, "rev-parse", "--git-dir")
    return " ".join(os.fsdecode(done.stderr).removeprefix("fatal: ").split()) if done.returncode else None


def _names(listing: str | None) -> list[str]:
    """The items of a listing that git has printed with `-z`."""
    return listing.split("\0")[:-1] if listing else []


def _is_checkout(folder: Path) -> bool:
    """Whether the folder is the top of a repository or of a submodule, and not only a link to one."""
    return (folder / ".git").exists() and not folder.is_symlink()


def _index(folder: Path) -> tuple[dict[str, Tracked], list[str]]:
    """The files below the folder that its own repository tracks, and its submodules."""
    files = {}
    submodules = []
    for line in _names(_output(folder, "ls-files", "--stage", "-v", "-z")):
        about, _, name = line.partition("\t")
        tag, mode, digest, _ = about.split(" ")
        if mode == _SUBMODULE:
            submodules.append(name)
        else:
            files[name] = Tracked(folder, digest, tag in _TAGS_OF_OVERLOOKED_FILES)
    return files, submodules


def _untracked(folder: Path) -> list[str]:
    """The files below the folder that its own repository neither tracks nor ignores by a `.gitignore`.

    A repository that is no submodule is one name, which ends in a slash. A clone's own exclusions do not count.
    """
    return _names(_output(folder, "ls-files", "--others", "--exclude-per-directory=.gitignore", "-z"))


class Checkout:
    """What git knows of the files below a folder, each by its path from there."""

    def __init__(self, folder: Path) -> None:
        """Reads git's index for the folder and its submodules into `tracked`. The rest is asked for when needed."""
        self._folder = folder
        self._own, names = _index(folder)
        self._submodules = {name: Checkout(folder / name) for name in names if _is_checkout(folder / name)}
        self.tracked = dict(self._own)
        for prefix, submodule in self._submodules.items():
            self.tracked.update((f"{prefix}/{name}", file) for name, file in submodule.tracked.items())

    @cached_property
    def untracked(self) -> frozenset[str]:
        """The files that are neither tracked nor ignored."""
        names = set()
        for name in _untracked(self._folder):
            if not name.endswith("/"):
                names.add(name)
            elif _is_checkout(self._folder / name):
                inner = Checkout(self._folder / name)
                names.update(name + file for file in inner.untracked.union(inner.tracked))
        for prefix, submodule in self._submodules.items():
            names.update(f"{prefix}/{name}" for name in submodule.untracked)
        return frozenset(names)

    @cached_property
    def commit(self) -> str | None:
        """The hash of HEAD. None outside git, before the first commit, and where git tracks nothing here."""
        head = _output(self._folder, "rev-parse", "--verify", "HEAD") if self.tracked else None
        return head.strip() if head else None

    @cached_property
    def edited(self) -> frozenset[str]:
        """The tracked files that have uncommitted changes."""
        return frozenset(self.differing_from(self.commit) if self.commit else ())

    @staticmethod
    def with_status(folder: Path) -> "Checkout":
        """A checkout that has its `edited` and `untracked` files listed now, before any test can change them.

        Each has git walk the tree, so this is worth running in a thread.
        """
        checkout = Checkout(folder)
        if checkout.tracked:
            _ = checkout.edited, checkout.untracked
        return checkout

    def is_ignored(self, name: str) -> bool:
        """Whether git ignores this file, which must have been there when `untracked` was first asked.

        Nothing is ignored where git tracks nothing, as in a project that another one ignores as a whole.
        """
        return bool(self.tracked) and name not in self.tracked and name not in self.untracked

    def differing_from(self, commit: str) -> set[str]:
        """The tracked files that differ from the commit's, and those that only one side has."""
        options = "--name-only", "--no-renames", "--relative", "--ignore-submodules=dirty", "-z"
        listing = _diff(self._folder, *options, commit, "--")
        if listing is None:  # a submodule's clone may lack the commit
            return set(self.tracked)
        names = set(_names(listing)).union(self._edited_but_overlooked()).difference(self._submodules)
        for prefix, submodule in self._submodules.items():
            inner = _commit_of_submodule(self._folder, commit, prefix)
            differing = submodule.differing_from(inner) if inner else submodule.tracked
            names.update(f"{prefix}/{name}" for name in differing)
        return names

    def _edited_but_overlooked(self) -> Iterator[str]:
        """The edited files that `git diff` misses, because they are marked assume-unchanged or skip-worktree."""
        overlooked = (name for name, file in self._own.items() if file.is_overlooked)
        present = [name for name in overlooked if (self._folder / name).is_file()]
        for start in range(0, len(present), _NAMES_IN_A_COMMAND):
            names = present[start : start + _NAMES_IN_A_COMMAND]
            digests = (_output(self._folder, "hash-object", "--", *names) or "").split()
            yield from (name for name, digest in zip_longest(names, digests) if digest != self._own[name].digest)


def _commit_of_submodule(folder: Path, commit: str, name: str) -> str | None:
    """The commit that the submodule `name` was at in a commit of the repository around it. None if it had none."""
    inner = _output(folder, "rev-parse", "--verify", "--end-of-options", f"{commit}:./{name}")
    return inner.strip() if inner else None


def write_blob(repository: Path, digest: str, file: IO[bytes]) -> None:
    """Writes the bytes that git stores under a digest, with no filter applied. Writes nothing if it has none."""
    words = ["git", "cat-file", "blob", digest]
    with suppress(OSError):
        quiet = subprocess.DEVNULL
        subprocess.run(words, cwd=repository, env=_environment(repository), stdin=quiet, stdout=file, stderr=quiet)


def _top_of_repository(root: Path) -> Path:
    """The top folder of the repository that `root` is in. It is an error for `--since` that there is none."""
    top = (_output(root, "rev-parse", "--show-toplevel") or "").removesuffix("\n")
    if not top:
        raise UsageError(": ".join(filter(None, ["--since needs a git repository", _why_git_refuses(root)])))
    return Path(top).resolve()


def merge_base(root: Path, since: str) -> str:
    """The commit from which the working tree has parted with the ref `since`: their last common ancestor."""
    _top_of_repository(root)
    commit = _output(root, "rev-parse", "--verify", "--end-of-options", f"{since}^{{commit}}")
    if commit is None:
        raise UsageError(f"--since: git knows no commit {since!r}; a shallow clone may need `git fetch` first")
    if base := _output(root, "merge-base", commit.strip(), "HEAD"):
        return base.strip()
    if _output(root, "rev-parse", "--is-shallow-repository") == "true\n":
        raise UsageError(
            f"--since: this clone is too shallow to hold the merge base of {since!r} and HEAD; "
            "run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
        )
    raise UsageError(f"--since: {since!r} and HEAD have no merge base, since their histories never meet")


def contents_at(root: Path, commit: str, files: Iterable[Path]) -> dict[Path, bytes]:
    """What these files held at a commit of the repository that `root` is in. Those that were not there are left out.

    A file in a submodule is read from the commit that the submodule was then at.
    """
    return _contents_in(_top_of_repository(root), commit, files)


def _contents_in(repository: Path, commit: str, files: Iterable[Path]) -> dict[Path, bytes]:
    """What these files held at a commit of one repository or submodule, and of the submodules in it."""
    files_in: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        if file.is_relative_to(repository):
            inner = (folder for folder in reversed(file.parents) if repository in folder.parents)
            files_in[next(filter(_is_checkout, inner), repository)].append(file)
    contents = _blobs(repository, commit, files_in.pop(repository, []))
    for submodule, own_files in files_in.items():
        if inner_commit := _commit_of_submodule(repository, commit, str(submodule.relative_to(repository))):
            contents |= _contents_in(submodule, inner_commit, own_files)
    return contents


def _blobs(repository: Path, commit: str, files: Iterable[Path]) -> dict[Path, bytes]:
    """What the repository itself stores for these files at a commit, all read by one process."""
    wanted = set(files)
    digests = {}
    for line in _names(_output(repository, "ls-tree", "-r", "-z", "--full-tree", commit) if wanted else ""):
        about, _, name = line.partition("\t")
        mode, kind, digest = about.split(" ")
        if kind == "blob" and mode != _LINK and repository / name in wanted:
            digests[repository / name] = digest
    requests = "".join(f"{digest}\n" for digest in digests.values())
    answers = io.BytesIO(_run_git(repository, "cat-file", "--batch", given=requests.encode()).stdout)
    contents = {}
    for file in digests:
        header = answers.readline().split()
        if header[1:2] != [b"blob"]:
            raise UsageError(f"--since: git cannot read {file} at {commit}; a partial clone may need `git fetch` first")
        contents[file] = answers.read(int(header[2]))
        answers.readline()
    return contents


def changed_files(root: Path, commit: str) -> list[Path]:
    """Every file of the repository that differs from the commit, committed or not, new and deleted ones too."""
    top = _top_of_repository(root)
    checkout = Checkout(top)
    # Here a person's own exclusions do count, as they do in `git status`.
    excluded = _names(_output(top, "ls-files", "--others", "--exclude-standard", "--ignored", "--directory", "-z"))
    folders = tuple(name for name in excluded if name.endswith("/"))
    untracked = {name for name in checkout.untracked.difference(excluded) if not name.startswith(folders)}
    return [top / name for name in sorted(checkout.differing_from(commit) | untracked)]
