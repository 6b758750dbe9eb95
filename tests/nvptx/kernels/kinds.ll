; Kinds of code that back ends get wrong. Each kernel runs as one thread, on 128 bytes of input and
; 256 of output, and must write what the same IR writes on the host.

define <2 x i8> @swap_add_v2i8(<2 x i8> %a, <2 x i8> %b) noinline {
  %s = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = add <2 x i8> %s, %b
  ret <2 x i8> %r
}

define ptx_kernel void @v2i8_parameters(ptr %in, ptr %out) {
  %p = getelementptr i8, ptr %in, i64 2
  %a = load <2 x i8>, ptr %in
  %b = load <2 x i8>, ptr %p
  %r = call <2 x i8> @swap_add_v2i8(<2 x i8> %a, <2 x i8> %b)
  store <2 x i8> %r, ptr %out
  ret void
}

define { <3 x i32>, <4 x i8>, i8 } @mix_vectors(<3 x i32> %a, <4 x i8> %b, <3 x i8> %c) noinline {
  %x = mul <3 x i32> %a, %a
  %y = xor <4 x i8> %b, <i8 1, i8 2, i8 3, i8 4>
  %z = extractelement <3 x i8> %c, i32 2
  %r0 = insertvalue { <3 x i32>, <4 x i8>, i8 } poison, <3 x i32> %x, 0
  %r1 = insertvalue { <3 x i32>, <4 x i8>, i8 } %r0, <4 x i8> %y, 1
  %r2 = insertvalue { <3 x i32>, <4 x i8>, i8 } %r1, i8 %z, 2
  ret { <3 x i32>, <4 x i8>, i8 } %r2
}

define ptx_kernel void @small_vector_parameters(ptr %in, ptr %out) {
  %a = load <3 x i32>, ptr %in
  %b = load <4 x i8>, ptr %in
  %c = load <3 x i8>, ptr %in
  %r = call { <3 x i32>, <4 x i8>, i8 } @mix_vectors(<3 x i32> %a, <4 x i8> %b, <3 x i8> %c)
  store { <3 x i32>, <4 x i8>, i8 } %r, ptr %out
  ret void
}

define signext i8 @narrow(i1 zeroext %a, i8 signext %b, i16 zeroext %c, i24 %d) noinline {
  %wide = sext i8 %b to i24
  %less = icmp slt i24 %wide, %d
  %both = xor i1 %less, %a
  %high = lshr i16 %c, 9
  %byte = trunc i16 %high to i8
  %r = select i1 %both, i8 %b, i8 %byte
  ret i8 %r
}

define ptx_kernel void @narrow_parameters(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %y = lshr i32 %x, 8
  %a = trunc i32 %x to i1
  %b = trunc i32 %y to i8
  %c = trunc i32 %y to i16
  %d = trunc i32 %x to i24
  %r = call signext i8 @narrow(i1 zeroext %a, i8 signext %b, i16 zeroext %c, i24 %d)
  %wide = sext i8 %r to i32
  store i32 %wide, ptr %out
  ret void
}

define ptx_kernel void @i1_loads(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  %negative = icmp slt i32 %x, 0
  store volatile i1 %negative, ptr %out
  %flag = load volatile i1, ptr %out
  %s = sext i1 %flag to i64
  %z = zext i1 %flag to i16
  %f = uitofp i1 %flag to float
  %p = getelementptr i8, ptr %out, i64 8
  %q = getelementptr i8, ptr %out, i64 2
  %r = getelementptr i8, ptr %out, i64 4
  store i64 %s, ptr %p
  store i16 %z, ptr %q
  store float %f, ptr %r
  ret void
}

define ptx_kernel void @extending_loads_to_i128(ptr %in, ptr %out) {
  %p = getelementptr i8, ptr %in, i64 8
  %q = getelementptr i8, ptr %in, i64 16
  %a = load i8, ptr %in
  %b = load i32, ptr %p
  %c = load i64, ptr %q
  %x = sext i8 %a to i128
  %y = zext i32 %b to i128
  %z = sext i64 %c to i128
  %r0 = insertvalue [3 x i128] poison, i128 %x, 0
  %r1 = insertvalue [3 x i128] %r0, i128 %y, 1
  %r2 = insertvalue [3 x i128] %r1, i128 %z, 2
  store [3 x i128] %r2, ptr %out
  ret void
}

define ptx_kernel void @extending_loads_from_half_vectors(ptr %in, ptr %out) {
  %bits = load <8 x i16>, ptr %in
  %finite = and <8 x i16> %bits, splat (i16 -1025)
  store volatile <8 x i16> %finite, ptr %out
  %a = load volatile <2 x half>, ptr %out
  %b = load volatile <8 x half>, ptr %out
  %c = load volatile <4 x bfloat>, ptr %out
  %x = fpext <2 x half> %a to <2 x double>
  %y = fpext <8 x half> %b to <8 x float>
  %z = fpext <4 x bfloat> %c to <4 x float>
  %p = getelementptr i8, ptr %out, i64 16
  %q = getelementptr i8, ptr %out, i64 32
  %r = getelementptr i8, ptr %out, i64 64
  store <2 x double> %x, ptr %p
  store <8 x float> %y, ptr %q
  store <4 x float> %z, ptr %r
  ret void
}

