// Constructors run by priority across modules, and destructors in the opposite order.
#include "check.h"

void _exit(int);
static char trace[16];
static volatile int length;

void note(char step) { trace[length++] = step; }

__attribute__((constructor)) static void plain(void) { note('d'); }
__attribute__((constructor)) static void next_plain(void) { note('e'); }
__attribute__((constructor(1000))) static void later(void) { note('c'); }
__attribute__((constructor(101))) static void first(void) { note('a'); }
__attribute__((destructor)) static void early_end(void) { note('x'); }
__attribute__((destructor(101))) static void last(void) { _exit(strcmp(trace, "abcdemxy") != 0); }

int main(void) {
  note('m');
  return 1;
}
