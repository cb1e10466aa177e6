"""What `passcov suggest` needs to know of onnxslim's graphs, whose own text leaves out the weights.

replay = "replay_onnxslim:replay"
fingerprint = "replay_onnxslim:text_of"
"""

from collections.abc import Callable

import onnx
import onnxslim.third_party.onnx_graphsurgeon as gs


def text_of(graph: gs.Graph) -> str:
    # Of a copy, since exporting updates the graph's opsets.
    text = onnx.printer.to_text(gs.export_onnx(graph.copy(), do_type_check=False))
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


def replay(run_pass: Callable[[gs.Graph], object], text: str) -> str:
    model = onnx.parser.parse_model(text)
    onnx.checker.check_model(model)
    graph = gs.import_onnx(model)
    run_pass(graph)
    return text_of(graph)
