from . import base


class Shifts(base.Pass):
    def perform(self):
        self.program[:] = ["shl 1" if instruction == "mul 2" else instruction for instruction in self.program]
