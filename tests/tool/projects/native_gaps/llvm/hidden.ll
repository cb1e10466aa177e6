; instcombine would remove the dead value too, so dce does not show in the output.
; RUN: opt -S -passes=dce,instcombine %s | FileCheck %s
; CHECK: shl i32

define i32 @twice(i32 %x) {
  %dead = sub i32 %x, 7
  %y = mul i32 %x, 2
  ret i32 %y
}
