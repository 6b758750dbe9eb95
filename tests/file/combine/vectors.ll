; RUN: dagd-local %s --stage=combine --verify | FileCheck %s
; RUN: dagd-local %s --stage=combine-legal --verify | FileCheck %s --check-prefix=LEGAL

; CHECK-LABEL: function lane_through_shuffle
; CHECK: return t1
define i32 @lane_through_shuffle(<4 x i32> %v, i32 %x) {
  %with = insertelement <4 x i32> %v, i32 %x, i32 1
  %turned = shufflevector <4 x i32> %with, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %lane = extractelement <4 x i32> %turned, i32 2
  ret i32 %lane
}

; CHECK-LABEL: function inserts_make_a_shuffle
; CHECK: shuffle t0, t1, [1 2]
; CHECK-NEXT: return
define <2 x double> @inserts_make_a_shuffle(<2 x double> %a, <2 x double> %b) {
  %x = extractelement <2 x double> %a, i32 1
  %y = extractelement <2 x double> %b, i32 0
  %one = insertelement <2 x double> poison, double %x, i32 0
  %two = insertelement <2 x double> %one, double %y, i32 1
  ret <2 x double> %two
}

; CHECK-LABEL: function shuffles_cancel
; CHECK: return t0
define <4 x i32> @shuffles_cancel(<4 x i32> %v) {
  %once = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %twice = shufflevector <4 x i32> %once, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i32> %twice
}

; CHECK-LABEL: function undemanded_lane
; CHECK-NOT: insert_lane
; CHECK: v4f32 = fmul t0, t1
define float @undemanded_lane(<4 x float> %a, <4 x float> %b, float %x) {
  %with = insertelement <4 x float> %a, float %x, i32 3
  %product = fmul <4 x float> %with, %b
  %lane = extractelement <4 x float> %product, i32 0
  ret float %lane
}

; CHECK-LABEL: function constants
; CHECK: build_vector 4, undef, 12, 16
define <4 x i32> @constants() {
  %scaled = shl <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <i32 2, i32 32, i32 2, i32 2>
  ret <4 x i32> %scaled
}

; LEGAL-LABEL: function several_divisors
; LEGAL-NOT: udiv
; LEGAL: return
define <4 x i32> @several_divisors(<4 x i32> %x) {
  %q = udiv <4 x i32> %x, <i32 3, i32 5, i32 7, i32 8>
  ret <4 x i32> %q
}
