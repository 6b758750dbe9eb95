// Inline asm in Intel syntax works in files of either syntax.
// FRONT END: -masm=intel
#include "check.h"

static int values[2] = {3, 4};

int main(void) {
  long x = OPAQUE(10L);
  __asm__("sub %0, %1\nshl %0, %2" : "+r"(x) : "r"(OPAQUE(3L)), "i"(2) : "cc");
  CHECK(x == 28);
  int loaded;
  __asm__("mov %0, %1" : "=r"(loaded) : "m"(values[1]));
  CHECK(loaded == 4);
  __asm__("{movl $5, %0|mov %0, 6}" : "=r"(loaded));
  CHECK(loaded == 6);
}
