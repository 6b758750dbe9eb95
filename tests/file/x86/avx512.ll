; Masks stay out of vectors where an instruction takes them as bits.
; RUN: dagd-local %s --verify -mcpu=icelake-server -x86-asm-syntax=intel | FileCheck %s

; CHECK-LABEL: copy_tail:
; CHECK: kmovq k1, rdx
; CHECK-NEXT: vmovdqu8 zmm0 {k1} {z}, zmmword ptr [rsi]
; CHECK: vmovdqu8 zmmword ptr [rdi] {k1}, zmm0
define void @copy_tail(ptr %to, ptr %from, i64 %bits) {
  %mask = bitcast i64 %bits to <64 x i1>
  %bytes = call <64 x i8> @llvm.masked.load(ptr align 1 %from, <64 x i1> %mask, <64 x i8> zeroinitializer)
  call void @llvm.masked.store(<64 x i8> %bytes, ptr align 1 %to, <64 x i1> %mask)
  ret void
}

; CHECK-LABEL: masked_compare:
; CHECK: kmovd k1, edi
; CHECK-NEXT: vpcmpltuw k1 {k1}, zmm0, zmm1
; CHECK-NEXT: kmovd eax, k1
define i32 @masked_compare(<32 x i16> %a, <32 x i16> %b, i32 %bits) {
  %mask = bitcast i32 %bits to <32 x i1>
  %less = icmp ult <32 x i16> %a, %b
  %both = and <32 x i1> %less, %mask
  %result = bitcast <32 x i1> %both to i32
  ret i32 %result
}

; CHECK-LABEL: logic_on_bits:
; CHECK: xor
; CHECK: kmov{{[wd]}} k1
; CHECK-NEXT: vpblendmd
define <16 x i32> @logic_on_bits(<16 x i32> %a, <16 x i32> %b, i16 %x, i16 %y) {
  %first = bitcast i16 %x to <16 x i1>
  %second = bitcast i16 %y to <16 x i1>
  %mask = xor <16 x i1> %first, %second
  %result = select <16 x i1> %mask, <16 x i32> %a, <16 x i32> %b
  ret <16 x i32> %result
}

; CHECK-LABEL: keep_positive:
; CHECK: vcmpgtps k1
; CHECK-NEXT: vpcompressd zmmword ptr [rdi] {k1}
define void @keep_positive(ptr %to, <16 x float> %a) {
  %mask = fcmp ogt <16 x float> %a, zeroinitializer
  call void @llvm.masked.compressstore(<16 x float> %a, ptr %to, <16 x i1> %mask)
  ret void
}

; CHECK-LABEL: look_up:
; CHECK: vpgatherdq zmm{{[0-9]+}} {k1}, {{.*}}[rdi + 8*ymm0]
define <8 x double> @look_up(ptr %table, <8 x i32> %indexes) {
  %places = getelementptr double, ptr %table, <8 x i32> %indexes
  %result = call <8 x double> @llvm.masked.gather(<8 x ptr> align 8 %places, <8 x i1> splat (i1 true), <8 x double> poison)
  ret <8 x double> %result
}

; CHECK-LABEL: three_inputs:
; CHECK: vpternlogq zmm0, zmm1, zmm2, 106
; CHECK-NEXT: ret
define <8 x i64> @three_inputs(<8 x i64> %a, <8 x i64> %b, <8 x i64> %c) {
  %both = and <8 x i64> %a, %b
  %result = xor <8 x i64> %both, %c
  ret <8 x i64> %result
}

; CHECK-LABEL: narrow:
; CHECK: vpmovdb xmm0, zmm0
define <16 x i8> @narrow(<16 x i32> %a) {
  %result = trunc <16 x i32> %a to <16 x i8>
  ret <16 x i8> %result
}

; CHECK-LABEL: every_fourth:
; CHECK-NOT: vextract
; CHECK: vpermt2d
; CHECK-NOT: vextract
; CHECK: ret
define <8 x i32> @every_fourth(<16 x i32> %a, <16 x i32> %b) {
  %result = shufflevector <16 x i32> %a, <16 x i32> %b, <8 x i32> <i32 1, i32 5, i32 9, i32 13, i32 17, i32 21, i32 25, i32 29>
  ret <8 x i32> %result
}
