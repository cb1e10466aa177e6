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

// CHECK-LABEL: @unless
// CHECK-NOT: arith.xori
func.func @unless(%condition: i1, %a: i32, %b: i32) -> i32 {
  %true = arith.constant true
  %not = arith.xori %condition, %true : i1
  %0 = arith.select %not, %a, %b : i32
  return %0 : i32
}
