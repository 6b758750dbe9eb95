// Bit patterns that only an 80-bit float has are classified as the x87 reads them.
#include "check.h"

enum Class { kNan, kInfinite, kNormal, kSubnormal, kZero };

NOINLINE static enum Class Classify(unsigned short exponent, unsigned long significand) {
  volatile union {
    unsigned long words[2];
    long double value;
  } number = {{significand, exponent}};
  const long double value = number.value;
  CHECK(!__builtin_issignaling(value));
  if (__builtin_isfpclass(value, __FPCLASS_QNAN)) return kNan;
  if (__builtin_isfpclass(value, __FPCLASS_POSINF | __FPCLASS_NEGINF)) return kInfinite;
  if (__builtin_isnormal(value)) return kNormal;
  return __builtin_issubnormal(value) ? kSubnormal : kZero;
}

int main(void) {
  const unsigned long leading = 1UL << 63;
  CHECK(Classify(0x7fff, leading) == kInfinite);
  CHECK(Classify(0x7fff, 0) == kNan);
  CHECK(Classify(0xffff, 1) == kNan);
  CHECK(Classify(0x0001, 0) == kNan);
  CHECK(Classify(0x3fff, leading - 1) == kNan);
  CHECK(Classify(0x3fff, leading) == kNormal);
  CHECK(Classify(0x8000, leading) == kNormal);
  CHECK(Classify(0x0000, leading - 1) == kSubnormal);
  CHECK(Classify(0x8000, 0) == kZero);
  return 0;
}
