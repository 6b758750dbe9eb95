// The stack protector catches an overflow, and CET's landing pads are in place.
// FRONT END: -fstack-protector-strong -fcf-protection=full -fstack-clash-protection
#include "check.h"

static volatile int overflowing;

void __stack_chk_fail(void) { exit(!overflowing); }

NOINLINE static void fill(volatile char* bytes, int count) {
  for (int i = 0; i < count; ++i) bytes[i] = 'x';
}

NOINLINE int guarded(int count) {
  char bytes[16];
  fill(bytes, count);
  return bytes[3];
}

int main(void) {
  const unsigned char endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
  CHECK(memcmp(OPAQUE((void*)guarded), endbr64, sizeof endbr64) == 0);
  CHECK(guarded(OPAQUE(16)) == 'x');
  overflowing = 1;
  guarded(OPAQUE(48));
  return 2;
}