define ptx_kernel void @v4i8_division_and_compares(ptr %in, ptr %out) {
  %p = getelementptr i8, ptr %in, i64 4
  %a = load <4 x i8>, ptr %in
  %raw = load <4 x i8>, ptr %p
  %even = and <4 x i8> %raw, splat (i8 -2)
  %b = or <4 x i8> %even, splat (i8 2)
  %sdiv = sdiv <4 x i8> %a, %b
  %urem = urem <4 x i8> %a, %b
  %slt = icmp slt <4 x i8> %a, %raw
  %ugt = icmp ugt <4 x i8> %a, %raw
  %mask = sext <4 x i1> %slt to <4 x i8>
  %pick = select <4 x i1> %ugt, <4 x i8> %sdiv, <4 x i8> %urem
  %low = shufflevector <4 x i8> %sdiv, <4 x i8> %urem, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %high = shufflevector <4 x i8> %mask, <4 x i8> %pick, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  %q = getelementptr i8, ptr %out, i64 8
  store <8 x i8> %low, ptr %out
  store <8 x i8> %high, ptr %q
  ret void
}

define ptx_kernel void @rotates_and_funnel_shifts(ptr %in, ptr %out) {
  %all = load [3 x i64], ptr %in
  %a = extractvalue [3 x i64] %all, 0
  %b = extractvalue [3 x i64] %all, 1
  %n = extractvalue [3 x i64] %all, 2
  %rotl = call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 %n)
  %rotr = call i64 @llvm.fshr.i64(i64 %a, i64 %a, i64 %n)
  %left = call i64 @llvm.fshl.i64(i64 %a, i64 %b, i64 %n)
  %right = call i64 @llvm.fshr.i64(i64 %a, i64 %b, i64 %n)
  %by5 = call i64 @llvm.fshl.i64(i64 %a, i64 %b, i64 5)
  %by32 = call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 32)
  %by47 = call i64 @llvm.fshr.i64(i64 %a, i64 %b, i64 47)
  %r0 = insertvalue [7 x i64] poison, i64 %rotl, 0
  %r1 = insertvalue [7 x i64] %r0, i64 %rotr, 1
  %r2 = insertvalue [7 x i64] %r1, i64 %left, 2
  %r3 = insertvalue [7 x i64] %r2, i64 %right, 3
  %r4 = insertvalue [7 x i64] %r3, i64 %by5, 4
  %r5 = insertvalue [7 x i64] %r4, i64 %by32, 5
  %r6 = insertvalue [7 x i64] %r5, i64 %by47, 6
  store [7 x i64] %r6, ptr %out
  ret void
}

@pair = internal constant [2 x i32] [i32 11, i32 22]
@linked = internal global { i32, ptr } { i32 1, ptr getelementptr (i8, ptr @pair, i64 4) }
@packed = internal global <{ i8, ptr }> <{ i8 1, ptr @linked }>

define ptx_kernel void @addresses_in_initializers(ptr %in, ptr %out) {
  %first = load ptr, ptr getelementptr (i8, ptr @packed, i64 1), align 1
  %field = getelementptr i8, ptr %first, i64 8
  %second = load ptr, ptr %field
  %value = load i32, ptr %second
  store i32 %value, ptr %out
  ret void
}

define i256 @wide(i8 %pad, i256 %a, i128 %b) noinline {
  %c = sext i128 %b to i256
  %sum = add i256 %a, %c
  %r = lshr i256 %sum, 3
  ret i256 %r
}

define ptx_kernel void @i256_parameters(ptr %in, ptr %out) {
  %p = getelementptr i8, ptr %in, i64 32
  %a = load i256, ptr %in, align 16
  %b = load i128, ptr %p, align 16
  %r = call i256 @wide(i8 1, i256 %a, i128 %b)
  store i256 %r, ptr %out, align 16
  ret void
}

define i64 @aligned(i8 %index, ptr byval([8 x i32]) align 64 %table) noinline {
  %address = ptrtoint ptr %table to i64
  %misalignment = and i64 %address, 63
  %entry = getelementptr i32, ptr %table, i8 %index
  store i32 7, ptr %table
  %value = load i32, ptr %entry
  %wide = zext i32 %value to i64
  %r = add i64 %wide, %misalignment
  ret i64 %r
}

