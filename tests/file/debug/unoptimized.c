// Without optimization each statement is a step, and a variable is where the debugger changes it.
// RUN: $(dirname %s)/inputs/session.sh %s %t obj -O0 -g -fno-asynchronous-unwind-tables \
// RUN:   | FileCheck %s
// RUN: llvm-readelf -S %t/program.o | FileCheck %s --check-prefix=FRAME --implicit-check-not=.eh_frame
// FRAME: .debug_frame

int main(void) {
  int x = 1;
  x = 2;
  int y = x;
  while (y > 0) {
    if (y == 9) {
      break;
    }
    y = 0;
  }
  __asm__ volatile("nop");
done:
  return y;
}

// GDB: break main
// GDB: run
// CHECK: int x = 1;
// GDB: next
// GDB: print x
// CHECK: x = 2;
// CHECK-NEXT: = 1
// GDB: next
// GDB: set var x = 9
// GDB: next
// GDB: next
// GDB: next
// GDB: next
// CHECK-NEXT: int y = x;
// CHECK-NEXT: while (y > 0)
// CHECK-NEXT: if (y == 9)
// CHECK-NEXT: break;
// CHECK-NEXT: __asm__
// GDB: advance main:done
// CHECK: return y;
// GDB: continue
// CHECK: exited with code 011
