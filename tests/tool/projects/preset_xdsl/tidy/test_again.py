from .passes import Sweep


class SweepAgain(Sweep):
    name = "test-sweep-again"
