import onnx_ir as ir
from onnx_ir.passes import FunctionalPass, InPlacePass, PassManager, PassResult
from onnx_ir.passes.common import RemoveUnusedNodesPass


class DropIdentities(InPlacePass):
    def call(self, model):
        identities = [node for node in model.graph if node.op_type == "Identity"]
        for node in identities:
            ir.convenience.replace_all_uses_with(node.outputs[0], node.inputs[0])
            model.graph.remove(node, safe=True)
        return PassResult(model, bool(identities))


class RoundWeights(FunctionalPass):
    def call(self, model):
        model = model.clone()
        for weight in model.graph.initializers.values():
            weight.const_value = ir.tensor(weight.const_value.numpy().round(), name=weight.name)
        return PassResult(model, True)


class SwapSigmoids(FunctionalPass):
    def call(self, model):
        model = model.clone()
        sigmoids = [node for node in model.graph if node.op_type == "Sigmoid"]
        for node in sigmoids:
            node.op_type = "HardSigmoid"
        return PassResult(model, bool(sigmoids))


CLEAN_UP = RemoveUnusedNodesPass()
PIPELINE = PassManager([DropIdentities(), RoundWeights(), SwapSigmoids(), CLEAN_UP])
