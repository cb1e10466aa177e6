from graphs import Graph
from graphs.rewriter import unplanned


def eliminate_dead_code(graph: Graph) -> Graph:
    """Remove the nodes that no output depends on. Inputs stay, as they are the graph's signature.

    before: y = relu(x);  z = neg(y);  return y
    after:  y = relu(x);  return y
    """
    live = graph.upstream(*graph.outputs, *graph.inputs)
    if len(live) == len(graph.nodes):
        return graph
    return Graph(tuple(unplanned(graph.nodes[index]) for index in sorted(live)), graph.outputs)
