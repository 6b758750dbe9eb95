; RUN: dagd-local %s --stage=ops --verify | FileCheck %s

; CHECK-LABEL: function overlapping_tail
; CHECK: v16i8 = load
; CHECK: add {{.*}}, 12
; CHECK-NEXT: v16i8 = load
; CHECK-NOT: load
define void @overlapping_tail(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 28, i1 false)
  ret void
}

; CHECK-LABEL: function copy_as_tail_call
; CHECK: call tail {{.*}}@memcpy
define void @copy_as_tail_call(ptr %to, ptr %from, i64 %size) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: function copy_from_the_frame
; CHECK: call nounwind @memcpy
define void @copy_from_the_frame(ptr %to, i64 %size) {
  %buffer = alloca [64 x i8]
  store volatile i8 1, ptr %buffer
  call void @llvm.memcpy(ptr %to, ptr %buffer, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: function three_floats
; CHECK: i64 = load
; CHECK: f32 = load
; CHECK-NOT: load
define <3 x float> @three_floats(ptr %p) {
  %v = load <3 x float>, ptr %p
  ret <3 x float> %v
}

; CHECK-LABEL: function misaligned_atomic
; CHECK: @__atomic_load
define i64 @misaligned_atomic(ptr %p) {
  %v = load atomic i64, ptr %p acquire, align 4
  ret i64 %v
}
