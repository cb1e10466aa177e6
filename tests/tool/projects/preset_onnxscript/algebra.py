from onnxscript.rewriter import pattern


def keep(op, x, **_):
    return op.Identity(x)


negations = pattern.RewriteRule(lambda op, x: op.Neg(op.Neg(x)), keep)
add_back = pattern.RewriteRule(lambda op, x, y: op.Add(op.Sub(x, y), y), keep)
log_exp = pattern.RewriteRule(lambda op, x: op.Log(op.Exp(x)), keep)

rules = pattern.RewriteRuleSet([negations, add_back, log_exp], commute=True)
