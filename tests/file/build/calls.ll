; RUN: dagd-local %s --stage=build --verify | FileCheck %s

@type = external constant ptr
@text = private constant [4 x i8] c"abcd"
declare i32 @callee(i32)
declare i8 @narrow()
declare x86_fp80 @extended()
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)
declare double @sqrt(double)
declare i32 @memcmp(ptr, ptr, i64)

; CHECK-LABEL: function return_is_duplicated
; CHECK: call tail @callee
; CHECK-NEXT: [[R:t[0-9]+]]: i32 = result
; CHECK-NEXT: return [[R]]
define i32 @return_is_duplicated(i1 %c) {
entry:
  br i1 %c, label %call, label %exit
call:
  %x = tail call i32 @callee(i32 1)
  br label %exit
exit:
  %r = phi i32 [ %x, %call ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: function has_to_extend
; CHECK: call @narrow
define zeroext i8 @has_to_extend() {
  %x = tail call i8 @narrow()
  ret i8 %x
}

; CHECK-LABEL: function has_to_pop
; CHECK: call @extended
define void @has_to_pop() {
  %x = tail call x86_fp80 @extended()
  ret void
}

; CHECK-LABEL: function has_to_return_its_pointer
; CHECK: call @callee
define void @has_to_return_its_pointer(ptr sret(i64) %out) {
  %x = tail call i32 @callee(i32 1)
  ret void
}

; CHECK-LABEL: function keeps_its_frame
; CHECK: call returns_twice @setjmp
; CHECK: call @callee
define i32 @keeps_its_frame(ptr %buffer) {
  %first = call i32 @setjmp(ptr %buffer)
  %x = tail call i32 @callee(i32 %first)
  ret i32 %x
}

; CHECK-LABEL: function exceptions
; CHECK: [[CALL:t[0-9]+]] = invoke @callee, 1, catch @type, filter @type, cleanup -> b1, b3
; CHECK-NEXT: b1:
; CHECK-NEXT: result [[CALL]]
; CHECK: b3:
; CHECK-NEXT: [[E:t[0-9]+]]: i64 = landing_pad #0
; CHECK: call noreturn cold @_Unwind_Resume, [[E]]
define i32 @exceptions() personality ptr @personality {
entry:
  %x = invoke i32 @callee(i32 1) to label %done unwind label %pad
done:
  %r = phi i32 [ %x, %entry ]
  ret i32 %r
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr @type filter [1 x ptr] [ptr @type]
  resume { ptr, i32 } %e
}

; CHECK-LABEL: function library
; CHECK: call @sqrt
; CHECK: f64 = sqrt
; CHECK: call @sqrt
define double @library(double %x) {
  %sets_errno = call double @sqrt(double %x)
  %pure = call double @sqrt(double %sets_errno) memory(none)
  %own = call double @sqrt(double %pure) nobuiltin memory(none)
  ret double %own
}

; CHECK-LABEL: function compare_memory
; CHECK: [[LOW:t[0-9]+]]: i16 = load t0
; CHECK: xor [[LOW]], 25185
; CHECK: add t0, 1
; CHECK: xor {{t[0-9]+}}, 25442
; CHECK-NOT: call
define i1 @compare_memory(ptr %p) {
  %order = call i32 @memcmp(ptr %p, ptr @text, i64 3)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}

; CHECK-LABEL: function asm_alternatives
; CHECK: asm t0, "" "r" "~{memory}"
define void @asm_alternatives(i32 %x) {
  call void asm sideeffect "", "i|r,~{memory}"(i32 %x)
  ret void
}
