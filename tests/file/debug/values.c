// Values through combining, legalization and allocation: right, or optimized out.
// RUN: session="$(dirname %s)/inputs/session.sh %s %t"
// RUN: $session obj -O2 -g | FileCheck %s
// RUN: $session asm -O2 -gdwarf-4 | FileCheck %s

typedef float Floats __attribute__((vector_size(32)));
struct Pair {
  long first;
  int second;
};

volatile int source = 5;
volatile long double precise = 1.25L;
volatile long sink;

// Leaves nothing in the registers that a call may overwrite.
__attribute__((noinline)) void stop(void) {
  __asm__ volatile("mov $-1, %%rdi; mov $-1, %%rsi; mov $-1, %%rdx; mov $-1, %%rcx; mov $-1, %%rax\n"
                   "here:" ::: "rdi", "rsi", "rdx", "rcx", "rax");
}

__attribute__((noinline)) void kinds(int n, struct Pair pair, int never_used) {
  __int128 wide = (__int128)n * source << 70 | n;
  Floats lanes = {n, 2, 3, 4, 5, 6, 7, source};
  lanes *= lanes;
  long double extended = precise;
  _Bool flag = source > 3;
  int negative = -source;
  int halved = negative >> 1;
  int remainder = negative % 3;
  const int constant = 42;
  int dead = source;
  stop();
  sink = wide / source + pair.first + pair.second + negative;
  *(volatile Floats*)&(Floats){0} = lanes;
  *(volatile long double*)&(long double){0} = extended;
  *(volatile _Bool*)&sink = flag;
}

__attribute__((noinline)) void spills(long a, long b, long c, long d, long e, long f, long g) {
  long h = source + 1L, i = source + 2L, j = source + 3L;
  sink = h, sink = i, sink = j;
  stop();
  sink = a, sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h, sink = i, sink = j;
}

__attribute__((noinline)) void callee(long first, long second) {
  sink = first + second;
  stop();
  sink = 0;
}

__attribute__((noinline)) void jumps(void) {
  long passed = source * 1000L;
  callee(passed, source);
}

int main(void) {
  kinds(source - 2, (struct Pair){source + 10, source + 20}, 99);
  spills(source, source + 10, source + 20, source + 30, source + 40, source + 50, source + 60);
  jumps();
  return 0;
}

// GDB: break *here
// GDB: run
// GDB: up
// GDB: info args
// CHECK: {{^}}n = {{3|<optimized out>}}
// CHECK-NEXT: pair = {first = 15, second = 25}
// CHECK-NEXT: never_used = {{99|<optimized out>}}
// GDB: print/x wide
// CHECK-NEXT: = 0x3c00000000000000003
// GDB: info locals
// CHECK-DAG: lanes = {9, 4, 9, 16, 25, 36, 49, 25}
// CHECK-DAG: extended = 1.25
// CHECK-DAG: flag = true
// CHECK-DAG: negative = -5
// CHECK-DAG: halved = -3
// CHECK-DAG: remainder = -2
// CHECK-DAG: constant = 42
// CHECK-DAG: dead = <optimized out>

// GDB: continue
// GDB: up
// CHECK: spills (a=5, b=15, c=25, d=35, e=45, f=55, g=65)
// GDB: info locals
// CHECK-DAG: h = 6
// CHECK-DAG: i = 7
// CHECK-DAG: j = 8

// The frame that gdb makes up for a tail call has no registers of its own.
// GDB: continue
// GDB: frame 2
// GDB: info locals
// CHECK: in jumps ()
// CHECK: passed = <optimized out>
