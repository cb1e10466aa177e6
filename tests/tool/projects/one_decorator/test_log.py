import compiler


def test_decorators_still_run():
    compiler.optimize(["nop", "inc", "inc"])
    assert compiler.LOG[-2:] == ["drop_nops", "fuse_incs"]
