; RUN: dagd-local %s --known-bits | FileCheck %s

; CHECK-LABEL: function counter
; CHECK: %i i8 000???00
; CHECK: %follower i8 ???????1
define void @counter() {
  br label %loop
loop:
  %i = phi i8 [0, %0], [%next, %loop]
  %follower = phi i8 [1, %0], [%tripled, %loop]
  %tripled = mul i8 %follower, 3
  %next = add i8 %i, 4
  %more = icmp ult i8 %next, 32
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: function counts_to_a_limit
; CHECK: %i i16 00000000????????
define void @counts_to_a_limit(i8 %n) {
  %none = icmp eq i8 %n, 0
  %limit = zext i8 %n to i16
  br i1 %none, label %done, label %loop
loop:
  %i = phi i16 [0, %0], [%next, %loop]
  %next = add i16 %i, 1
  %last = icmp eq i16 %next, %limit
  br i1 %last, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: function may_start_at_the_limit
; CHECK: %i i16 ????????????????
define void @may_start_at_the_limit(i8 %n) {
  %limit = zext i8 %n to i16
  br label %loop
loop:
  %i = phi i16 [0, %0], [%next, %loop]
  %next = add i16 %i, 1
  %last = icmp eq i16 %next, %limit
  br i1 %last, label %done, label %loop
done:
  ret void
}

; The three sums are one node.
; CHECK-LABEL: function position
; CHECK: %before i8 ????????
; CHECK: %inside i8 0000????
; CHECK: %outside i8 ????????
define i8 @position(i8 %x) {
  %before = add i8 %x, 1
  %small = icmp ult i8 %x, 15
  br i1 %small, label %yes, label %no
yes:
  %inside = add i8 %x, 1
  ret i8 %inside
no:
  %outside = add i8 %x, 1
  ret i8 %outside
}

; CHECK-LABEL: function cases
; CHECK: %picked i8 0000?1?1
define i8 @cases(i8 %x) {
  switch i8 %x, label %other [i8 4, label %some
                              i8 14, label %some]
some:
  %picked = or i8 %x, 1
  ret i8 %picked
other:
  ret i8 0
}

; The call may never return.
; CHECK-LABEL: function assumption
; CHECK: %x i8 ????????
; CHECK: %half i8 00000???
declare void @unknown()
define i8 @assumption(i8 %x) {
  call void @unknown()
  %small = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %small)
  %half = lshr i8 %x, 1
  ret i8 %half
}

; CHECK-LABEL: function hints
; CHECK: %digit i8 0011????
; CHECK: %address i8 ????0000
define i8 @hints(ptr align 16 %p) {
  %digit = load i8, ptr %p, !range !{i8 48, i8 58}
  %address = ptrtoint ptr %p to i8
  ret i8 %address
}

; CHECK-LABEL: function frozen
; CHECK: %sum i8 1???????
; CHECK: %any i8 ????????
define i8 @frozen(i8 %x) {
  %sum = add nuw i8 %x, 128
  %any = freeze i8 %sum
  ret i8 %any
}

; CHECK-LABEL: function lanes
; CHECK: %lane i8 ????0000
define i8 @lanes(<2 x i8> %v) {
  %masked = and <2 x i8> %v, <i8 15, i8 240>
  %turned = shufflevector <2 x i8> %masked, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %lane = extractelement <2 x i8> %turned, i32 0
  ret i8 %lane
}

; What dagd happens to choose for these is no fact about the program.
; CHECK-LABEL: function choices
; CHECK: %address i8 ???????0
; CHECK: %differs i32 ????????????????????????????????
declare i32 @bcmp(ptr, ptr, i64)
declare void @use(ptr)
define i1 @choices(ptr %p, ptr %q) {
  %large = alloca [32 x i8], align 16
  %small = alloca [4 x i8], align 2
  call void @llvm.lifetime.start(ptr %large)
  call void @use(ptr %large)
  call void @llvm.lifetime.end(ptr %large)
  call void @llvm.lifetime.start(ptr %small)
  call void @use(ptr %small)
  %address = ptrtoint ptr %small to i8
  call void @llvm.lifetime.end(ptr %small)
  %differs = call i32 @bcmp(ptr %p, ptr %q, i64 4)
  %same = icmp eq i32 %differs, 0
  ret i1 %same
}

; The wide counter would take too many rounds, which costs the other phi nothing.
; CHECK-LABEL: function wide_counter
; CHECK: %even i8 ???????0
define void @wide_counter(i1 %more) {
  br label %loop
loop:
  %wide = phi i512 [0, %0], [%wider, %loop]
  %even = phi i8 [0, %0], [%next, %loop]
  %wider = add i512 %wide, 1
  %next = add i8 %even, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: function cannot_be_poison
; CHECK: %bytes i8 ??????00
define void @cannot_be_poison(i8 %end, i8 %begin) {
  %bytes = sub i8 %end, %begin
  %count = lshr exact i8 %bytes, 2
  %few = icmp ult i8 %count, 5
  br i1 %few, label %yes, label %no
yes:
  ret void
no:
  unreachable
}
