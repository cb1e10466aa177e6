from kiln.stages.nops import Nops
from kiln.stages.shifts import Shifts


def build(text):
    program = text.split("; ")
    Nops({}, program).perform()
    Shifts({}, program).perform()
    return program
