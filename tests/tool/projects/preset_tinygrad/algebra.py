from tinygrad.uop.ops import PatternMatcher, UPat, graph_rewrite

x = UPat.var("x")
rules = PatternMatcher(
    [
        (x * 1, lambda x: x),
        (x + 0, lambda x: x),
        (x * UPat.cvar("c"), lambda x, c: x.const_like(0) if c.arg == 0 else None),
        (x // x, lambda x: x.const_like(1)),
    ]
)


def simplify(node):
    return graph_rewrite(node, rules)


class Backend:
    extra = PatternMatcher([(x % x, lambda x: x.const_like(0))]) + rules


class OtherBackend(Backend):
    same = Backend.extra
