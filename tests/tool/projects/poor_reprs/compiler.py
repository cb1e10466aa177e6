import itertools

import numpy as np


class Plain:
    def __init__(self, words):
        self.words = words


class Summary(Plain):
    def __repr__(self):
        return f"Graph({len(self.words)} nodes)"


class Weights:
    def __init__(self):
        self.array = np.zeros(5000)

    def __repr__(self):
        return f"Weights({self.array})"


def copies(graph):
    return Plain(list(graph.words))


def renames(graph):
    graph.words[0] = "renamed"


def renames_in_summary(graph):
    graph.words[0] = "renamed"


def edits_the_middle(weights):
    weights.array[2500] = 1


def leaves_weights(weights):
    weights.array = weights.array.copy()


PASSES = [copies, renames, renames_in_summary, edits_the_middle, leaves_weights]


class Numbered(Plain):
    """Takes its number when it is first printed."""

    numbers = itertools.count()

    def __repr__(self):
        self.number = getattr(self, "number", None) or next(self.numbers) + 1
        return f"%{self.number} = {self.words}"
