; RUN: dagd-local %s --known-bits --explain | FileCheck %s

; CHECK: %scaled i8 00????00
; CHECK-NEXT: t{{[0-9]+}}: i8 = shl t0, 2: 00????00 in [0, 36]
; CHECK-NEXT: t0 given t{{[0-9]+}}: i1 = icmp ult t0, 10: 0000???? in [0, 9]
; CHECK-NEXT: given t{{[0-9]+}} = branch
define i8 @guarded(i8 %x) {
  %small = icmp ult i8 %x, 10
  br i1 %small, label %yes, label %no
yes:
  %scaled = shl i8 %x, 2
  ret i8 %scaled
no:
  ret i8 0
}
