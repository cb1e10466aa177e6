def build():
    def drop_nops(program):
        return [word for word in program if word != "nop"]

    class Fuse:
        def run(self, program):
            return " ".join(program).replace("inc inc", "add2").split()

    return lambda program: Fuse().run(drop_nops(program))


def without_nops(words):
    for word in words:
        if word != "nop":
            yield word
