; RUN: dagd-local %s -mcpu=x86-64-v4 -o - | FileCheck %s

; CHECK-LABEL: folds_a_load:
; CHECK: vpmaddwd (%rdi), %ymm0, %ymm0
define <8 x i32> @folds_a_load(<16 x i16> %x, ptr %p) {
  %y = load <16 x i16>, ptr %p, align 1
  %result = call <8 x i32> @llvm.x86.avx2.pmadd.wd(<16 x i16> %x, <16 x i16> %y)
  ret <8 x i32> %result
}

; With memory, the same bit of the encoding would ask for a broadcast.
; CHECK-LABEL: quiet_keeps_its_load:
; CHECK: vmaxps {sae}, %zmm
define <16 x float> @quiet_keeps_its_load(<16 x float> %x, ptr %p) {
  %y = load <16 x float>, ptr %p
  %result = call <16 x float> @llvm.x86.avx512.max.ps.512(<16 x float> %x, <16 x float> %y, i32 8)
  ret <16 x float> %result
}

; CHECK-LABEL: full_mask:
; CHECK-NOT: %k
; CHECK: vrcp14ps %zmm0, %zmm0{{$}}
define <16 x float> @full_mask(<16 x float> %x, <16 x float> %y) {
  %result = call <16 x float> @llvm.x86.avx512.rcp14.ps.512(<16 x float> %x, <16 x float> %y, i16 -1)
  ret <16 x float> %result
}

; CHECK-LABEL: local_needs_no_register:
; CHECK-NOT: lea
; CHECK: incl {{[0-9]+}}(%rsp)
define void @local_needs_no_register() {
  %local = alloca i32
  call void asm sideeffect "incl $0", "=*m,*m"(ptr elementtype(i32) %local, ptr elementtype(i32) %local)
  ret void
}
