// Explicit sections gather their members, retained ones survive collection, and constants are
// really read-only.
// LINK: -Wl,--gc-sections
#include "check.h"

#define ENTRY __attribute__((section("registry"), used, retain))
ENTRY static int first = 1;
ENTRY static int zero = 0;
ENTRY int third = 20;
extern int __start_registry[], __stop_registry[];

__attribute__((section("own_code"))) NOINLINE int placed(int x) { return x + 1; }
extern char __start_own_code[], __stop_own_code[];

__attribute__((section(".bss.cleared"))) int cleared[100];
__attribute__((section(".data.set"), aligned(4096))) int page = 5;
__attribute__((cold)) NOINLINE int rarely(int x) { return x * 2; }
__attribute__((hot, aligned(256))) NOINLINE int often(int x) { return x * 3; }

#pragma clang section data = "by_pragma"
int pragma_value = 6;
#pragma clang section data = ""
extern int __start_by_pragma[];

const int constant = 9;
const char* const relocated[] = {"a", "b"};
int writable = 1;

int pipe(int[2]);
long read(int, void*, size_t);
long write(int, const void*, size_t);

// The kernel reports what a store would crash on.
static int is_writable(const void* address) {
  int ends[2];
  CHECK(pipe(ends) == 0 && write(ends[1], address, 1) == 1);
  return read(ends[0], OPAQUE((void*)address), 1) == 1;
}

int main(void) {
  int sum = 0;
  for (int* entry = __start_registry; entry != __stop_registry; ++entry) sum += *entry;
  CHECK(sum == 21 && __stop_registry - __start_registry == 3);
  CHECK(OPAQUE((char*)placed) >= __start_own_code && OPAQUE((char*)placed) < __stop_own_code);
  CHECK(placed(OPAQUE(1)) + rarely(OPAQUE(1)) + often(OPAQUE(1)) == 7 && IS_ALIGNED(often, 256));
  CHECK(cleared[OPAQUE(99)] == 0 && page == 5 && IS_ALIGNED(&page, 4096));
  CHECK(OPAQUE(&pragma_value) == __start_by_pragma);
  CHECK(is_writable(&writable) && !is_writable(&constant) && !is_writable("text"));
  CHECK(!is_writable(relocated) && relocated[OPAQUE(1)][0] == 'b');
}
