; RUN: dagd-local %s --stage=combine --verify | FileCheck %s

; CHECK-LABEL: function constant_outermost
; CHECK: [[WIDE:t[0-9]+]]: i64 = sext t1
; CHECK: [[SCALED:t[0-9]+]]: i64 = shl [[WIDE]], 2
; CHECK: [[SUM:t[0-9]+]]: i64 = add [[SCALED]], t0
; CHECK: add [[SUM]], 20
define ptr @constant_outermost(ptr %p, i32 %i) {
  %next = add nsw i32 %i, 3
  %element = getelementptr i32, ptr %p, i32 %next
  %field = getelementptr i8, ptr %element, i64 8
  ret ptr %field
}

; CHECK-LABEL: function index_may_wrap
; CHECK: [[NEXT:t[0-9]+]]: i32 = add t1, 3
; CHECK: sext [[NEXT]]
define ptr @index_may_wrap(ptr %p, i32 %i) {
  %next = add i32 %i, 3
  %element = getelementptr i32, ptr %p, i32 %next
  ret ptr %element
}

; CHECK-LABEL: function divide_in_a_wider_type
; CHECK: i64 = mul {{t[0-9]+}}, 3435973837
; CHECK: lshr {{t[0-9]+}}, 35
define i32 @divide_in_a_wider_type(i32 %x) {
  %q = udiv i32 %x, 10
  ret i32 %q
}

; CHECK-LABEL: function quotient_and_remainder
; CHECK: smul_high
; CHECK-NOT: {{smul_high|sdiv|srem}}
define i64 @quotient_and_remainder(i64 %x) {
  %q = sdiv i64 %x, 1000
  %r = srem i64 %x, 1000
  %both = xor i64 %q, %r
  ret i64 %both
}

; CHECK-LABEL: function divide_exactly
; CHECK: [[SHIFTED:t[0-9]+]]: i64 = ashr exact t0, 3
; CHECK: mul [[SHIFTED]], -6148914691236517205
define i64 @divide_exactly(i64 %bytes) {
  %count = sdiv exact i64 %bytes, 24
  ret i64 %count
}

; CHECK-LABEL: function divide_lanes
; CHECK: v8i16 = umul_high
define <8 x i16> @divide_lanes(<8 x i16> %x) {
  %q = udiv <8 x i16> %x, splat (i16 255)
  ret <8 x i16> %q
}

; CHECK-LABEL: function is_multiple
; CHECK: [[SCALED:t[0-9]+]]: i32 = mul t0, -1431655765
; CHECK: icmp ule [[SCALED]], 1431655765
define i1 @is_multiple(i32 %x) {
  %r = urem i32 %x, 3
  %zero = icmp eq i32 %r, 0
  ret i1 %zero
}

; CHECK-LABEL: function needless_mask
; CHECK: [[TOP:t[0-9]+]]: i32 = lshr t0, 24
; CHECK-NEXT: zext [[TOP]]
define i64 @needless_mask(i32 %x) {
  %top = lshr i32 %x, 24
  %byte = and i32 %top, 255
  %wide = sext i32 %byte to i64
  ret i64 %wide
}

; CHECK-LABEL: function undemanded_bits
; CHECK: [[SUM:t[0-9]+]]: i32 = add t0, t1
; CHECK-NEXT: trunc [[SUM]]
define i8 @undemanded_bits(i32 %x, i32 %y) {
  %marked = or i32 %x, 4096
  %sum = add nuw i32 %marked, %y
  %low = trunc i32 %sum to i8
  ret i8 %low
}

; CHECK-LABEL: function branch_on_not
; CHECK: branch t0
define i32 @branch_on_not(i1 %c) {
  %not = xor i1 %c, true
  br i1 %not, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; CHECK-LABEL: function swap_bytes
; CHECK: i32 = bswap t0
; CHECK-NEXT: return
define i32 @swap_bytes(i32 %x) {
  %a = shl i32 %x, 24
  %b0 = shl i32 %x, 8
  %b = and i32 %b0, 16711680
  %c0 = lshr i32 %x, 8
  %c = and i32 %c0, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %all = or i32 %ab, %cd
  ret i32 %all
}

; CHECK-LABEL: function single_bit
; CHECK-NOT: ctpop
; CHECK: icmp ugt
define i1 @single_bit(i64 %x) {
  %count = call i64 @llvm.ctpop.i64(i64 %x)
  %one = icmp eq i64 %count, 1
  ret i1 %one
}
