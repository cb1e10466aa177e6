from algebra import rules
from onnxscript import ir


def operations(body):
    header = '<ir_version: 9, opset_import: ["": 18]> g (float[2] x, float[2] y) => (float[2] z)'
    model = ir.from_onnx_text(f"{header} {{ {body} }}")
    rules.apply_to_model(model)
    return [node.op_type for node in model.graph]


def test_the_commuted_sum():
    assert operations("d = Sub(x, y) z = Add(y, d)") == ["Identity"]


def test_something_is_left():
    assert operations("n = Neg(x) z = Neg(n)")
