; RUN: for name in $(sed -n 's/^define [^@]*@\([a-z_]*\).*/\1/p' %s); do
; RUN:   not dagd-local %s --function=$name -o %t/out
; RUN: done 2>&1 | FileCheck %s

; CHECK: in function baseline: {{.*}}llvm.x86.ssse3.pshuf.b.128 without the CPU feature ssse3
define <16 x i8> @baseline(<16 x i8> %x) {
  %result = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %x, <16 x i8> %x)
  ret <16 x i8> %result
}

; CHECK: in function short_evex: {{.*}}without the CPU feature avx512vl
define <2 x i64> @short_evex(<2 x i64> %x) "target-features"="+avx512f" {
  %result = call <2 x i64> @llvm.x86.avx512.psra.q.128(<2 x i64> %x, <2 x i64> %x)
  ret <2 x i64> %result
}

; CHECK: in function unknown: {{.*}}intrinsic llvm.x86.xop.vfrcz.ps
define <4 x float> @unknown(<4 x float> %x) "target-features"="+xop" {
  %result = call <4 x float> @llvm.x86.xop.vfrcz.ps(<4 x float> %x)
  ret <4 x float> %result
}

; CHECK: in function allocatable: {{.*}}the named register rbx
define i64 @allocatable() {
  %result = call i64 @llvm.read_register.i64(metadata !{!"rbx"})
  ret i64 %result
}

; CHECK: in function variable: {{.*}}constraint 'i' for this i32 operand
define void @variable(i32 %x) {
  call void asm sideeffect "int $0", "i"(i32 %x)
  ret void
}

; CHECK: in function out_of_range: {{.*}}constraint 'I'
define void @out_of_range() {
  call void asm sideeffect "shll $0, %eax", "I,~{eax}"(i32 32)
  ret void
}

; CHECK: in function crowded: {{.*}}needs more registers than there are
define void @crowded(i32 %x) {
  call void asm sideeffect "", "Q,Q,~{ah},~{bx},~{rcx}"(i32 %x, i32 1)
  ret void
}

; CHECK: in function modifier: {{.*}}cannot print operand '0:h'
define void @modifier(i32 %x) {
  call void asm sideeffect "incb ${0:h}", "S"(i32 %x)
  ret void
}

; CHECK: in function missing: {{.*}}cannot print operand '1'
define void @missing(i32 %x) {
  call void asm sideeffect "incl $1", "r"(i32 %x)
  ret void
}

; CHECK: in function frame: {{.*}}takes rbp from a function with a frame pointer
define void @frame(i64 %x) "frame-pointer"="all" {
  call void asm sideeffect "", "{rbp}"(i64 %x)
  ret void
}

; CHECK: in function gap: {{.*}}gap in the x87's stack
define void @gap(x86_fp80 %x) {
  call void asm sideeffect "", "{st(1)}"(x86_fp80 %x)
  ret void
}
