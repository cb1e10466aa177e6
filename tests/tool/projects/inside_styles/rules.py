"""Rules that return None for "no match". The comments are as in compiler.py."""


def _fold_add(node):
    _, left, right = node
    if left == 0:  # missed
        return right
    if right == 0:  # never-fired
        left += right
    return ("const", left + right) if left > 1 else None


def swap(node):
    result = None
    if node[0] == "mul":  # missed
        result = ("mul", node[2], node[1])
    return result


RULES = [("add", _fold_add)]


def rewrite(node):
    for op, rule in RULES:
        if op == node[0] and (result := rule(node)) is not None:
            return result
    return node
