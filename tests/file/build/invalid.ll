; Text gets a position. Bitcode, whose bodies take the quick check, is refused for the same faults.
; RUN: split-file %s %t
; RUN: not dagd-local %t/syntax.ll --keys 2>&1 | FileCheck %s --check-prefix=SYNTAX
; RUN: not dagd-local %t/dominance.ll --keys 2>&1 | FileCheck %s --check-prefix=POSITION
; RUN: for name in dominance order phi_missing odd_atomic late_phi entry_loop \
; RUN:     unwind_value plain_edge_to_pad variable_immediate odd_bswap far_prefetch plain_thread_local \
; RUN:     fixed_va_start; do
; RUN:   llvm-as -disable-verify %t/$name.ll -o - | not dagd-local - --keys
; RUN: done 2>&1 | FileCheck %s
; RUN: llvm-as -disable-verify %t/order.ll -o %t/whole.bc
; RUN: head -c 200 %t/whole.bc | not dagd-local - --keys 2>&1 | FileCheck %s --check-prefix=CUT
; RUN: printf '@x = global %0100000d' 0 | tr 0 '{' | not dagd-local --keys 2>&1 | FileCheck %s --check-prefix=DEEP

; DEEP: the nesting of brackets is over the limit of 512
; SYNTAX: syntax.ll:2:19: error: in function f: use of undefined value '%y'
; POSITION: dominance.ll:7:3: error: in function f: invalid IR: Instruction does not dominate
; CUT: invalid bitcode

;--- syntax.ll
define i32 @f() {
  %x = add i32 1, %y
  ret i32 %x
}
;--- dominance.ll
define i32 @f(i1 %c, i32 %a) {
  br i1 %c, label %then, label %join
then:
  %x = add i32 %a, 1
  br label %join
join:
  ret i32 %x
}
; CHECK: in function f: invalid IR: Instruction does not dominate
;--- order.ll
define i32 @f(i32 %a) {
  %y = add i32 %x, 1
  %x = add i32 %a, 1
  ret i32 %y
}
; CHECK: in function f: invalid IR: Instruction does not dominate
;--- phi_missing.ll
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %x = phi i32 [ 1, %then ], [ 1, %then ]
  ret i32 %x
}
; CHECK: in function f: invalid IR: PHI node entries do not match
;--- odd_atomic.ll
define void @f(ptr %p) {
  %x = load atomic i24, ptr %p acquire, align 4
  ret void
}
; CHECK: in function f: invalid IR: atomic memory access
;--- late_phi.ll
define void @f(i8 %x) {
  br label %late
late:
  %y = add i8 %x, 1
  %z = phi i8 [ 0, %0 ]
  ret void
}
; CHECK: in function f: invalid IR: PHI nodes not grouped
;--- entry_loop.ll
define void @f() {
entry:
  br label %entry
}
; CHECK: in function f: invalid IR: Entry block
;--- unwind_value.ll
define i32 @f() personality ptr @f {
  %x = invoke i32 @f() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret i32 %x
}
; CHECK: in function f: invalid IR: Instruction does not dominate
;--- plain_edge_to_pad.ll
define void @f() personality ptr @f {
  br label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret void
}
; CHECK: in function f: invalid IR: Block containing LandingPadInst
;--- variable_immediate.ll
define i8 @f(i8 %x, i1 %poison) {
  %y = call i8 @llvm.ctlz.i8(i8 %x, i1 %poison)
  ret i8 %y
}
; CHECK: in function f: invalid IR: immarg
;--- odd_bswap.ll
define i24 @f(i24 %x) {
  %y = call i24 @llvm.bswap.i24(i24 %x)
  ret i24 %y
}
; CHECK: in function f: invalid IR: bswap must be an even number of bytes
;--- far_prefetch.ll
define void @f(ptr %p) {
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 4, i32 1)
  ret void
}
; CHECK: in function f: invalid IR: {{.*}}locality
;--- plain_thread_local.ll
@shared = global i32 0
define ptr @f() {
  %p = call ptr @llvm.threadlocal.address.p0(ptr @shared)
  ret ptr %p
}
; CHECK: in function f: invalid IR: llvm.threadlocal.address operand
;--- fixed_va_start.ll
define void @f(ptr %list) {
  call void @llvm.va_start.p0(ptr %list)
  ret void
}
; CHECK: in function f: invalid IR: va_start called in a non-varargs function