define ptx_kernel void @over_aligned_parameters(ptr %in, ptr %out) {
  %copy = alloca [8 x i32], align 64
  call void @llvm.memcpy.p0.p0.i64(ptr align 64 %copy, ptr align 4 %in, i64 32, i1 false)
  %x = load i8, ptr %in
  %index = and i8 %x, 7
  %r = call i64 @aligned(i8 %index, ptr byval([8 x i32]) align 64 %copy)
  %first = load i64, ptr %copy
  %p = getelementptr i8, ptr %out, i64 8
  store i64 %r, ptr %out
  store i64 %first, ptr %p
  ret void
}

define ptx_kernel void @phi_swaps(ptr %in, ptr %out) {
entry:
  %all = load [4 x i32], ptr %in
  %a0 = extractvalue [4 x i32] %all, 0
  %b0 = extractvalue [4 x i32] %all, 1
  %c0 = extractvalue [4 x i32] %all, 2
  %x = extractvalue [4 x i32] %all, 3
  %n = and i32 %x, 7
  br label %loop
loop:
  %a = phi i32 [ %a0, %entry ], [ %b, %loop ]
  %b = phi i32 [ %b0, %entry ], [ %c, %loop ]
  %c = phi i32 [ %c0, %entry ], [ %a, %loop ]
  %p = phi i1 [ true, %entry ], [ %q, %loop ]
  %q = phi i1 [ false, %entry ], [ %more, %loop ]
  %more = phi i1 [ true, %entry ], [ %less, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %less = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %pick = select i1 %p, i32 %c, i32 %next
  %r0 = insertvalue [4 x i32] poison, i32 %a, 0
  %r1 = insertvalue [4 x i32] %r0, i32 %b, 1
  %r2 = insertvalue [4 x i32] %r1, i32 %pick, 2
  %r3 = insertvalue [4 x i32] %r2, i32 %i, 3
  store [4 x i32] %r3, ptr %out
  ret void
}

define ptx_kernel void @misaligned_accesses(ptr %in, ptr %out) {
  %p = getelementptr i8, ptr %in, i64 3
  %q = getelementptr i8, ptr %in, i64 20
  %r = getelementptr i8, ptr %in, i64 42
  %a = load i64, ptr %p, align 1
  %b = load <4 x float>, ptr %q, align 4
  %c = load double, ptr %r, align 2
  %s = getelementptr i8, ptr %out, i64 2
  %t = getelementptr i8, ptr %out, i64 24
  %u = getelementptr i8, ptr %out, i64 41
  store i64 %a, ptr %s, align 2
  store <4 x float> %b, ptr %t, align 8
  store double %c, ptr %u, align 1
  ret void
}

define ptx_kernel void @memory_intrinsics(ptr %in, ptr %out) {
  %x = load i8, ptr %in
  %low = and i8 %x, 31
  %n = zext i8 %low to i64
  %a = getelementptr i8, ptr %out, i64 5
  %b = getelementptr i8, ptr %out, i64 130
  %c = getelementptr i8, ptr %out, i64 192
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %in, i64 128, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %out, i64 %n, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %out, ptr %a, i64 %n, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr %out, i64 7, i1 false)
  call void @llvm.memset.p0.i64(ptr %b, i8 %x, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr align 16 %c, i8 %x, i64 23, i1 false)
  ret void
}

define ptx_kernel void @variable_lanes(ptr %in, ptr %out) {
  %v = load <4 x i32>, ptr %in
  %h = load <2 x half>, ptr %in
  %x = load i32, ptr %in
  %i = and i32 %x, 3
  %j = and i32 %x, 1
  %lane = extractelement <4 x i32> %v, i32 %i
  %w = insertelement <4 x i32> %v, i32 %lane, i32 %j
  %half = extractelement <2 x half> %h, i32 %j
  %p = getelementptr i8, ptr %out, i64 16
  store <4 x i32> %w, ptr %out
  store half %half, ptr %p
  ret void
}

define ptx_kernel void @switch_with_unreachable(ptr %in, ptr %out) {
entry:
  %x = load i8, ptr %in
  %key = urem i8 %x, 6
  switch i8 %key, label %never [
    i8 0, label %join
    i8 1, label %one
    i8 2, label %join
    i8 3, label %three
    i8 4, label %four
    i8 5, label %one
  ]
never:
  unreachable
one:
  br label %join
three:
  store i8 %x, ptr %out
  ret void
four:
  br label %join
join:
  %r = phi i32 [ 10, %entry ], [ 10, %entry ], [ 20, %one ], [ 30, %four ]
  store i32 %r, ptr %out
  ret void
}

define ptx_kernel void @many_small_lanes(ptr %in, ptr %out) {
  %p = getelementptr i8, ptr %in, i64 16
  %q = getelementptr i8, ptr %out, i64 16
  %bytes = load <16 x i8>, ptr %in
  %shorts = load <8 x i16>, ptr %p
  %sum = add <16 x i8> %bytes, splat (i8 3)
  %product = mul <8 x i16> %shorts, %shorts
  store <16 x i8> %sum, ptr %out
  store <8 x i16> %product, ptr %q
  ret void
}
