from xdsl.dialects.builtin import UnitAttr
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker, RewritePattern
from xdsl.transforms.canonicalize import CanonicalizePass


class EraseUnused(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if op.results and not any(result.first_use for result in op.results):
            rewriter.erase_op(op)


class Sweep(ModulePass):
    name = "sweep"

    def apply(self, ctx, op):
        PatternRewriteWalker(EraseUnused()).rewrite_module(op)


class Stamp(ModulePass):
    name = "stamp"

    def apply(self, ctx, op):
        op.attributes["stamped"] = UnitAttr()


PASSES = [Sweep(), Stamp(), CanonicalizePass()]
