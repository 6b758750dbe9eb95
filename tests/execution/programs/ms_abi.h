// Each side defines these functions and calls the other's.
#pragma once

#include "check.h"

#define MS_ABI __attribute__((ms_abi)) NOINLINE

typedef struct {
  long a, b, c;
} Triple;

#define DECLARE(side)                                                            \
  MS_ABI double side##Mixed(int a, double b, char c, float d, long e, double f); \
  MS_ABI Triple side##Scale(Triple triple, double by, __int128 wide);            \
  MS_ABI double side##Sum(const char* kinds, ...);                               \
  int side##Calls(void);

DECLARE(Own)
DECLARE(Peer)

#define DEFINE(side, other)                                                                 \
  MS_ABI double side##Mixed(int a, double b, char c, float d, long e, double f) {           \
    char text[32];                                                                          \
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + snprintf(text, 32, "%.1f", b);       \
  }                                                                                         \
  MS_ABI Triple side##Scale(Triple triple, double by, __int128 wide) {                      \
    return (Triple){triple.a * by, triple.b * by, triple.c + (long)(wide >> 64)};           \
  }                                                                                         \
  MS_ABI double side##Sum(const char* kinds, ...) {                                         \
    __builtin_ms_va_list list;                                                              \
    __builtin_ms_va_start(list, kinds);                                                     \
    double sum = 0;                                                                         \
    for (; *kinds != 0; ++kinds) {                                                          \
      sum = 2 * sum +                                                                       \
            (*kinds == 'd' ? __builtin_va_arg(list, double) : __builtin_va_arg(list, int)); \
    }                                                                                       \
    __builtin_ms_va_end(list);                                                              \
    return sum;                                                                             \
  }                                                                                         \
  int side##Calls(void) {                                                                   \
    const double x = OPAQUE(1.5), y = OPAQUE(2.5), z = OPAQUE(3.5);                         \
    CHECK(other##Mixed(1, 2.5, -3, 4.5F, 5, 6.5) == 82);                                    \
    const Triple scaled = other##Scale((Triple){2, 4, 6}, 1.5, (__int128)7 << 64);          \
    CHECK(scaled.a == 3 && scaled.b == 6 && scaled.c == 13);                                \
    CHECK(other##Sum("diddi", 0.5, 1, 1.5, 2.5, 3) == 30);                                  \
    CHECK(x * y + z == 7.25);                                                               \
    return 0;                                                                               \
  }
