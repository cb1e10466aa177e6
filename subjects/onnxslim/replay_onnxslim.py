"""What `passcov suggest` needs to know of onnxslim's graphs, whose own text leaves out the weights.

replay = "replay_onnxslim:replay"
fingerprint = "replay_onnxslim:text_of"
"""

from collections.abc import Callable

import onnx
import onnxslim.third_party.onnx_graphsurgeon as gs


def text_of(graph: gs.Graph) -> str:
    """A graph with its weights, as text that reads back the same."""
    model = gs.export_onnx(graph.copy(), do_type_check=False)  # Exporting would update the original's opsets.
    text = onnx.printer.to_text(model)
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


def replay(run_pass: Callable[[gs.Graph], object], text: str) -> str:
    """Runs a pass on the graph that the text holds, and gives the text of the outcome. Raises for a malformed graph."""
    model = onnx.parser.parse_model(text)
    onnx.checker.check_model(model)
    graph = gs.import_onnx(model)
    run_pass(graph)
    return text_of(graph)
