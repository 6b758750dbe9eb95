// inputs/clang14.bc is the function below from `clang-14 -O1 -g -c -emit-llvm`. Its debug
// intrinsics and its form of asm goto are upgraded as the body is read.
// RUN: dagd-local $(dirname %s)/inputs/clang14.bc --stage=build --verify | FileCheck %s

// CHECK: asm_goto {{.*}} "!i"
// CHECK: shl nsw t0, 1
int twice(int x) {
  int y = x * 2;
  asm goto("" :: ::done);
  return y;
done:
  return 0;
}
