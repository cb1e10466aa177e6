def drop_nops(program):
    return [word for word in program if word != "nop"]
