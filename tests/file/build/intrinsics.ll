; The arguments are constants, so the folder checks what each expansion computes.
; RUN: dagd-local %s --stage=build --verify | FileCheck %s

; CHECK-LABEL: function three_way
; CHECK: return -1, 1
define [2 x i8] @three_way() {
  %a = call i8 @llvm.scmp(i32 -5, i32 3)
  %b = call i8 @llvm.ucmp(i32 -5, i32 3)
  %r = insertvalue [2 x i8] poison, i8 %a, 0
  %s = insertvalue [2 x i8] %r, i8 %b, 1
  ret [2 x i8] %s
}

; CHECK-LABEL: function overflow
; CHECK: return -128, 1
define { i8, i1 } @overflow() {
  %r = call { i8, i1 } @llvm.sadd.with.overflow(i8 127, i8 1)
  ret { i8, i1 } %r
}

; With one fraction bit: 1.5 * -1 = -1.5; 3.5 * 2 saturates; 1.5 / -2 rounds down to -1.
; CHECK-LABEL: function fixed_point
; CHECK: return -3, 7, -2
define [3 x i4] @fixed_point() {
  %a = call i4 @llvm.smul.fix(i4 3, i4 -2, i32 1)
  %b = call i4 @llvm.smul.fix.sat(i4 7, i4 4, i32 1)
  %c = call i4 @llvm.sdiv.fix(i4 3, i4 -4, i32 1)
  %r = insertvalue [3 x i4] poison, i4 %a, 0
  %s = insertvalue [3 x i4] %r, i4 %b, 1
  %t = insertvalue [3 x i4] %s, i4 %c, 2
  ret [3 x i4] %t
}

; CHECK-LABEL: function fraction
; CHECK: return -0.25, -2.0
define { double, double } @fraction() {
  %r = call { double, double } @llvm.modf(double -2.25)
  ret { double, double } %r
}

; CHECK-LABEL: function fraction_of_infinity
; CHECK: return -0.0, -Inf
define { double, double } @fraction_of_infinity() {
  %r = call { double, double } @llvm.modf(double 0xFFF0000000000000)
  ret { double, double } %r
}

; CHECK-LABEL: function lane_mask
; CHECK: [[MASK:t[0-9]+]]: v4i1 = build_vector 1, 1, 0, 0
; CHECK: return [[MASK]]
define <4 x i1> @lane_mask() {
  %r = call <4 x i1> @llvm.get.active.lane.mask(i8 253, i8 255)
  ret <4 x i1> %r
}

; CHECK-LABEL: function shuffles
; CHECK: shuffle t0, undef, [3 2 1 0]
; CHECK: shuffle t0, t1, [1 2 3 4]
; CHECK: shuffle t0, t1, [3 4 5 6]
; CHECK: shuffle t0, undef, [2 3]
; CHECK: shuffle t1, {{t[0-9]+}}, [0 1 4 5]
define void @shuffles(<4 x i32> %a, <4 x i32> %b) {
  %reverse = call <4 x i32> @llvm.vector.reverse(<4 x i32> %a)
  %left = call <4 x i32> @llvm.vector.splice.left(<4 x i32> %a, <4 x i32> %b, i32 1)
  %right = call <4 x i32> @llvm.vector.splice.right(<4 x i32> %a, <4 x i32> %b, i32 1)
  %half = call <2 x i32> @llvm.vector.extract(<4 x i32> %a, i64 2)
  %whole = call <4 x i32> @llvm.vector.insert(<4 x i32> %b, <2 x i32> %half, i64 2)
  ret void
}

; CHECK-LABEL: function strict
; CHECK: fdiv strict 1.0, 0.0
; CHECK: fcmp signaling strict olt
define i1 @strict() strictfp {
  %x = call float @llvm.experimental.constrained.fdiv(float 1.0, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %c = call i1 @llvm.experimental.constrained.fcmps(float %x, float 0.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  ret i1 %c
}

; CHECK-LABEL: function for_the_target
; CHECK: i32 = intrinsic llvm.x86.sse2.pmovmskb.128 t0
; CHECK: i64 = effect_intrinsic llvm.readcyclecounter
define void @for_the_target(<16 x i8> %x) {
  %bits = call i32 @llvm.x86.sse2.pmovmskb.128(<16 x i8> %x)
  %time = call i64 @llvm.readcyclecounter()
  ret void
}
