"""What passcov asks of git. Outside a repository, or without git, the answers are empty."""

import os
import subprocess
from pathlib import Path

from ..support.errors import UsageError


def _git(root: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def _names(listing: str | None) -> list[str]:
    return listing.split("\0")[:-1] if listing else []


def tracked_files(root: Path) -> list[str]:
    return _names(_git(root, "ls-files", "-z"))


def commit(root: Path) -> str | None:
    return (_git(root, "rev-parse", "--verify", "HEAD") or "").strip() or None


def python_edits(root: Path) -> str:
    """The uncommitted changes to Python files."""
    return _git(root, "diff", "--no-ext-diff", "--no-color", "HEAD", "--", "*.py") or ""


def changed_files(root: Path, since: str) -> list[Path]:
    """Every file of the repository that differs from `since`, committed or not, new and deleted ones too."""
    top = (_git(root, "rev-parse", "--show-toplevel") or "").removesuffix("\n")
    if not top:
        raise UsageError("--since needs a git repository")
    base = _git(root, "rev-parse", "--verify", "--end-of-options", f"{since}^{{commit}}")
    if base is None:
        raise UsageError(f"--since: git knows no commit {since!r}; a shallow clone may need `git fetch` first")
    differing = _names(_git(Path(top), "diff", "--name-only", "--no-renames", "-z", base.strip(), "--"))
    untracked = _names(_git(Path(top), "ls-files", "--others", "--exclude-standard", "-z"))
    return [Path(top, name).resolve() for name in sorted({*differing, *untracked})]
