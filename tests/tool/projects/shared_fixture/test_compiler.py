import unittest

import pytest
from compiler import optimize


@pytest.fixture(scope="session")
def compiled():
    return optimize(["nop", "inc"])


def test_first_user(compiled):
    assert "inc" in compiled


def test_second_user(compiled):
    assert compiled == ["inc"]


def test_user_by_request(request):
    assert request.getfixturevalue("compiled") == ["inc"]


class TestClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.compiled = optimize(["inc", "inc"])

    def test_a(self):
        self.assertTrue(self.compiled)

    def test_b(self):
        self.assertEqual(self.compiled, ["add2"])
