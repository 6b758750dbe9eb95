// Loops, guards, switches and speculated arithmetic, for the run-time checks of known bits.
#include <stdint.h>
#include <stdio.h>

static uint8_t bytes[1000];

__attribute__((noinline)) static unsigned Decode(const uint8_t* at, int size) {
  unsigned sum = 0;
  for (int i = 0; i + 1 < size; ++i) {
    const int first = at[i];
    if (first >= '0' && first <= '9') {
      sum = sum * 10 + (first - '0');
    } else if ((first & 0xe0) == 0xc0) {
      sum ^= (first & 0x1f) << 6 | (at[++i] & 0x3f);
    } else {
      // The shift is computed even where its amount is too large.
      sum += first < 32 ? 1U << first : first % 7;
    }
  }
  return sum;
}

__attribute__((noinline)) static int64_t Step(int64_t x, unsigned kind) {
  switch (kind) {
    case 4:
    case 6:
      return x / 3 + kind * 16;
    case 9:
      return x < -100 ? -100 : x > 100 ? 100 : x;
    default:
      return (int64_t)((unsigned __int128)(uint64_t)x * 0x9e3779b97f4a7c15 >> 68) - kind;
  }
}

int main(void) {
  uint32_t state = 1;
  int64_t total = 0;
  for (unsigned round = 0; round < 200; ++round) {
    for (unsigned i = 0; i < sizeof bytes; ++i) bytes[i] = (state = state * 1664525 + 12345) >> 24;
    total = Step(total + Decode(bytes, round * 5), bytes[round] % 12);
  }
  printf("%ld\n", total);
}
