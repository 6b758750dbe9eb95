// A library whose default symbols are dso_local links, and uses its own definitions.
#include "check.h"

int own(void) { return 1000; }
int library_sum(void);

int main(void) { CHECK(library_sum() == 1 + 20 + 20 + 1); }
