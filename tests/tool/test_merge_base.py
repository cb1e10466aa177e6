"""What `--since` asks of git."""

import pytest
from harness import Project

from passcov.project import git
from passcov.support.errors import UsageError


@pytest.fixture
def forked(project):
    """A branch that has added `ours.txt`, while `trunk` has added `theirs.txt`."""
    project.write("both.txt", "first").commit().call("git", "branch", "ours")
    project.write("theirs.txt", "").commit().call("git", "branch", "trunk")
    project.call("git", "checkout", "ours")
    return project.write("ours.txt", "").commit()


def test_a_change_starts_at_the_merge_base(forked):
    base = git.merge_base(forked.root, "trunk")
    assert git.changed_files(forked.root, base) == [forked.root / "ours.txt"]
    files = [forked.root / name for name in ("both.txt", "ours.txt")]
    assert git.contents_at(forked.root, base, files) == {files[0]: b"first"}


def test_a_ref_that_does_not_exist_is_refused(forked):
    with pytest.raises(UsageError, match="git knows no commit 'trunc'"):
        git.merge_base(forked.root, "trunc")


def test_a_shallow_clone_without_the_merge_base_is_refused(forked, tmp_path):
    forked.call("git", "clone", "--depth=1", "--no-single-branch", forked.root.as_uri(), str(tmp_path / "clone"))
    with pytest.raises(UsageError, match="too shallow"):
        git.merge_base(tmp_path / "clone", "origin/trunk")


def test_histories_that_never_meet_are_refused(forked):
    forked.call("git", "checkout", "--orphan", "apart")
    with pytest.raises(UsageError, match="never meet"):
        git.merge_base(forked.write("other.txt", "").commit().root, "trunk")


def test_the_variables_that_git_gives_a_hook_change_nothing(forked, monkeypatch):
    inner = Project(forked.root / "inner").write("new.txt", "")
    monkeypatch.setenv("GIT_DIR", str(forked.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(forked.root / ".git/index"))
    assert git.changed_files(inner.root, "HEAD") == [inner.root / "new.txt"]


def test_the_index_is_left_as_it_is(forked):
    index = forked.root / ".git/index"
    before = index.read_bytes(), index.stat().st_mtime_ns
    forked.write("both.txt", "first")
    assert git.changed_files(forked.root, "HEAD") == []
    assert (index.read_bytes(), index.stat().st_mtime_ns) == before
