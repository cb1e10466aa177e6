class Replace:
    def run(self, program):
        return " ".join(program).replace(self.old, self.new).split()


class DropNops(Replace):
    old, new = "nop", ""


class FuseIncs(Replace):
    old, new = "inc inc", "add2"


class Rename:
    def __init__(self, old, new):
        self.old, self.new = old, new

    def run(self, program):
        return [self.new if word == self.old else word for word in program]


class Stateless:
    def run(self, program):
        return [*program, "end"]


first_end, second_end = Stateless(), Stateless()
PASSES = [DropNops, FuseIncs, {"shout": Rename("a", "A"), "whisper": Rename("B", "b")}, first_end, second_end]
