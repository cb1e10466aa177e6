; RUN: llc -mtriple=x86_64 < %s | FileCheck %s
; CHECK: imull

define i32 @product_or_zero(i32 %x, i32 %y, i1 %wanted) {
  %product = mul i32 %x, %y
  br i1 %wanted, label %yes, label %no
yes:
  call void @log()
  ret i32 %product
no:
  ret i32 0
}

declare void @log()
