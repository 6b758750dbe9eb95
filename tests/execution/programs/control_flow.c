// Jump tables, computed gotos, and branches on both sides of the short form's reach.
#include "check.h"

static volatile int sink;

NOINLINE static int dense(int x) {
  switch (x) {
    case -2:
      sink += 1;
      return 10;
    case -1:
      sink ^= 2;
      return 11;
    case 0:
      sink *= 3;  // Falls through.
    case 1:
      sink -= 4;
      return 13;
    case 3:
      sink |= 5;
      return 14;
    case 4:
      sink &= 6;
      return 15;
    case 1000000:
      return 16;
    default:
      return -1;
  }
}

NOINLINE static int interpret(const char* code) {
  static const void* const handlers[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto* handlers[(int)*code++];
add:
  ++value;
  goto* handlers[(int)*code++];
twice:
  value *= 2;
  goto* handlers[(int)*code++];
stop:
  return value;
}

NOINLINE static int by_distance(int index) {
  static const int distances[] = {&&first - &&first, &&second - &&first};
  goto*(&&first + distances[index]);
first:
  return sink = 1;
second:
  return sink + 2;
}

#define TWICE(x) x x
#define STEP sink = sink + 1;
#define LOOP(body)                      \
  for (int i = 0; i < OPAQUE(2); ++i) { \
    if (sink >= 0) {                    \
      body                              \
    }                                   \
  }

NOINLINE static int reaches(void) {
  sink = 0;
  LOOP(TWICE(TWICE(STEP)))
  LOOP(TWICE(TWICE(TWICE(STEP))))
  LOOP(TWICE(TWICE(TWICE(STEP))) STEP)
  LOOP(TWICE(TWICE(TWICE(TWICE(STEP)))) LOOP(TWICE(TWICE(TWICE(TWICE(TWICE(STEP)))))))
  return sink;
}

int main(void) {
  const int expected[] = {-1, 10, 11, 13, 13, -1, 14, 15, -1};
  for (int x = -3; x <= 5; ++x) CHECK(dense(x) == expected[x + 3]);
  CHECK(dense(OPAQUE(1000000)) == 16 && dense(OPAQUE(-2147483647 - 1)) == -1);
  CHECK(interpret(OPAQUE((const char*)"\1\2\1\2\2")) == 12);
  CHECK(by_distance(OPAQUE(0)) == 1 && by_distance(OPAQUE(1)) == 3);
  CHECK(reaches() == 2 * (4 + 8 + 9 + 16 + 2 * 32));
}
