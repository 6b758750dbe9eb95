// The unwinder restores only the registers that C functions keep, whatever the callee promised.
#include "check.h"

NOINLINE __attribute__((preserve_most)) void Throw(long value) { throw value; }

static volatile long seen[10];

// Its values outlive the call that throws, and no other.
struct Cleanup {
  long values[10];
  __attribute__((always_inline)) ~Cleanup() {
#pragma unroll
    for (int i = 0; i < 10; ++i) seen[i] = values[i];
  }
};

NOINLINE void Unwound(long a, long b, long c, long d, long e, long f) {
  const Cleanup cleanup = {{a, b, c, d, e, f, OPAQUE(7L), OPAQUE(8L), OPAQUE(9L), OPAQUE(10L)}};
  Throw(100);
}

int main() {
  try {
    Unwound(1, 2, 3, 4, 5, 6);
  } catch (long thrown) {
    for (int i = 0; i < 10; ++i) CHECK(seen[i] == i + 1);
    return thrown - 100;
  }
  return 1;
}
