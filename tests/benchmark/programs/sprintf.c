// stb_sprintf on integers, floats and strings.
#define STB_SPRINTF_IMPLEMENTATION
#include <stb/stb_sprintf.h>

#include "driver.h"

enum { kRounds = 2700000 };

int main(void) {
  static const char* const kWords[] = {"select", "legalize", "a", "register allocation"};
  char line[512];
  for (int i = 0; i < kRounds; ++i) {
    const int number = (int)Random() >> (i % 31);
    const unsigned long long wide = (unsigned long long)Random() << (i % 33);
    MixBytes(line, stbsp_snprintf(line, sizeof line, "%d|%08x|%-12llu|%'d|%10.5s|%c", -number,
                                  number, wide, number, kWords[i % 4], 'a' + i % 26));
  }
  Report("integers");
  for (int i = 0; i < kRounds; ++i) {
    const double numerator = Random();
    const double value = numerator / (1 + (Random() >> (i % 31)));
    MixBytes(line, stbsp_snprintf(line, sizeof line, "%f %.3e %g %a %$.2f", value, -value,
                                  1 / (value + 1), value, value));
  }
  Report("floats");
  return 0;
}
