// The inliner runs `canonicalize` unasked.
// RUN: mlir-opt %s @%S/Inputs/inline.rsp | grep 'arith.constant 4'

func.func private @twice(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  return %0 : i32
}

func.func @four() -> i32 {
  %two = arith.constant 2 : i32
  %0 = call @twice(%two) : (i32) -> i32
  return %0 : i32
}
