; RUN: dagd-local %s --stage=build --verify | FileCheck %s

%pair = type { i32, [4 x i32] }
@table = global [8 x i64] zeroinitializer
@counter = thread_local global i32 0

; CHECK-LABEL: function address
; CHECK: [[I:t[0-9]+]]: i64 = sext t1
; CHECK: [[S:t[0-9]+]]: i64 = shl [[I]], 2
; CHECK: [[A:t[0-9]+]]: i64 = add t0, [[S]]
; CHECK: add [[A]], 24
define ptr @address(ptr %p, i32 %i) {
  %q = getelementptr %pair, ptr %p, i64 1, i32 1, i32 %i
  ret ptr %q
}

; CHECK-LABEL: function vector_address
; CHECK: v2i64 = splat t0
; CHECK: v2i64 = mul t1, <20>
define <2 x ptr> @vector_address(ptr %p, <2 x i64> %i) {
  %q = getelementptr %pair, ptr %p, <2 x i64> %i
  ret <2 x ptr> %q
}

; CHECK-LABEL: function constants
; CHECK: add @table, 16
; CHECK: build_vector 1, 2
; CHECK: thread_local @counter
; CHECK: store {{t[0-9]+}}, <7>, v4i32
define void @constants() {
  store <2 x i32> <i32 1, i32 2>, ptr getelementptr (i64, ptr @table, i64 2)
  store <4 x i32> splat (i32 7), ptr @counter
  ret void
}

; CHECK-LABEL: function broadcast
; CHECK: v4f32 = splat t0
define <4 x float> @broadcast(float %x) {
  %one = insertelement <4 x float> poison, float %x, i32 0
  %all = shufflevector <4 x float> %one, <4 x float> poison, <4 x i32> zeroinitializer
  ret <4 x float> %all
}

; An insert must not change the aggregate that it starts from.
; CHECK-LABEL: function aggregates
; CHECK: return t0, 5, t0, 6
define [2 x { i32, i8 }] @aggregates(i32 %x) {
  %a = insertvalue { i32, i8 } { i32 0, i8 5 }, i32 %x, 0
  %b = insertvalue { i32, i8 } %a, i8 6, 1
  %first = insertvalue [2 x { i32, i8 }] poison, { i32, i8 } %a, 0
  %both = insertvalue [2 x { i32, i8 }] %first, { i32, i8 } %b, 1
  ret [2 x { i32, i8 }] %both
}

; CHECK-LABEL: function huge_aggregates
; CHECK: memmove t0, t1, 4000000
; CHECK: memcpy frame0, t1, 400
; CHECK: memset t1, 0, 400
; CHECK: memcpy t0, frame0, 400
define void @huge_aggregates(ptr %to, ptr %from) {
  %all = load [1000000 x i32], ptr %from
  store [1000000 x i32] %all, ptr %to
  %old = load [100 x i32], ptr %from
  store [100 x i32] zeroinitializer, ptr %from
  store [100 x i32] %old, ptr %to
  ret void
}

; CHECK-LABEL: function atomics
; CHECK: [[OLD:t[0-9]+]]: i32 = cmpxchg t0, t1, 1, i32 align 4 acq_rel
; CHECK: icmp eq [[OLD]], t1
; CHECK: atomic_rmw umax
; CHECK: load volatile t0, i32 align 4 relaxed
; CHECK: fence seq_cst thread
define void @atomics(ptr %p, i32 %x) {
  %pair = cmpxchg ptr %p, i32 %x, i32 1 release acquire
  %old = atomicrmw umax ptr %p, i32 %x monotonic
  %now = load atomic i32, ptr %p unordered, align 4
  fence syncscope("singlethread") seq_cst
  ret void
}

; CHECK-LABEL: function hints
; CHECK: range_fact t0, 1, 0
; CHECK: align_fact t0, align 16
; CHECK: range_fact {{t[0-9]+}}, 0, 2
define i8 @hints(ptr nonnull align 16 %p) {
  %flag = load i8, ptr %p, !range !{i8 0, i8 2}
  ret i8 %flag
}
