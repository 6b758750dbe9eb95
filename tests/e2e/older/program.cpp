// What older LLVMs print in ways that LLVM 22 does not. Returns the number of a failing check.
// For V in 14, 16 and 19, and for clang-V.bc without -S:
//   clang-V -O1 -fno-ident -S -emit-llvm program.cpp -o clang-V.ll
typedef short Shorts __attribute__((vector_size(8)));

extern "C" int absent __attribute__((weak));
alignas(16) int aligned[4];
volatile int three = 3;

struct Shape {
  virtual int Sides() const { return 0; }
};
struct Triangle : Shape {
  int Sides() const override { return three; }
};

__attribute__((noinline)) int SidesOf(const Shape& shape) { return shape.Sides(); }

__attribute__((noinline)) bool IsZero(int x) {
  asm goto("testl %0, %0\njz %l1" : : "r"(x) : "cc" : zero);
  return false;
zero:
  return true;
}

__attribute__((noinline)) long Misalignment(bool shifted) {
  return shifted ? (long)&aligned[1] % 16 + three : ((long)aligned >> 1 & 7) + (&absent != nullptr);
}

__attribute__((noinline)) int Double(Shorts lanes) {
  asm("paddw %0, %0" : "+y"(lanes));
  const int second = lanes[1];
  asm volatile("emms");
  return second;
}

__attribute__((noinline)) void Throw() { throw Triangle(); }

int main() {
  if (SidesOf(Triangle()) != 3 || SidesOf(Shape()) != 0) return 1;
  if (IsZero(three) || !IsZero(three - 3)) return 2;
  if (Misalignment(three == 3) != 7 || Misalignment(three != 3) != 0) return 3;
  if (Double(Shorts{1, (short)three, 0, 0}) != 6) return 4;
  try {
    Throw();
  } catch (const Shape& shape) {
    return shape.Sides() == 3 ? 0 : 5;
  }
  return 6;
}
