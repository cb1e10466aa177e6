// RUN: %toy %s --convert | FileCheck %s

// CHECK-NOT: toy.high
"toy.high"() : () -> ()
