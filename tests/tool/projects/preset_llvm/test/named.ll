; RUN: opt -S -passes=sroa %s > %t
; RUN: grep "ret i32 .x" %t
; RUN: opt -S -passes='function(dce,adce),always-inline' %s 2>&1 | grep "^; ModuleID"
; RUN: opt -S -passes=dce %s 2> %t.errors
; RUN: test ! -s %t.errors

define i32 @f(i32 %x) {
  %unused = add i32 %x, 1
  %slot = alloca i32
  store i32 %x, ptr %slot
  %y = load i32, ptr %slot
  ret i32 %y
}
