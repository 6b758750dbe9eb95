define i8 @odd_nibble(i8 %x) {
  %low = and i8 %x, 15
  %odd = or i8 %low, 1
  ret i8 %odd
}
