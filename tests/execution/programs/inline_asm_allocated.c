// Asm that is allocated like an instruction, among more values than there are registers.
#include "check.h"

#define EACH(X) \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)

NOINLINE static long Crowded(long step, double scale, int rounds) {
#define DECLARE(i) \
  long n##i = i;   \
  double x##i = i;
  EACH(DECLARE)
  while (rounds-- > 0) {
#define ADVANCE(i)                                 \
  __asm__("addq %1, %0" : "+r"(n##i) : "r"(step)); \
  __asm__("mulsd %1, %0" : "+x"(x##i) : "x"(scale));
    EACH(ADVANCE)
  }
#define TERM(i) +n##i*(long)x##i
  return 0 EACH(TERM);
}

NOINLINE static long WritesEarly(long a, long b) {
  long result;
  __asm__("xorl %k0, %k0; addq %1, %0; subq %2, %0" : "=&r"(result) : "r"(a), "r"(b));
  return result;
}

NOINLINE static long KeepsItsInput(long a) {
  long doubled = a;
  __asm__("addq %1, %0" : "+r"(doubled) : "r"(a));
  return doubled * a;
}

NOINLINE static unsigned long LeavesUpperBitsUnknown(unsigned char byte) {
  __asm__("orq $-256, %q0" : "+r"(byte));
  return byte;
}

int main(void) {
  CHECK(Crowded(OPAQUE(5), OPAQUE(2.0), OPAQUE(3)) == 8 * (1785 + 15 * 153));
  CHECK(WritesEarly(OPAQUE(50), OPAQUE(8)) == 42);
  CHECK(KeepsItsInput(OPAQUE(7)) == 98);
  CHECK(LeavesUpperBitsUnknown(OPAQUE(9)) == 9);
  return 0;
}
