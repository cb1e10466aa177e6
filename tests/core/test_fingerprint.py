"""Which IRs are compared by their text, and which by all that they hold."""

from passcov.instrument.fingerprint import automatic
from passcov.instrument.structure import structure


class Step:
    def __init__(self, op, *inputs):
        self.op, self.columns, self.inputs = op, ["name", "price", "year", "city"], list(inputs)


def test_a_node_that_prints_without_its_inputs_is_compared_with_them():
    class Shallow(Step):
        def __repr__(self):
            return f"{self.op}({self.columns})"

    assert automatic(Shallow("root", Shallow("scan")))[0] is structure


def test_a_node_that_prints_its_inputs_on_its_line_is_compared_by_that_text_though_it_knows_its_parent():
    class Deep(Step):
        def __repr__(self):
            return f"{self.op}({self.columns}, {self.inputs})"

    join = Deep("join", Deep("scan"))
    join.parent = Deep("root", join)
    assert automatic(join)[0] is repr
