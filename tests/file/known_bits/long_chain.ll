; Facts travel any distance: here through 50,000 instructions.
; RUN: { echo 'define i8 @f(i8 %x) { %v0 = shl i8 %x, 3'; for i in {1..50000}; do echo "%v$i = add i8 %v$((i - 1)), 8"; done; echo 'ret i8 %v50000 }'; } > %t/chain.ll
; RUN: dagd-local %t/chain.ll --known-bits | FileCheck %s

; CHECK: %v50000 i8 ?????000
