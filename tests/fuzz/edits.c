// What tests/fuzz/edits.py edits by default: a little of everything that a function can refer to.
#include <stdio.h>
#include <string.h>

struct point {
  int x, y;
  double weight;
};

struct shape {
  char tag;
  struct point corners[3];
  long (*area)(const struct shape*);
};

extern int level(signed char), record(struct point);
extern void fail(const char*);
extern __thread int depth;
int total = 7;
static const short steps[] = {1, 3, 9, 27, 81};

__attribute__((noinline)) static long area(const struct shape* s) {
  return s->corners[1].x * 13L * s->corners[2].y + s->tag;
}

struct shape unit = {'u', {{0, 0, 1.5}, {4, 0, 0.25}}, area};

static inline int clamp(int value) { return value > 90 ? 90 : value < 12 ? 12 : value; }

int is_keyword(const char* word) { return memcmp(word, "while", 6) == 0; }

int walk(const struct shape* shapes, int count) {
  int sum = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (int i = 0; i < count; ++i) sum += clamp(shapes[i].corners[1].y) + steps[i % 5];
  return sum + depth++;
}

double weigh(struct point p) { return record(p) * p.weight + 2.5; }

void report(int kind) {
  switch (kind) {
    case 0:
      puts("none");
      break;
    case 1:
      total += level(3);
      break;
    case 2:
      printf("%ld\n", area(&unit));
      break;
    case 3:
      total *= 11;
      break;
    case 4:
      depth = 17;
      break;
    default:
      fail("unknown kind");
  }
}

int interpret(const unsigned char* code) {
  static const void* const handlers[] = {&&add, &&stop};
  int value = 5;
add:
  value += level(*code) ^ 21;
  goto* handlers[*code++ & 1];
stop:
  return value;
}
