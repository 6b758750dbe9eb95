// Functions for each class of the System V ABI. Both compilers define them all, under the prefix
// SELF, and call those with the prefix OTHER.
#include <stdarg.h>

#include "check.h"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define BOTH(type, name, ...)          \
  type JOIN(OTHER, name)(__VA_ARGS__); \
  type JOIN(SELF, name)(__VA_ARGS__)
#define CALL(name, ...) JOIN(OTHER, name)(__VA_ARGS__)

typedef struct {
  char a, b, c;
} Three;
typedef struct {
  int a;
  double b;
} IntDouble;
typedef struct {
  float a, b, c;
} Floats;
typedef struct {
  long a, b;
} Longs;
typedef struct {
  long a[5];
  char tail;
} Large;
typedef struct {
  _Alignas(32) long a;
} Aligned;
typedef float Vector __attribute__((vector_size(16)));

BOTH(Three, three, Three x) { return (Three){x.c, x.a, x.b}; }
BOTH(IntDouble, int_double, IntDouble x) { return (IntDouble){(int)x.b, x.a}; }
BOTH(Floats, floats, Floats x) { return (Floats){x.c, x.b, x.a}; }
BOTH(Longs, straddle, int a, int b, int c, int d, int e, Longs x, int f) {
  return (Longs){x.b + a + b + c, x.a + d + e + f};
}
BOTH(Large, large, char a, Large x, short b) {
  x.a[4] += a + b;
  return x;
}
BOTH(long, aligned, Large before, Aligned x) { return IS_ALIGNED(&x, 32) ? x.a + before.tail : 0; }
BOTH(long double, extended, float a, long double b, double c) { return a + b * c; }
BOTH(_Complex long double, complex_extended, _Complex long double x) { return ~x; }
BOTH(_Complex float, complex_float, _Complex float x, _Complex double y) { return x + y; }
BOTH(__int128, wide, long a, __int128 b) { return b * a; }
BOTH(__float128, quad, __float128 a, int b) { return a / b; }
BOTH(Vector, vector, Vector a, Vector b) { return a * b; }
BOTH(double, many, double a, float b, double c, float d, double e, float f, double g, float h,
     double i, float j, signed char k) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + k;
}
BOTH(double, listed, const char* kinds, va_list list) {
  double sum = 0;
  for (; *kinds != 0; ++kinds) {
    sum *= 2;
    if (*kinds == 'i') sum += va_arg(list, int);
    if (*kinds == 'd') sum += va_arg(list, double);
    if (*kinds == 'e') sum += va_arg(list, long double);
    if (*kinds == 's') sum += va_arg(list, IntDouble).b;
    if (*kinds == 'l') sum += va_arg(list, Large).tail;
  }
  return sum;
}
BOTH(double, variadic, double scale, const char* kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  const double sum = CALL(listed, kinds, list);
  CHECK(JOIN(SELF, listed)(kinds, copy) == sum);
  va_end(copy);
  va_end(list);
  return scale * sum;
}

BOTH(void, check_all, void) {
  const Three t = CALL(three, (Three){1, 2, 3});
  CHECK(t.a == 3 && t.b == 1 && t.c == 2);
  const IntDouble id = CALL(int_double, (IntDouble){4, 5});
  CHECK(id.a == 5 && id.b == 4);
  const Floats f = CALL(floats, (Floats){1, 2, 3});
  CHECK(f.a == 3 && f.b == 2 && f.c == 1);
  const Longs l = CALL(straddle, 1, 2, 3, 4, 5, (Longs){100, 200}, 6);
  CHECK(l.a == 206 && l.b == 115);
  Large original = {{1, 2, 3, 4, 5}, 6};
  const Large changed = CALL(large, -1, original, -300);
  CHECK(changed.a[4] == -296 && changed.tail == 6 && original.a[4] == 5);
  CHECK(CALL(aligned, original, (Aligned){10}) == 16);
  CHECK(CALL(extended, 1, 0x1p-60L, 2) == 1 + 0x1p-59L);
  CHECK(CALL(complex_extended, 1 + 2.0iL) == 1 - 2.0iL);
  CHECK(CALL(complex_float, 1 + 2.0iF, 3 + 4.0i) == 4 + 6.0iF);
  CHECK(CALL(wide, -2, (__int128)1 << 80) == -((__int128)1 << 81));
  CHECK(CALL(quad, 3, 4) == 0.75);
  CHECK(CALL(vector, (Vector){1, 2, 3, 4}, (Vector){5, 6, 7, 8})[3] == 32);
  CHECK(CALL(many, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -5) == 380);
  CHECK(CALL(variadic, 2, "idesl", 1, 2.0, 3.0L, (IntDouble){0, 4}, original) == 116);
  CHECK(CALL(variadic, 1, "ddddddddiiiiiis", 1., 1., 1., 1., 1., 1., 1., 1., 1, 1, 1, 1, 1, 1,
             (IntDouble){0, 1}) == 32767);
}
