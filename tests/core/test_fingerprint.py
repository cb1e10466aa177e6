"""Which IRs are compared by their text, and which by all that they hold."""

from io import StringIO

import pytest

from passcov.instrument.fingerprint import automatic
from passcov.instrument.structure import Fields, UnseeableError, glance, structure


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


class Pointer:
    __slots__ = ()

    def __repr__(self):
        return f"<cdata 'struct rule *' {id(self):#x}>"


@pytest.mark.parametrize("settings", [[], ["fast", "strict", "quiet"]])
def test_an_ir_in_native_code_is_compared_by_the_text_that_its_wrapper_prints(settings):
    native = {}

    class Rule:
        def __init__(self, text):
            self.pointer, self.settings = Pointer(), settings
            native[self.pointer] = text

        def __repr__(self):
            return native[self.pointer]

    fingerprint, before = automatic([Rule("a :- b.")])
    assert fingerprint([Rule("a :- b.")]) == before
    assert fingerprint([Rule("a :- c.")]) != before


def test_every_ir_of_a_class_with_a_poor_repr_is_also_compared_by_a_str_that_looks_cut_short():
    native = {}

    class Module:
        def __init__(self, text):
            self.pointer = Pointer()
            native[self.pointer] = text

        def __repr__(self):
            return f"Module({id(self) if len(native) == 1 else 0})"  # which marks the class's repr as no use

        def __str__(self):
            return f"declare printf(...)\n{native[self.pointer]}"

    automatic(Module("first"))
    fingerprint, before = automatic(Module("ret 1"))
    assert fingerprint(Module("ret 1")) == before
    assert fingerprint(Module("ret 2")) != before


class Flatbuffer:
    """Its names are bytes and its operators numbers, so that no word shows its text to be only a summary."""

    def __init__(self, size):
        self.operators = [[number, b"tensor"] for number in range(size)]

    def __repr__(self):
        return "Flatbuffer(subgraphs=1)"


def test_a_change_is_seen_behind_the_summary_of_an_ir_that_holds_no_words():
    ir = Flatbuffer(size=9)
    fingerprint, before = automatic(ir)
    ir.operators.pop()
    assert fingerprint(ir) != before


def native_circuit(gates, can_pickle):
    """An object with no attributes that Python can see, which prints only its size."""

    class Circuit:
        __slots__ = ()

        def __repr__(self):
            return f"<Circuit gate_count={len(gates)}>"

    if can_pickle:
        Circuit.__reduce__ = lambda _: (list, (list(gates),))
    return Circuit()


@pytest.mark.parametrize("is_held", [False, True])
def test_a_change_is_seen_in_what_a_native_ir_would_pickle(is_held):
    gates = ["S"]
    circuit = native_circuit(gates, can_pickle=True)
    ir = Step("module", circuit) if is_held else circuit
    fingerprint, before = automatic(ir)
    assert fingerprint(ir) == before
    gates[0] = "RZ"
    assert fingerprint(ir) != before


def test_a_native_ir_that_shows_only_a_summary_cannot_be_compared():
    with pytest.raises(UnseeableError, match="shows no state"):
        automatic(native_circuit(["S"], can_pickle=False))


def test_a_summary_is_not_trusted_for_naming_most_of_an_ir_that_is_nearly_empty():
    class Function:
        def __init__(self, *code):
            self.names, self.code = ["main", "entry", "exit", "int"], list(code)

        def __repr__(self):
            return f"Function({self.names})"

    automatic(Function())
    ir = Function("load", "add", "mul", "store", "ret")
    fingerprint, before = automatic(ir)
    ir.code.remove("mul")
    assert fingerprint(ir) != before


def test_a_line_in_a_log_that_the_ir_holds_is_no_change():
    ir = Step("module", StringIO())
    before = structure(ir)
    ir.inputs[0].write("visited")
    assert structure(ir) == before


def test_a_private_field_that_is_filled_when_first_needed_is_no_change_of_the_public_ones():
    ir = Step("module")
    before = glance(ir, Fields.PUBLIC)
    ir._uses = {"name": 1}
    assert glance(ir, Fields.PUBLIC) == before
    ir.op = "function"
    assert glance(ir, Fields.PUBLIC) != before
