// RUN: %toy %s --pass-pipeline='builtin.module(builtin.module(simplify))' | FileCheck %s --implicit-check-not=toy.first

// The modules are simplified on several threads. Nothing checks toy.second, or the cast.
module {
  "toy.first"() : () -> ()
  "toy.second"() : () -> ()
}
module {
  // CHECK: value = 2
  %0 = "toy.number"() {value = 1} : () -> i32
  %1 = builtin.unrealized_conversion_cast %0 : i32 to i64
  "toy.use"(%1) : (i64) -> ()
}
