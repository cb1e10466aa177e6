import unittest

from compiler import optimize


class TestCases(unittest.TestCase):
    def test_parent(self):
        for program, expected in [(["inc"], ["inc"]), (["nop"], []), ([], [])]:
            with self.subTest(program=program):
                self.assertEqual(optimize(program), expected)
