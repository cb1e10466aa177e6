import pytest
from harness import Project


@pytest.fixture
def project(tmp_path):
    """An empty project, to `write` files into or to `copy` one from `projects/`."""
    root = tmp_path / "project"
    root.mkdir()
    return Project(root)
