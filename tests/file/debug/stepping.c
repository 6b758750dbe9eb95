// Breakpoints, stepping, backtraces and C's variables, without and with optimization.
// RUN: session="$(dirname %s)/inputs/session.sh %s %t"
// RUN: $session obj -O0 -g | FileCheck %s --check-prefixes=CHECK,O0
// RUN: $session asm -O0 -gdwarf-4 | FileCheck %s --check-prefixes=CHECK,O0
// RUN: $session asm -O2 -g3 | FileCheck %s
// RUN: $session obj -O2 -gdwarf-4 | FileCheck %s
// RUN: $session obj -O2 -g | FileCheck %s

struct Shape {
  short corners[3];
  unsigned filled : 1;
  int tilt : 5;
  enum Colour { kRed = -1, kGreen = 7 } colour;
  union {
    float area;
    unsigned bits;
  };
  const char* name;
};

volatile long sink;
struct Shape global = {{1, 2, 3}, 1, -3, kRed, {0.5F}, "global"};
_Thread_local int per_thread = 77;

__attribute__((noinline)) void observe(long value) {
  sink = value;  // @observe
}

static inline __attribute__((always_inline)) int scale(int value, int factor) {
  int product = value * factor;
  observe(product);  // @in_scale
  return product + factor;
}

__attribute__((noinline)) int total(const struct Shape* shape, int count, double weight) {
  static int calls = 40;
  int sum = calls++;
  for (int i = 0; i < count; ++i) {
    sum += scale(shape->corners[i], i + 10);  // @in_loop
  }
  observe(sum);  // @after_loop
  observe(sum + count);
  return sum * weight;
}

int main(int argc, char** argv) {
  struct Shape local = {{4, 5, 6}, 0, argc + 8, kGreen, {2.0F}, "local"};
  _Alignas(64) char aligned[4] = "abc";
  int lengths[argc + 1];
  lengths[0] = 11;
  lengths[argc] = 12;
  observe((long)aligned + (long)lengths);
  sink = total(&local, argc + 2, argc + 0.5);  // @in_main
  observe(per_thread);
  return 0;
}

// GDB: break total
// GDB: run
// CHECK: Breakpoint 1, total (shape=0x{{.*}}, count={{(count@entry=)?}}3, weight={{.*}}1.5)
// CHECK-NEXT: int sum = calls++;
// GDB: print *shape
// CHECK: {corners = {4, 5, 6}, filled = 0, tilt = 9, colour = kGreen, {area = 2, bits = 1073741824}, name = {{.*}} "local"}
// GDB: print global
// CHECK: {corners = {1, 2, 3}, filled = 1, tilt = -3, colour = kRed, {area = 0.5,
// GDB: print per_thread
// CHECK: = 77
// GDB: print calls
// CHECK: = 40

// GDB: tbreak observe
// GDB: ignore 2 1
// GDB: continue
// GDB: backtrace
// CHECK: #0 observe (value={{(value@entry=)?}}55) at {{.*}}stepping.c:26
// CHECK-NEXT: #1 {{.*}}scale (value={{5|<optimized out>}}, factor=11) at {{.*}}stepping.c:31
// CHECK-NEXT: #2 {{.*}}total ({{.*}}) at {{.*}}stepping.c:39
// CHECK-NEXT: #3 {{.*}}main ({{.*}}) at {{.*}}stepping.c:53
// GDB: up
// GDB: info locals
// CHECK: product = 55
// GDB: up
// GDB: info locals
// CHECK-DAG: i = 1
// CHECK-DAG: sum = 90
// GDB: up
// GDB: info locals
// CHECK-DAG: local = {corners = {4, 5, 6},
// CHECK-DAG: aligned = "abc"
// O0-DAG: lengths = {11, 12}

// GDB: tbreak @after_loop
// GDB: continue
// CHECK: observe(sum);
// GDB: print sum
// CHECK: = 240
// GDB: next
// CHECK: observe(sum + count);
// GDB: step
// CHECK: observe (value={{(value@entry=)?}}243)
// GDB: finish
// CHECK: return sum * weight;
// GDB: finish
// CHECK: Value returned is {{.*}} = 360

// addr2line gives the inlined frames of a call, as llvm-symbolizer does.
// RUN: call=$(llvm-objdump -d --disassemble-symbols=total %t/program | awk '/call.*observe/ && !n++ {print $1}')
// RUN: addr2line -fise %t/program 0x${call%:} | FileCheck %s --check-prefix=FRAMES
// RUN: llvm-addr2line -fise %t/program 0x${call%:} | FileCheck %s --check-prefix=FRAMES
// FRAMES: scale
// FRAMES-NEXT: stepping.c:31
// FRAMES-NEXT: total
// FRAMES-NEXT: stepping.c:39
