import compiler


def test_runs_them_all():
    assert compiler.copies(compiler.Plain(["a"])).words
    compiler.renames(compiler.Plain(["a"]))
    compiler.renames_in_summary(compiler.Summary(["mul", "div"]))
    compiler.edits_the_middle(compiler.Weights())
    compiler.leaves_weights(compiler.Weights())
