"""The stored files beside this one were written for it by passcov 03f5e35. Edit none of them."""


def drop_nops(program):
    return [word for word in program if word != "nop"]


def fuse_incs(program):
    if "barrier" in program or len(program) > 3:
        return program
    return " ".join(program).replace("inc inc", "add2").split()


def reverse(program):
    return program[::-1]


PASSES = [drop_nops, fuse_incs, reverse]
RULES = [("dec", lambda word: ["add-1"]), ("neg", lambda word: ["mul-1"])]


def optimize(program):
    return fuse_incs(drop_nops(program))


def lower(word):
    return next((new for pattern, rule in RULES if pattern == word and (new := rule(word))), [word])
