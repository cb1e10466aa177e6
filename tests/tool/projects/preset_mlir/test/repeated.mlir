// RUN: mlir-opt %s -pass-pipeline='builtin.module(func.func(cse), symbol-dce, func.func(sccp))' -o %t
// RUN: grep -c arith.addi %t | grep -x 1

// Nothing checks that this goes.
func.func private @unused()

func.func @square_of_sum(%a: i32, %b: i32) -> i32 {
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %a, %b : i32
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}
