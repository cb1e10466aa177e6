define i32 @main(i32 %x) {
  %dead = add i32 %x, 1
  ret i32 0
}
