; RUN: llc -mtriple=x86_64-- %s -o - 2>&1 | not grep -e bcmp -e OptDisable

declare i32 @bcmp(ptr, ptr, i64)

define i32 @differ(ptr %a, ptr %b) {
  %result = call i32 @bcmp(ptr %a, ptr %b, i64 4)
  ret i32 %result
}
