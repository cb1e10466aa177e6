// No command line names the pass that this script runs.
// RUN: mlir-opt %s --transform-interpreter | grep "return %%arg0"

module attributes {transform.with_named_sequence} {
  func.func @through_memory(%value: f32) -> f32 {
    %slot = memref.alloca() : memref<f32>
    memref.store %value, %slot[] : memref<f32>
    %0 = memref.load %slot[] : memref<f32>
    return %0 : f32
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %done = transform.apply_registered_pass "mem2reg" to %functions : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
