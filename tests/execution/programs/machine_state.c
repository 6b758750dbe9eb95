// Builtins that read or change the frame and the CPU's state.
// FRONT END: -frounding-math
#include "check.h"

register unsigned long stack_pointer __asm__("rsp");
static void* buffer[5];

NOINLINE static void jump_back(void) { __builtin_longjmp(buffer, 1); }

NOINLINE static long survives_a_jump(long a, long b) {
  volatile int rounds = 0;
  const long product = a * b;
  if (__builtin_setjmp(buffer) != 0) return product + a + rounds;
  rounds = 1;
  jump_back();
  return 0;
}

NOINLINE static int knows_its_frame(void) {
  __builtin_unwind_init();
  return ((void**)__builtin_dwarf_cfa())[-1] == __builtin_return_address(0);
}

int main(void) {
  CHECK(survives_a_jump(OPAQUE(3), OPAQUE(100)) == 304);
  CHECK(knows_its_frame());
  char local;
  CHECK(OPAQUE((size_t)&local) - stack_pointer < 4096);
  CHECK(*(void**)__builtin_thread_pointer() == __builtin_thread_pointer());
  const unsigned long long start = __builtin_readcyclecounter();
  CHECK(start >> 32 != 0 && __builtin_ia32_rdtsc() - start < 1ULL << 40);

  CHECK(__builtin_flt_rounds() == 1);
  const float rounded[] = {1, 2, 2, 1};
  const float negated[] = {-1, -2, -1, -2};
  for (int mode = 0; mode < OPAQUE(4); ++mode) {
    __builtin_set_flt_rounds(mode);
    CHECK(__builtin_flt_rounds() == mode);
    CHECK(OPAQUE(1.75f) + 0x1p23f == rounded[mode] + 0x1p23f);
    CHECK(OPAQUE(-1.75f) - 0x1p23f == negated[mode] - 0x1p23f);
  }

  __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() ^ 1 << 21);
  const unsigned long long flipped = __builtin_ia32_readeflags_u64();
  __builtin_ia32_writeeflags_u64(flipped ^ 1 << 21);
  CHECK(((__builtin_ia32_readeflags_u64() ^ flipped) & 1 << 21) != 0);
}
