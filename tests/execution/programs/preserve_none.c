// An interpreter whose handlers pass their state in the registers that C functions keep.
#include "check.h"

#define HANDLER __attribute__((preserve_none)) NOINLINE
#define STATE \
  const char *code, long a, long b, long c, long d, long e, long f, long g, long h, long i, double x

typedef __attribute__((preserve_none)) long Handler(STATE);
extern Handler* const kHandlers[];

NOINLINE static long Scramble(long value) {
  char text[32];
  return value * 3 + snprintf(text, sizeof text, "%ld", value);
}

HANDLER static long Stop(STATE) {
  return *code + a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + (long)x;
}

HANDLER static long Rotate(STATE) {
  __attribute__((musttail)) return kHandlers[(int)code[1]](code + 1, i, a, b, c, d, e, f, g, h, x);
}

HANDLER static long Call(STATE) {
  a = Scramble(a);
  __attribute__((musttail)) return kHandlers[(int)code[1]](code + 1, a, b, c, d, e, f, g, h, i,
                                                           x * 2);
}

Handler* const kHandlers[] = {Stop, Rotate, Call};

// Not a jump: this function has to restore its caller's registers.
NOINLINE static long Run(const char* code) {
  return kHandlers[(int)*code](code, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0.75);
}

int main(void) {
  const long kept[] = {OPAQUE(11L), OPAQUE(12L), OPAQUE(13L), OPAQUE(14L), OPAQUE(15L)};
  CHECK(Run(OPAQUE((const char*)"")) == 285);
  CHECK(Run(OPAQUE((const char*)"\1")) == 249);
  CHECK(Run(OPAQUE((const char*)"\1\2")) == 269);
  CHECK(kept[0] == 11 && kept[1] == 12 && kept[2] == 13 && kept[3] == 14 && kept[4] == 15);
  CHECK(Run(OPAQUE((const char*)"\2\2")) == 300);
  return 0;
}
