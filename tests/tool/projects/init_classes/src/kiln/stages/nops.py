from .base import FilterPass


class Nops(FilterPass):
    def keeps(self, instruction):
        return instruction != "nop"
