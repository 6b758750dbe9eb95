; RUN: dagd-local %s --stage=combine --verify | FileCheck %s

; CHECK-LABEL: function big_endian
; CHECK: [[WORD:t[0-9]+]]: i16 = load t0
; CHECK-NEXT: bswap [[WORD]]
define i32 @big_endian(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %wide_a = zext i8 %a to i32
  %wide_b = zext i8 %b to i32
  %high = shl i32 %wide_a, 8
  %both = or i32 %high, %wide_b
  ret i32 %both
}

; CHECK-LABEL: function narrow_load
; CHECK: [[AT:t[0-9]+]]: i64 = add t0, 4
; CHECK-NEXT: i32 = load [[AT]]
define i32 @narrow_load(ptr %p) {
  %whole = load i64, ptr %p
  %high = lshr i64 %whole, 32
  %half = trunc i64 %high to i32
  ret i32 %half
}

; CHECK-LABEL: function store_in_between
; CHECK: i64 = load t0
; CHECK: store t1
; CHECK-NOT: load
define i32 @store_in_between(ptr %p, ptr %q, i32 %x) {
  %whole = load i64, ptr %p
  store i32 %x, ptr %q
  %half = trunc i64 %whole to i32
  ret i32 %half
}

; CHECK-LABEL: function volatile_and_atomic
; CHECK: i64 = load volatile t0
; CHECK-COUNT-2: store volatile {{.*}} i8
; CHECK: i8 = load t0
define i8 @volatile_and_atomic(ptr %p) {
  %whole = load atomic i64, ptr %p monotonic, align 8
  %low = trunc i64 %whole to i8
  %q = getelementptr i8, ptr %p, i64 1
  store volatile i8 1, ptr %p
  store volatile i8 2, ptr %q
  %again = load i8, ptr %p
  %sum = add i8 %low, %again
  ret i8 %sum
}

; CHECK-LABEL: function forward
; CHECK-NOT: load
; CHECK: f32 = bitcast t1
define float @forward(ptr %p, i32 %x) {
  %q = getelementptr i8, ptr %p, i64 4
  store i32 %x, ptr %p
  store i32 0, ptr %q
  %same = load float, ptr %p
  ret float %same
}

; CHECK-LABEL: function merge_constants
; CHECK: store t0, 50462977, i32
; CHECK-NEXT: return
define void @merge_constants(ptr %p) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  store i16 770, ptr %p2
  store i8 1, ptr %p
  store i8 1, ptr %p1
  ret void
}

; CHECK-LABEL: function merge_copies
; CHECK: [[BOTH:t[0-9]+]]: v2i64 = load t1
; CHECK-NEXT: store t0, [[BOTH]]
; CHECK-NEXT: return
define void @merge_copies(ptr %to, ptr %from) {
  %to8 = getelementptr i8, ptr %to, i64 8
  %from8 = getelementptr i8, ptr %from, i64 8
  %a = load i64, ptr %from
  %b = load double, ptr %from8
  store i64 %a, ptr %to
  store double %b, ptr %to8
  ret void
}

; CHECK-LABEL: function copies_may_overlap
; CHECK: i64 = load
; CHECK: store
; CHECK: i64 = load
; CHECK: store
define void @copies_may_overlap(ptr %to, ptr %from) {
  %to8 = getelementptr i8, ptr %to, i64 8
  %from8 = getelementptr i8, ptr %from, i64 8
  %a = load i64, ptr %from
  store i64 %a, ptr %to
  %b = load i64, ptr %from8
  store i64 %b, ptr %to8
  ret void
}

; CHECK-LABEL: function no_vector_registers
; CHECK-COUNT-2: store {{t[0-9]+}}, 0, i64
define void @no_vector_registers(ptr %p) noimplicitfloat {
  %q = getelementptr i8, ptr %p, i64 8
  store i64 0, ptr %p
  store i64 0, ptr %q
  ret void
}

; CHECK-LABEL: function bit_field
; CHECK-NOT: load
; CHECK: [[BYTE:t[0-9]+]]: i8 = trunc t1
; CHECK: store {{t[0-9]+}}, [[BYTE]], i8
define void @bit_field(ptr %p, i32 %x) {
  %old = load i32, ptr %p
  %kept = and i32 %old, -65281
  %shifted = shl i32 %x, 8
  %field = and i32 %shifted, 65280
  %new = or i32 %kept, %field
  store i32 %new, ptr %p
  ret void
}
