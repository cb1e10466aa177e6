from nested import build, without_nops


def test_nested():
    assert "nop" not in build()(["nop", "inc", "inc"])


def test_stream_keeps_words():
    assert "inc" in without_nops(["nop", "inc"])
