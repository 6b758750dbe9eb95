; RUN: dagd-local %s --stage=combine --verify | FileCheck %s
; RUN: dagd-local %s --stage=combine --verify -mcpu=x86-64-v3 | FileCheck %s --check-prefix=FMA

; CHECK-LABEL: function exact_reciprocal
; CHECK: fmul t0, 0.25
define double @exact_reciprocal(double %x) {
  %q = fdiv double %x, 4.0
  ret double %q
}

; CHECK-LABEL: function inexact_reciprocal
; CHECK: fdiv t0, 10
; CHECK: fmul arcp {{t[0-9]+}}, 0.1
define double @inexact_reciprocal(double %x) {
  %kept = fdiv double %x, 10.0
  %allowed = fdiv arcp double %kept, 10.0
  ret double %allowed
}

; CHECK-LABEL: function adding_zero_changes_its_sign
; CHECK: [[SUM:t[0-9]+]]: f32 = fadd t0, 0
; CHECK-NEXT: return [[SUM]]
define float @adding_zero_changes_its_sign(float %x) {
  %kept = fadd float %x, 0.0
  %negative = fadd float %kept, -0.0
  %allowed = fadd nsz float %negative, 0.0
  ret float %allowed
}

; CHECK-LABEL: function contraction
; CHECK-NOT: fma
; FMA-LABEL: function contraction
; FMA: [[FUSED:t[0-9]+]]: f32 = fma contract t0, t1, t2
; FMA: fmul [[FUSED]], t1
; FMA: fadd contract
define float @contraction(float %x, float %y, float %z) {
  %product = fmul contract float %x, %y
  %fused = fadd contract float %product, %z
  %rounded = fmul float %fused, %y
  %sum = fadd contract float %rounded, %z
  ret float %sum
}

; CHECK-LABEL: function strict
; CHECK: fmul strict t0, 1
; CHECK: fdiv strict 1{{.*}}, 0
define double @strict(double %x) strictfp {
  %same = call double @llvm.experimental.constrained.fmul.f64(double %x, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %raises = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %same
}
