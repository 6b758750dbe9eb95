// Weak, common, hidden and internal symbols, aliases and ifuncs resolve as the linker's rules say.
// FRONT END: -fcommon
#include "check.h"

__attribute__((weak)) int replaced_value = 1;
__attribute__((weak)) int replaced(void) { return 1; }
__attribute__((weak)) int kept(void) { return 3; }
extern int absent_value __attribute__((weak));
extern int absent(void) __attribute__((weak));
extern int hidden_absent __attribute__((weak, visibility("hidden")));
int tentative;
long grown[1];
static int same_name = 4;
__attribute__((visibility("hidden"))) extern int hidden_value;
int* part_tentative(void);
int part_same_name(void);

int pair[2] = {5, 6};
extern int pair_alias[2] __attribute__((alias("pair")));
static int seven(void) { return 7; }
int seven_alias(void) __attribute__((alias("seven")));
int weak_alias(void) __attribute__((weak, alias("seven")));

static int (*resolve(void))(void) { return seven; }
int resolved(void) __attribute__((ifunc("resolve")));
static int local_resolved(void) __attribute__((ifunc("resolve")));

int (*const table[])(void) = {replaced, absent, seven_alias};

int main(void) {
  CHECK(replaced_value == 2 && replaced() == 2 && kept() == 3);
  CHECK(&absent_value == 0 && absent == 0 && &hidden_absent == 0);
  CHECK(part_tentative() == &tentative && IS_ALIGNED(grown, 64));
  CHECK(*OPAQUE(&same_name) == 4 && part_same_name() == 40 && hidden_value == 8);
  CHECK(OPAQUE(&pair_alias[1]) == &pair[1]);
  CHECK(seven_alias() == 7 && weak_alias() == 70);
  CHECK(resolved() == 7 && local_resolved() == 7 && OPAQUE(&resolved)() == 7);
  CHECK(table[OPAQUE(0)]() == 2 && table[OPAQUE(1)] == 0 && table[OPAQUE(2)]() == 7);
}
