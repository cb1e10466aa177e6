import importlib
import sys


def test_imports_again():
    del sys.modules["compiler"]
    assert importlib.import_module("compiler").optimize(["inc", "inc"]) == ["add2"]
