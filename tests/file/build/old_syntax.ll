; Typed pointers and intrinsics as LLVM 6 wrote them.
; RUN: dagd-local %s --stage=build --verify | FileCheck %s

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i32, i1)
declare void @llvm.lifetime.start.p0i8(i64, i8*)

; CHECK: memcpy frame0, t0, 8, align 4
define i64 @old(i8* %from) {
  %slot = alloca i64
  %bytes = bitcast i64* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* %from, i64 8, i32 4, i1 false)
  %x = load i64, i64* %slot
  ret i64 %x
}
