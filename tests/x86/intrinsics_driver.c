// Calls each pair of functions that intrinsics_test.py wrote, and compares what they store.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kBytes = 512, kRuns = 40 };
typedef void Function(char* memory, void* bytes, void* small, void* floats, void* doubles);

static struct {
  _Alignas(64) char memory[kBytes];
  unsigned char bytes[kBytes];
  long small[kBytes / 8];
  float floats[kBytes / 4];
  double doubles[kBytes / 8];
} runs[kRuns];

// The only NaN is the one that the CPU makes, so the order of operands does not show in a payload.
static double random_number(void) {
  static const double kSpecial[] = {0, -0.0, 1, 2.5, -NAN, INFINITY, -INFINITY, 1e-40, 3e9, -1e19};
  if (rand() % 3 == 0) return kSpecial[rand() % (sizeof kSpecial / sizeof *kSpecial)];
  return (rand() - RAND_MAX / 2) / (rand() % 100000 + 0.3);
}

static void fill(void) {
  for (int run = 0; run < kRuns; ++run) {
    for (int i = 0; i < kBytes; ++i) {
      runs[run].memory[i] = rand();
      runs[run].bytes[i] = run % 4 == 0 && rand() % 8 != 0 ? 0 : rand();
      runs[run].small[i / 8] = run % 2 == 0 ? rand() % 70 : rand() * 0x100010001L & 0x1f0013001f;
      runs[run].floats[i / 4] = random_number();
      runs[run].doubles[i / 8] = random_number();
    }
  }
}

static int differs(Function* ours, Function* theirs, const char* name) {
  for (int run = 0; run < kRuns; ++run) {
    _Alignas(64) char memory[2][kBytes];
    for (int side = 0; side < 2; ++side) {
      memcpy(memory[side], runs[run].memory, kBytes);
      (side == 0 ? ours : theirs)(memory[side] + kBytes / 2, runs[run].bytes, runs[run].small,
                                  runs[run].floats, runs[run].doubles);
    }
    if (memcmp(memory[0], memory[1], kBytes) != 0) {
      fprintf(stderr, "%s differs\n", name);
      return 1;
    }
  }
  return 0;
}

int main(void) {
  int faults = 0;
  fill();
#define CASE(name, intrinsic)          \
  Function ours_##name, theirs_##name; \
  faults += differs(ours_##name, theirs_##name, #name " " intrinsic);
#include "cases.inc"
  return faults != 0;
}
