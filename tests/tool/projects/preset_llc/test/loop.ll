; The loop steps a pointer, and multiplies nothing.
; RUN: llc -mtriple=aarch64-- < %s | not grep -e mul -e madd

define void @clear(ptr %rows, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %row = getelementptr [100 x i8], ptr %rows, i64 %i
  store volatile i8 0, ptr %row
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %end, label %loop
end:
  ret void
}
