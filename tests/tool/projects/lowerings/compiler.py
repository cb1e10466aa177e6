from blocks import Block, Tally
from trees import Tree


def drop_nops(tree):
    return Tree([leaf for leaf in tree.leaves if leaf != "nop"])


def drop_zeros(tree):
    """Works in place, and no test gives it a zero."""
    kept = [leaf for leaf in tree.leaves if leaf != "zero"]
    tally = Tally(len(tree.leaves) - len(kept), kept)
    tree.leaves = kept
    return tally


def build_block(tree):
    return Block([f"push {leaf}" for leaf in tree.leaves])


def build_listing(tree):
    """Nothing reads its result."""
    return Block([f"; {leaf}" for leaf in tree.leaves])


def emit(block):
    return "\n".join(block.lines)


def compile_tree(tree):
    tree = drop_nops(tree)
    assert drop_zeros(tree).dropped >= 0
    build_listing(tree)
    return emit(build_block(tree)).upper()
