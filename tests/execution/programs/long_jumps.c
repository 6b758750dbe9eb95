// Values that do not change between setjmp and longjmp survive, whatever happens to spill slots.
#include <setjmp.h>

#include "check.h"

static jmp_buf buffer;

NOINLINE static void descend(int depth) {
  volatile char frame[100] = {1};
  if (depth == 0) longjmp(buffer, 7);
  descend(depth - 1);
  frame[1] = 2;
}

NOINLINE static long churn(long x) { return OPAQUE(x) * 3; }

NOINLINE static long survive(long a, long b, long c, long d, double e) {
  const long f = churn(a), g = churn(b), h = churn(c), i = churn(d);
  volatile int rounds = 0;
  if (setjmp(buffer) != 0 && ++rounds == 3) return a + b + c + d + (long)e + f + g + h + i;
  const long p = churn(5), q = churn(6), r = churn(7), s = churn(8), t = churn(9), u = churn(10),
             v = churn(11), w = churn(12);
  descend(churn(1));
  return p * q + r * s + t * u + v * w;
}

int main(void) { CHECK(survive(OPAQUE(1), OPAQUE(2), OPAQUE(3), OPAQUE(4), OPAQUE(5.0)) == 45); }
