; RUN: opt -S -O2 %s | grep -v "^;" > %t
; RUN: grep -v -z "@sum(i32 .m" %t

define i32 @sum(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %m = sub i32 %n, 1
  %rest = call i32 @sum(i32 %m)
  %all = add i32 %rest, %n
  ret i32 %all
end:
  ret i32 0
}
