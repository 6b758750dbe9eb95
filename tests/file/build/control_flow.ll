; RUN: dagd-local %s --stage=build --verify | FileCheck %s

declare void @use(i32)

; The exit stands inside the loop in the source.
; CHECK-LABEL: function loop_stays_together
; CHECK: branch {{t[0-9]+}} -> b3 (1), b2 (2000)
; CHECK: b2:
; CHECK: jump -> b1
; CHECK: b3:
; CHECK: return
define void @loop_stays_together(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %body, !prof !{!"branch_weights", !"expected", i32 1, i32 2000}
exit:
  ret void
body:
  %next = add i32 %i, 1
  br label %head
}

; CHECK-LABEL: function irreducible
; CHECK: b3:
; CHECK-NEXT: return
define void @irreducible(i1 %a, i1 %b) {
  br i1 %a, label %left, label %right
left:
  br i1 %b, label %right, label %exit
right:
  br label %left
exit:
  ret void
}

; CHECK-LABEL: function constant_branch
; CHECK-NOT: @use
; CHECK: phi [2, b0]{{ *}};
define i32 @constant_branch() {
entry:
  br i1 false, label %dead, label %live
dead:
  call void @use(i32 0)
  br label %live
live:
  %x = phi i32 [ 1, %dead ], [ 2, %entry ]
  ret i32 %x
}

; CHECK-LABEL: function unreachable_default
; CHECK: switch t0, [1:1] -> b2, b1
; CHECK-NOT: unreachable
define i32 @unreachable_default(i8 %x) {
  switch i8 %x, label %never [ i8 1, label %rare  i8 2, label %common  i8 3, label %common ]
never:
  unreachable
rare:
  ret i32 1
common:
  ret i32 2
}

; CHECK-LABEL: function wide_switch
; CHECK: icmp eq t0, 18446744073709551616
; CHECK: icmp eq t0, -1
; CHECK: phi [7, b0], [7, b1], [8, b2]
define i32 @wide_switch(i128 %x) {
entry:
  switch i128 %x, label %other [ i128 18446744073709551616, label %join  i128 -1, label %join ]
other:
  br label %join
join:
  %r = phi i32 [ 7, %entry ], [ 7, %entry ], [ 8, %other ]
  ret i32 %r
}

; After the merge %sum no longer dominates its use, so it goes through memory.
; CHECK-LABEL: function two_indirect_branches
; CHECK: store frame0
; CHECK: phi [t1, b1], [t2, b2]
; CHECK: phi [undef, b1], [9, b2]
; CHECK: indirect_jump {{t[0-9]+}}, [@two_indirect_branches.block3 @two_indirect_branches.block4]
; CHECK-NOT: indirect_jump
; CHECK: load frame0
define i32 @two_indirect_branches(i1 %c, ptr %p, ptr %q, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %sum = add i32 %x, 1
  indirectbr ptr %p, [label %after_left]
right:
  indirectbr ptr %q, [label %after_right]
after_left:
  ret i32 %sum
after_right:
  %y = phi i32 [ 9, %right ]
  ret i32 %y
}

; CHECK-LABEL: function asm_goto
; CHECK: [[ASM:t[0-9]+]] = asm_goto {{.*}}"jmp ${1:l}" "=r" "!i" -> b1, b2
; CHECK: b1:
; CHECK-NEXT: result [[ASM]]
; CHECK: b2:
; CHECK-NEXT: result [[ASM]]
define i32 @asm_goto() {
  %x = callbr i32 asm "jmp ${1:l}", "=r,!i"() to label %join [label %join]
join:
  ret i32 %x
}
