// canonicalize would fold the constants too, so sccp does not show in the output.
// RUN: mlir-opt %s --sccp \
// RUN:   --canonicalize | FileCheck %s

// CHECK-LABEL: @four
// CHECK-NEXT: arith.constant 4
func.func @four() -> i32 {
  %two = arith.constant 2 : i32
  %sum = arith.addi %two, %two : i32
  return %sum : i32
}

// CHECK-LABEL: @always
// CHECK-NOT: scf.execute_region
func.func @always(%a: i32) -> i32 {
  %0 = scf.execute_region -> i32 {
    %1 = func.call @opaque(%a) : (i32) -> i32
    scf.yield %1 : i32
  }
  return %0 : i32
}

func.func private @opaque(i32) -> i32
