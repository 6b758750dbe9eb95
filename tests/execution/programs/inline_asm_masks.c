// Operands in AVX-512's registers, and arithmetic on its masks.
// FRONT END: -march=x86-64-v4
// CPU: avx512f avx512bw avx512dq avx512vl
#include "check.h"

typedef int Ints __attribute__((vector_size(64)));

int main(void) {
  const Ints counting = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  unsigned short below;
  __asm__("vpcmpgtd %1, %2, %0" : "=k"(below) : "v"(counting), "v"(OPAQUE(5) + (Ints){}));
  CHECK(below == 31);
  register Ints sum __asm__("zmm20") = counting;
  __asm__("vpaddd %1, %0, %0%{%2%}" : "+v"(sum) : "m"(counting), "Yk"(below) : "k1");
  CHECK(sum[4] == 8 && sum[5] == 5 && sum[15] == 15);
  Ints low;
  __asm__("vmovaps %x1, %x0" : "=x"(low) : "x"(counting));
  CHECK(low[3] == 3 && low[4] == 0);

  CHECK(__builtin_ia32_kaddhi(below, OPAQUE(0xfff0)) == 15);
  CHECK(__builtin_ia32_ktestzhi(below, OPAQUE(32)) && !__builtin_ia32_ktestzhi(below, OPAQUE(16)));
  CHECK(__builtin_ia32_ktestchi(below, OPAQUE(3)) && !__builtin_ia32_ktestchi(below, OPAQUE(33)));
}
