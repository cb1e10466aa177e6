// RUN: mlir-opt -buffer-deallocation-pipeline < %s | grep memref.dealloc

func.func @scratch(%value: f32) -> f32 {
  %buffer = memref.alloc() : memref<f32>
  memref.store %value, %buffer[] : memref<f32>
  %0 = memref.load %buffer[] : memref<f32>
  return %0 : f32
}
