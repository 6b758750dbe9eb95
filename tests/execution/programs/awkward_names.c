// Symbols keep their names, whatever an assembler would take them for. The other module uses them.
#include "check.h"

int rax = 1, offset = 2, Byte = 3, xmm0 = 4, r8d = 5, st = 6;
int spaced __asm__("a name") = 7;
int quoted __asm__("a\"b\\c") = 8;
int digit __asm__("1st") = 9;
int dollar __asm__("$x") = 10;
int größe = 11;
_Thread_local int flat = 12;
int mod(void) { return 13; }
int comma(void) __asm__("f(a, b);#");
int comma(void) { return 14; }
static volatile int si = 15;
static volatile int percent __asm__("%rbx") = 16;
int sum_elsewhere(void);

int main(void) { CHECK(sum_elsewhere() + si + percent == 136); }
