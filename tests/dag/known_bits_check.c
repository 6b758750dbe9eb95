// The run-time half of known_bits_tool.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t checks;
static uint64_t skipped;

// `more` has the number of sign bits in its low byte, and above that whether the value is not zero.
void CheckKnownBits(int64_t value, uint64_t zero, uint64_t one, uint64_t more, uint64_t is_poison,
                    const char* place) {
  ++*(is_poison ? &skipped : &checks);
  const int64_t top = value >> (64 - (more & 0xff));
  if (is_poison || ((value & zero) == 0 && (~value & one) == 0 && (top == 0 || top == -1) &&
                    (value != 0 || more >> 8 == 0))) {
    return;
  }
  fprintf(stderr, "false claim: %s is %#lx; zero %#lx, one %#lx, more %#lx\n", place, value, zero,
          one, more);
  _Exit(3);
}

__attribute__((destructor)) static void Report(void) {
  fprintf(stderr, "%lu checks passed, %lu skipped as poison\n", checks, skipped);
}
