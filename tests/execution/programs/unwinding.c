// The unwind tables are right at every instruction: the program single-steps through prologues,
// epilogues and odd frames, and at each step the unwinder must reach main's frame.
#include <signal.h>
#include <unwind.h>

#include "check.h"

void trace_call(long (*function)(long), long argument);
extern char trace_return[];
static volatile int steps, lost;

static _Unwind_Reason_Code look(struct _Unwind_Context* context, void* found) {
  if (_Unwind_GetIP(context) != (size_t)trace_return) return _URC_NO_REASON;
  // The peer puts this in rbx, which is 3 to DWARF.
  *(int*)found = _Unwind_GetGR(context, 3) == 0x1234;
  return _URC_END_OF_STACK;
}

static void on_step(int signal) {
  int found = 0;
  _Unwind_Backtrace(look, &found);
  ++steps;
  lost += !found;
}

NOINLINE static long leaf(long x) { return OPAQUE(x) + 1; }

NOINLINE static long on_stack(long a, long b, long c, long d, long e, long f, long g, long h) {
  return leaf(a) + b + c + d + e + f + g * h;
}

NOINLINE static long dynamic(long x) {
  volatile char bytes[x];
  _Alignas(64) volatile long aligned = x;
  bytes[0] = 1;
  return leaf(aligned) + bytes[0];
}

NOINLINE static long large(long x) {
  volatile char bytes[70000];
  bytes[x] = 2;
  if (x == 1) return leaf(x);
  return leaf(bytes[x]) + x;
}

static long all(long x) {
  if (x == 0) return 0;
  const long a = leaf(x), b = leaf(a), c = dynamic(b), d = large(c), e = large(OPAQUE(1));
  return on_stack(a, b, c, d, e, x, a + b, c + d) + a + b + c + d + e;
}

int main(void) {
  signal(SIGTRAP, on_step);
  trace_call(all, 0);
  trace_call(all, 5);
  CHECK(steps > 50 && lost == 6);  // Each trace takes three steps in the peer, after the return.
}
