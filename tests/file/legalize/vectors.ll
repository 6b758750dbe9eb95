; RUN: dagd-local %s --verify | FileCheck %s
; RUN: dagd-local %s --verify -mcpu=x86-64-v3 | FileCheck %s --check-prefix=AVX2

; CHECK-LABEL: average:
; CHECK-NOT: punpck
; CHECK: pavgb
define <16 x i8> @average(<16 x i8> %a, <16 x i8> %b) {
  %x = zext <16 x i8> %a to <16 x i16>
  %y = zext <16 x i8> %b to <16 x i16>
  %up = add <16 x i16> %x, splat (i16 1)
  %sum = add <16 x i16> %up, %y
  %half = lshr <16 x i16> %sum, splat (i16 1)
  %r = trunc <16 x i16> %half to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: clamp_to_bytes:
; CHECK-NOT: pcmp
; CHECK: packssdw
; CHECK: packuswb
define <8 x i8> @clamp_to_bytes(<8 x i32> %a) {
  %low = call <8 x i32> @llvm.smax(<8 x i32> %a, <8 x i32> zeroinitializer)
  %high = call <8 x i32> @llvm.umin(<8 x i32> %low, <8 x i32> splat (i32 255))
  %r = trunc <8 x i32> %high to <8 x i8>
  ret <8 x i8> %r
}

; CHECK-LABEL: narrow_a_mask:
; CHECK-NOT: pslld
; CHECK: packssdw
define <8 x i16> @narrow_a_mask(<8 x float> %a, <8 x float> %b) {
  %less = fcmp olt <8 x float> %a, %b
  %r = sext <8 x i1> %less to <8 x i16>
  ret <8 x i16> %r
}

; CHECK-LABEL: multiply_words:
; CHECK-NOT: pmuludq
; CHECK: pmaddwd
define <4 x i32> @multiply_words(<4 x i16> %a, <4 x i16> %b) {
  %x = sext <4 x i16> %a to <4 x i32>
  %y = sext <4 x i16> %b to <4 x i32>
  %r = mul <4 x i32> %x, %y
  ret <4 x i32> %r
}

; CHECK-LABEL: any_equal:
; CHECK: pcmpeqb
; CHECK-NEXT: pmovmskb
define i1 @any_equal(<16 x i8> %a, <16 x i8> %b) {
  %equal = icmp eq <16 x i8> %a, %b
  %r = call i1 @llvm.vector.reduce.or(<16 x i1> %equal)
  ret i1 %r
}

; AVX2-LABEL: even_lanes:
; AVX2: vshufps $136
; AVX2-NEXT: vpermq $216
define <8 x float> @even_lanes(<8 x float> %a, <8 x float> %b) {
  %r = shufflevector <8 x float> %a, <8 x float> %b, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
  ret <8 x float> %r
}
