import copy

from compiler import PASSES, DropNops, FuseIncs, first_end, second_end


def test_classes():
    assert "nop" not in FuseIncs().run(DropNops().run(["nop", "inc", "inc"]))


def test_objects():
    assert "A" in PASSES[2]["whisper"].run(PASSES[2]["shout"].run(["a", "B"]))


def test_a_copy():
    assert copy.deepcopy(PASSES[2]["shout"]).run(["a"]) == ["A"]


def test_objects_without_state():
    first_end.run([])
    assert second_end.run([]) == ["end"]
