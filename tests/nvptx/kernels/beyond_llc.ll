; Like kinds.ll, but llc cannot compile these, or its PTX is invalid or wrong.

@flag = global i1 true
@odd.24 = internal global i24 -70000
@odd.72 = internal global i72 -1180591620717411303421
@"odd table" = internal constant [3 x i40] [i40 1, i40 -549755813888, i40 3]

define ptx_kernel void @odd_width_globals(ptr %in, ptr %out) {
  %x = load i8, ptr %in
  %i = urem i8 %x, 3
  %entry = getelementptr i40, ptr @"odd table", i8 %i
  %a = load i1, ptr @flag
  %b = load i24, ptr @odd.24
  %c = load i72, ptr @odd.72
  %d = load i40, ptr %entry
  %a8 = zext i1 %a to i8
  %b32 = sext i24 %b to i32
  %d64 = sext i40 %d to i64
  %r0 = insertvalue { i8, i32, i64, i72 } poison, i8 %a8, 0
  %r1 = insertvalue { i8, i32, i64, i72 } %r0, i32 %b32, 1
  %r2 = insertvalue { i8, i32, i64, i72 } %r1, i64 %d64, 2
  %r3 = insertvalue { i8, i32, i64, i72 } %r2, i72 %c, 3
  store { i8, i32, i64, i72 } %r3, ptr %out
  ret void
}

define ptx_kernel void @i128_and_floats(ptr %in, ptr %out) {
  %a = load i128, ptr %in
  %f = sitofp i128 %a to float
  %d = uitofp i128 %a to double
  %half = fmul double %d, 0.5
  %back = fptoui double %half to i128
  %saturated = call i128 @llvm.fptosi.sat.i128.f32(float %f)
  %r0 = insertvalue { float, double, i128, i128 } poison, float %f, 0
  %r1 = insertvalue { float, double, i128, i128 } %r0, double %d, 1
  %r2 = insertvalue { float, double, i128, i128 } %r1, i128 %back, 2
  %r3 = insertvalue { float, double, i128, i128 } %r2, i128 %saturated, 3
  store { float, double, i128, i128 } %r3, ptr %out
  ret void
}

define ptx_kernel void @exact_remainders(ptr %in, ptr %out) {
  %all = load { <2 x float>, <2 x float>, double, double }, ptr %in
  %a = extractvalue { <2 x float>, <2 x float>, double, double } %all, 0
  %b = extractvalue { <2 x float>, <2 x float>, double, double } %all, 1
  %c = extractvalue { <2 x float>, <2 x float>, double, double } %all, 2
  %d = extractvalue { <2 x float>, <2 x float>, double, double } %all, 3
  %x = frem <2 x float> %a, %b
  %y = frem double %c, %d
  %x.nan = fcmp uno <2 x float> %x, %x
  %y.nan = fcmp uno double %y, %y
  %x.plain = select <2 x i1> %x.nan, <2 x float> splat (float 2.5), <2 x float> %x
  %y.plain = select i1 %y.nan, double 2.5, double %y
  %p = getelementptr i8, ptr %out, i64 8
  store <2 x float> %x.plain, ptr %out
  store double %y.plain, ptr %p
  ret void
}
