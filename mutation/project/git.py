"""What passcov asks of git. Outside a repository, or without git, the answers are empty."""

import os
import subprocess
from pathlib import Path

from ..support.errors import UsageError


def _ask(root: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    # What counts as changed must not depend on a clone's own settings.
    words = ["git", "-c", "diff.autoRefreshIndex=true", "-c", "core.fileMode=false", *arguments]
    try:
        return subprocess.run(words, cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError as error:
        return subprocess.CompletedProcess(words, 1, b"", f"git does not start: {error.strerror}".encode())


def _git(root: Path, *arguments: str) -> str | None:
    done = _ask(root, *arguments)
    return None if done.returncode else os.fsdecode(done.stdout)


def refusal(root: Path) -> str | None:
    """Why git will not read the repository that is here, such as that another user owns it."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    done = _ask(root, "rev-parse", "--git-dir")
    return " ".join(os.fsdecode(done.stderr).removeprefix("fatal: ").split()) if done.returncode else None


def _names(listing: str | None) -> list[str]:
    return listing.split("\0")[:-1] if listing else []


def tracked_files(root: Path) -> list[str]:
    return _names(_git(root, "ls-files", "-z"))


def commit(root: Path) -> str | None:
    return (_git(root, "rev-parse", "--verify", "HEAD") or "").strip() or None


def edited_files(root: Path) -> list[str]:
    """The tracked files below `root` that have uncommitted changes."""
    return _names(_git(root, "diff", "--name-only", "--no-renames", "--relative", "-z", "HEAD", "--"))


def new_files(root: Path) -> list[str]:
    return _names(_git(root, "ls-files", "--others", "--exclude-per-directory=.gitignore", "-z"))


def content_at(commit: str, file: Path) -> bytes:
    """Empty for a file that was not there."""
    folder = next(filter(Path.is_dir, file.parents))  # its own may be gone
    return _ask(folder, "cat-file", "blob", "--end-of-options", f"{commit}:./{file.relative_to(folder)}").stdout


def changed_files(root: Path, since: str) -> list[Path]:
    """Every file of the repository that differs from `since`, committed or not, new and deleted ones too."""
    top = (_git(root, "rev-parse", "--show-toplevel") or "").removesuffix("\n")
    if not top:
        raise UsageError(": ".join(filter(None, ["--since needs a git repository", refusal(root)])))
    base = _git(root, "rev-parse", "--verify", "--end-of-options", f"{since}^{{commit}}")
    if base is None:
        raise UsageError(f"--since: git knows no commit {since!r}; a shallow clone may need `git fetch` first")
    differing = _names(_git(Path(top), "diff", "--name-only", "--no-renames", "-z", base.strip(), "--"))
    untracked = _names(_git(Path(top), "ls-files", "--others", "--exclude-standard", "-z"))
    return [Path(top, name).resolve() for name in sorted({*differing, *untracked})]
