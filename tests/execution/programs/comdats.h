#include "check.h"

inline int constructions;
struct Once {
  Once() { constructions = OPAQUE(constructions) + 1; }
};
inline Once once;
template <typename T>
struct Holder {
  static Once member;
};
template <typename T>
Once Holder<T>::member;
inline volatile int seed = 4;
inline thread_local int per_thread = seed;

NOINLINE inline int& Counter() {
  static int count = OPAQUE(10);
  return count;
}

// Its jump table and exception table are dropped with each spare copy.
NOINLINE inline int Tabled(int x) {
  try {
    switch (x) {
      case 0:
        return Counter() + 1;
      case 1:
        return Counter() * 2;
      case 2:
        return Counter() - 3;
      case 3:
        throw 4;
      case 4:
        return Counter() / 5;
    }
  } catch (int value) {
    return value;
  }
  return -1;
}

struct Shape {
  virtual ~Shape() = default;
  virtual int Sides() const { return 0; }
};
struct Named {
  virtual int Letters() const { return 1; }
};
struct Square : Named, virtual Shape {
  int Sides() const override { return 4; }
  int Letters() const override { return 6; }
};

struct View {
  void* counter;
  void* function;
  void* member;
  void* per_thread;
};
static View Look() {
  return {&Counter(), reinterpret_cast<void*>(Tabled), &Holder<int>::member, &per_thread};
}
