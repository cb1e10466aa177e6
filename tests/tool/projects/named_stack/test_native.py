import native


def test_folds():
    assert "fold" in native.passes_run()


def test_runs():
    assert native.passes_run()
