// What selection folds.
// RUN: clang -O2 -fno-pic -fno-vectorize -fno-unroll-loops -c -emit-llvm %s -o %t/in.bc
// RUN: dagd-local %t/in.bc --verify -x86-asm-syntax=intel | FileCheck %s

// CHECK-LABEL: scaled_index:
// CHECK: mov eax, dword ptr [rdi + 4*rsi + 12]
// CHECK-NEXT: ret
int scaled_index(const int* p, long i) { return p[i + 3]; }

// CHECK-LABEL: load_into_add:
// CHECK: add {{.*}}, dword ptr [rdi]
int load_into_add(const int* p, int x) { return *p + x; }

// CHECK-LABEL: update_in_place:
// CHECK: or dword ptr [rdi], 16
// CHECK-NEXT: ret
void update_in_place(int* p) { *p |= 16; }

// CHECK-LABEL: load_stays_before_store:
// CHECK: dword ptr [rdi]
// CHECK: mov dword ptr [rsi], 0
int load_stays_before_store(const int* p, int* q, int x) {
  const int value = *p;
  *q = 0;
  return value + x;
}

// CHECK-LABEL: one_division:
// CHECK: div
// CHECK-NOT: div
// CHECK: ret
unsigned one_division(unsigned a, unsigned b) { return a / b ^ a % b; }

// CHECK-LABEL: by_ten:
// CHECK-NOT: div
// CHECK: ret
unsigned long by_ten(unsigned long a) { return a / 10; }

// CHECK-LABEL: wide_add:
// CHECK: add
// CHECK: adc
// CHECK-NOT: set
// CHECK: ret
__int128 wide_add(__int128 a, __int128 b) { return a + b; }

// CHECK-LABEL: no_needless_extension:
// CHECK: add eax
// CHECK-NEXT: ret
unsigned long no_needless_extension(const unsigned* p) { return p[0] + p[1]; }

void sink(long value);

// CHECK-LABEL: reuses_flags:
// CHECK: dec
// CHECK-NOT: test
// CHECK: jne
void reuses_flags(volatile int* p, long n) {
  do *p = 0;
  while (--n);
}

// CHECK-LABEL: bit_test_switch:
// CHECK: bt
// CHECK-NOT: jmp {{.*}}[
void bit_test_switch(int c) {
  if (c == ' ' || c == '\t' || c == '\n' || c == ',' || c == ';') sink(0);
}

// CHECK-LABEL: tail_call:
// CHECK-NOT: push
// CHECK: jmp sink
void tail_call(long x) { sink(x + 1); }

// CHECK-LABEL: asm_takes_values_where_they_are:
// CHECK: mix xmm0, xmm2, xmm1
// CHECK-NOT: mov
// CHECK: ret
double asm_takes_values_where_they_are(double a, double b, double c) {
  __asm__("# mix %V0, %V1, %V2" : "+x"(a) : "x"(c), "x"(b));
  return a;
}
