// C++: classes, templates, namespaces, lambdas and exceptions.
// RUN: session="$(dirname %s)/inputs/session.sh %s %t"
// RUN: $session obj -O0 -g -fstandalone-debug | FileCheck %s
// RUN: $session obj -O2 -g | FileCheck %s
// RUN: $session asm -O2 -gdwarf-4 | FileCheck %s

volatile int sink;

namespace zoo {
enum class Diet : unsigned char { kPlants = 1, kMeat = 200 };
int keepers = 4;

struct Animal {
  virtual int Legs() const { return 0; }
  static constexpr int kEyes = 2;
  static int count;
  Diet diet = Diet::kMeat;
};
int Animal::count = 12;

template <typename T, int N>
struct Pack : virtual Animal {
  __attribute__((noinline)) int Legs() const override {
    sink = ages[0];  // @in_method
    return 4 * N;
  }
  T ages[N] = {7, 8};
  T Pack::* chosen = nullptr;
};
}  // namespace zoo

__attribute__((noinline)) void Raise(int code) { throw code; }

__attribute__((noinline)) int Count(const zoo::Animal& animal, int extra) {
  using namespace zoo;  // NOLINT(google-build-using-namespace): gdb is to follow it.
  const auto add = [&animal, extra](int more) __attribute__((always_inline)) {
    return animal.Legs() + extra + more;
  };
  const int legs = add(sink);
  try {
    Raise(legs);
  } catch (int caught) {
    sink = caught;
    sink = caught + legs;  // @in_handler
  }
  return legs;
}

int main(int argc, char** /*argv*/) {
  zoo::Pack<short, 2> pack;
  sink = Count(pack, argc + 100);
}

// GDB: break @in_method
// GDB: run
// GDB: print *this
// CHECK: {<zoo::Animal> = {static count = 12, {{.*}}static kEyes = 2, diet = zoo::Diet::kMeat}, {{.*}}, ages = {7, 8}, chosen = NULL}
// GDB: backtrace
// CHECK: #0 zoo::Pack<short, 2>::Legs (this=0x
// CHECK: operator()(int) const (this={{.*}}, more={{0|<optimized out>}}) at {{.*}}objects.cc:37
// CHECK-NEXT: Count (animal=..., extra={{(extra@entry=)?}}101) at {{.*}}objects.cc:39
// GDB: ptype this
// CHECK: zoo::Pack<short, 2> [with T = short] : public virtual zoo::Animal {
// CHECK: virtual int Legs(void) const;

// GDB: delete
// GDB: break @in_handler
// GDB: continue
// GDB: print caught
// CHECK: = 109
// GDB: print legs
// CHECK: = 109
// GDB: print keepers
// CHECK: = 4
// GDB: print animal.Legs()
// CHECK: = 8
