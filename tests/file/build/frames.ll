; RUN: dagd-local %s --stage=build --verify | FileCheck %s

declare void @use(ptr)

; CHECK-LABEL: function one_after_the_other
; CHECK-NEXT: frame0: 64 bytes, align 32
; CHECK-NEXT: b0:
define void @one_after_the_other() {
  %a = alloca [64 x i8], align 8
  %b = alloca [32 x i8], align 32
  call void @llvm.lifetime.start(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  call void @llvm.lifetime.start(ptr %b)
  call void @use(ptr %b)
  call void @llvm.lifetime.end(ptr %b)
  ret void
}

; %b is still live when the loop comes round to %a.
; CHECK-LABEL: function overlap_through_a_loop
; CHECK-NEXT: frame0: 8 bytes
; CHECK-NEXT: frame1: 8 bytes
define void @overlap_through_a_loop() {
  %a = alloca i64
  %b = alloca i64
  br label %loop
loop:
  call void @llvm.lifetime.start(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  call void @llvm.lifetime.start(ptr %b)
  call void @use(ptr %b)
  br label %loop
}

; CHECK-LABEL: function guarded
; CHECK-NEXT: frame0: 8 bytes, align 8, guard
; CHECK-NEXT: frame1: 64 bytes, align 1, large_array
; CHECK-NEXT: frame2: 4 bytes, align 4, address_taken
; CHECK: store volatile frame0
; CHECK: call @use, frame2
; CHECK: icmp ne
; CHECK: @__stack_chk_fail
; CHECK: return
define void @guarded() sspstrong {
  %buffer = alloca [64 x i8]
  %number = alloca i32
  call void @use(ptr %buffer)
  call void @use(ptr %number)
  ret void
}

; CHECK-LABEL: function needs_no_guard
; CHECK-NOT: stack_guard
define void @needs_no_guard() ssp {
  %numbers = alloca [64 x i32]
  call void @use(ptr %numbers)
  ret void
}
