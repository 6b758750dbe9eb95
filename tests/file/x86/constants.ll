; Where constants are made.
; RUN: dagd-local %s --verify -x86-asm-syntax=intel | FileCheck %s

; CHECK-LABEL: shared_up_to_a_call:
; CHECK: movabs
; CHECK-NOT: movabs
; CHECK: call
; CHECK: movabs
define void @shared_up_to_a_call(ptr %a, ptr %b, ptr %c, ptr %f) {
  store i64 81985529216486895, ptr %a
  store i64 81985529216486895, ptr %b
  call void %f()
  store i64 81985529216486895, ptr %c
  ret void
}

; CHECK-LABEL: between_loops:
; CHECK: jne
; CHECK: movabs
; CHECK: [[SECOND:.LBB[0-9_]+]]:
; CHECK-NOT: movabs
; CHECK: jne [[SECOND]]
define void @between_loops(ptr %p, i64 %n) {
entry:
  br label %first
first:
  %i = phi i64 [ 0, %entry ], [ %i.next, %first ]
  store volatile i64 %i, ptr %p
  %i.next = add i64 %i, 1
  %i.done = icmp eq i64 %i.next, %n
  br i1 %i.done, label %second, label %first
second:
  %j = phi i64 [ 0, %first ], [ %j.next, %second ]
  store volatile i64 81985529216486895, ptr %p
  %j.next = add i64 %j, 1
  %j.done = icmp eq i64 %j.next, %n
  br i1 %j.done, label %exit, label %second
exit:
  ret void
}
