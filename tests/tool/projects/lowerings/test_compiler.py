import time

from compiler import compile_tree
from trees import Tree


def test_compiles_nothing():
    compile_tree(Tree([]))


def test_compiles():
    time.sleep(0.1)
    compile_tree(Tree(["x", "y"]))


def test_drops_nops():
    time.sleep(0.2)
    assert compile_tree(Tree(["x", "nop", "y"])) == "PUSH X\nPUSH Y"
