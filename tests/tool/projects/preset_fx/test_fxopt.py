import torch
from fxopt.rewrites import count_calls, optimize


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(2, 2)

    def forward(self, x):
        return torch.relu(torch.clone(self.linear(x)) * 1)


def test_clones_go():
    optimized = optimize(torch.fx.symbolic_trace(Model()))
    assert count_calls(optimized) > 0
    assert torch.clone not in [node.target for node in optimized.graph.nodes]
