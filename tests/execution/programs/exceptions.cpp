// Catches, cleanups, filters and rethrows, also through frames that gcc compiled.
// FRONT END: -std=c++14
#include "check.h"

namespace std {
using handler = void (*)();
handler set_unexpected(handler) noexcept;
handler set_terminate(handler) noexcept;
}  // namespace std

void ThroughPeer(void (*function)(int), int argument, int* cleanups);

namespace {

int cleanups;
struct Counted {
  ~Counted() { ++cleanups; }
};
struct Base {
  virtual ~Base() = default;
  int value = 5;
};
struct Derived : Base {};

NOINLINE void Throw(int kind) {
  const Counted counted;
  if (kind == 1) throw 7;
  if (kind == 2) throw Derived();
  if (kind == 3) throw "text";
  if (kind == 4) throw 2.5;
}

NOINLINE int Classify(int kind) {
  try {
    const Counted counted;
    try {
      ThroughPeer(Throw, kind, &cleanups);
    } catch (int value) {
      return value;
    } catch (const char*) {
      throw 30L;
    }
  } catch (const Base& base) {
    return base.value;
  } catch (long value) {
    return value;
  } catch (...) {
    return -1;
  }
  return 0;
}

NOINLINE long TakesMany(long a, long b, long c, long d, long e, long f, long g, long h) {
  Throw(h);
  return a + b + c + d + e + f + g;
}

// More values are live at the landing pad than there are registers that calls preserve.
NOINLINE double KeepsValues(long a, long b, double real) {
  const long c = OPAQUE(a * 2), d = OPAQUE(b * 2), e = OPAQUE(c + d), f = OPAQUE(e + 1);
  long progress = 0;
  for (int kind = 0; kind < 3; ++kind) {
    try {
      progress += 1;
      TakesMany(a, b, c, d, e, f, progress, kind);
      progress += 10;
      Throw(1);
    } catch (int) {
      progress += 100;
    } catch (const Derived&) {
      real *= 2;
    }
  }
  return a + b + c + d + e + f + progress + real;
}

NOINLINE void Filtered(int kind) throw(int, Base) { Throw(kind); }
NOINLINE void Sealed() noexcept { Throw(1); }

NOINLINE int CatchFiltered(int kind) {
  try {
    try {
      Filtered(kind);
    } catch (...) {
      asm volatile("nop");
      throw;
    }
  } catch (int value) {
    return value;
  } catch (const Derived&) {
    return 2;
  }
  return 0;
}

}  // namespace

int main() {
  const int expected[] = {0, 7, 5, 30, -1};
  for (int kind = 0; kind < 5; ++kind) CHECK(Classify(kind) == expected[kind]);
  CHECK(cleanups == 15);
  CHECK(KeepsValues(OPAQUE(1), OPAQUE(2), OPAQUE(0.25)) == 22 + 213 + 0.5);
  std::set_unexpected([] { throw 99; });
  CHECK(CatchFiltered(1) == 7 && CatchFiltered(2) == 2 && CatchFiltered(3) == 99);
  std::set_terminate([] { exit(0); });
  try {
    OPAQUE(static_cast<void (*)()>(Sealed))();
  } catch (...) {
  }
  return 1;
}
