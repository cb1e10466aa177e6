class Pass:
    def __init__(self, settings, program):
        self.settings = settings
        self.program = program

    def perform(self):
        raise NotImplementedError


class FilterPass(Pass):
    """Only a base, for passes that drop instructions."""

    def perform(self):
        self.program[:] = filter(self.keeps, self.program)
