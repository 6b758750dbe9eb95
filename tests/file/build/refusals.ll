; RUN: for name in $(sed -n 's/^define [^@]*@\([a-z_]*\).*/\1/p' %s); do
; RUN:   not dagd-local %s --stage=build --function=$name
; RUN: done 2>&1 | FileCheck %s

declare void @callee()

; CHECK: in function scalable: {{.*}}type <vscale x 4 x i32>
define void @scalable(<vscale x 4 x i32> %x) {
  ret void
}

; CHECK: in function bundle: {{.*}}operand bundle "deopt"
define void @bundle() {
  call void @callee() [ "deopt"() ]
  ret void
}

; CHECK: in function collected: {{.*}}garbage collection
define void @collected() gc "shadow-stack" {
  ret void
}

; CHECK: in function hardened: {{.*}}attribute safestack
define void @hardened() safestack {
  ret void
}

; CHECK: in function intrinsic: {{.*}}llvm.experimental.stackmap
define void @intrinsic() {
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 0, i32 0)
  ret void
}

; CHECK: in function too_wide: an integer type's width is over the limit of 131072
define void @too_wide(i200000 %x) {
  ret void
}

; CHECK: in function too_many_members: an aggregate value's number of members is over the limit
define void @too_many_members([4000000000 x [4000000000 x i8]] %x) {
  ret void
}
