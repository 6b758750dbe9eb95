// Where code goes: frames, cold blocks and loop invariants.
// RUN: clang -O2 -fPIE -fno-vectorize -fno-unroll-loops -c -emit-llvm %s -o %t/in.bc
// RUN: dagd-local %t/in.bc --verify -relocation-model=pic -x86-asm-syntax=intel | FileCheck %s

long slow(long value);
_Noreturn void fail(void);

// CHECK-LABEL: quick_way_out:
// CHECK-NOT: push
// CHECK: test
// CHECK: push
// CHECK: call slow
long quick_way_out(long x, long y) { return x == 0 ? 1 : slow(x) * y; }

// CHECK-LABEL: failure_goes_last:
// CHECK: ret
// CHECK: call fail
long failure_goes_last(const long* p) {
  if (p == 0) fail();
  return *p;
}

// CHECK-LABEL: expected_branch_falls_through:
// CHECK: 111
// CHECK: 222
void expected_branch_falls_through(long x, volatile int* p, volatile short* q) {
  if (__builtin_expect(x > 5, 0)) {
    *q = 222;
  } else {
    *p = 111;
  }
}

// CHECK-LABEL: constant_leaves_the_loop:
// CHECK: movabs
// CHECK: .p2align
// CHECK-NEXT: [[LOOP:\.L.*]]:
// CHECK-NOT: {{movabs|rsp}}
// CHECK: j{{[a-z]+}} [[LOOP]]
unsigned long constant_leaves_the_loop(const unsigned char* p, long n) {
  unsigned long hash = 0;
  for (long i = 0; i < n; ++i) hash = (hash ^ p[i]) * 0x100000001b3;
  return hash;
}

// CHECK-LABEL: each_handler_dispatches:
// CHECK-COUNT-3: jmp {{qword|r}}
long each_handler_dispatches(const unsigned char* code, long x) {
  static const void* const kHandlers[] = {&&stop, &&triple, &&halve};
  goto* kHandlers[*code++];
triple:
  x *= 3;
  goto* kHandlers[*code++];
halve:
  x >>= 1;
  goto* kHandlers[*code++];
stop:
  return x;
}
