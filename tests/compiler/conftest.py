import pytest

pytest.register_assert_rewrite("compiler_checks")

from graphs import Builder  # noqa: E402


@pytest.fixture
def b():
    return Builder()
