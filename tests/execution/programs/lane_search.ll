; Loops with an early exit, or that keep the last match, are vectorized into these.
define internal i64 @first(i8 %bits) noinline {
  %mask = bitcast i8 %bits to <8 x i1>
  %lane = call i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1> %mask, i1 false)
  ret i64 %lane
}

define internal i64 @first_of_words(<2 x i32> %words) noinline {
  %lane = call i64 @llvm.experimental.cttz.elts.i64.v2i32(<2 x i32> %words, i1 false)
  ret i64 %lane
}

define internal i64 @last_below(i64 %limit) noinline {
  %one = insertelement <4 x i64> poison, i64 %limit, i64 0
  %limits = shufflevector <4 x i64> %one, <4 x i64> poison, <4 x i32> zeroinitializer
  %mask = icmp ult <4 x i64> <i64 1, i64 9, i64 3, i64 7>, %limits
  %found = call i64 @llvm.experimental.vector.extract.last.active.v4i64(<4 x i64> <i64 1, i64 9, i64 3, i64 7>, <4 x i1> %mask, i64 5)
  ret i64 %found
}

@expected = internal constant [8 x i64] [i64 8, i64 3, i64 1, i64 2, i64 5, i64 1, i64 3, i64 7]
declare i32 @memcmp(ptr, ptr, i64)

define i32 @main() {
  %r0 = call i64 @first(i8 0)
  %r1 = call i64 @first(i8 40)
  %r2 = call i64 @first_of_words(<2 x i32> <i32 0, i32 256>)
  %r3 = call i64 @first_of_words(<2 x i32> zeroinitializer)
  %r4 = call i64 @last_below(i64 0)
  %r5 = call i64 @last_below(i64 2)
  %r6 = call i64 @last_below(i64 4)
  %r7 = call i64 @last_below(i64 10)
  %a0 = insertvalue [8 x i64] poison, i64 %r0, 0
  %a1 = insertvalue [8 x i64] %a0, i64 %r1, 1
  %a2 = insertvalue [8 x i64] %a1, i64 %r2, 2
  %a3 = insertvalue [8 x i64] %a2, i64 %r3, 3
  %a4 = insertvalue [8 x i64] %a3, i64 %r4, 4
  %a5 = insertvalue [8 x i64] %a4, i64 %r5, 5
  %a6 = insertvalue [8 x i64] %a5, i64 %r6, 6
  %a7 = insertvalue [8 x i64] %a6, i64 %r7, 7
  %actual = alloca [8 x i64]
  store [8 x i64] %a7, ptr %actual
  %status = call i32 @memcmp(ptr %actual, ptr @expected, i64 64)
  %failed = icmp ne i32 %status, 0
  %code = zext i1 %failed to i32
  ret i32 %code
}
