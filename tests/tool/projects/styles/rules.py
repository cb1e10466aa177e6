"""Rewrite rules over ("add", a, b) trees, which return a replacement or None."""

RULES = {}


def rule(function):
    RULES[function.__name__] = function


@rule
def add_zero(node):
    if node[0] == "add" and node[2] == 0:
        return node[1]
    return None


@rule
def add_self(node):
    if node[0] == "add" and node[1] == node[2]:
        return ("mul", node[1], 2)
    return None


LAMBDAS = {"one": lambda n: n[1] if n[::2] == ("mul", 1) else None, "zero": lambda n: 0 if n[::2] == ("mul", 0) else None}  # fmt: skip  # noqa: E501


def simplify(node):
    for rewrite in (*RULES.values(), *LAMBDAS.values()):
        if isinstance(node, tuple) and (new := rewrite(node)) is not None:
            return simplify(new)
    return node
