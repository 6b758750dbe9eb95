// The less common kinds of asm operand, and running short of registers.
#include "check.h"

typedef float Floats __attribute__((vector_size(16)));
typedef short Shorts __attribute__((vector_size(8)));
struct Large {
  long words[5];
};
static __thread int per_thread = 3;
static int table[4] = {1, 2, 3, 4};

#define KEEP(value) __asm__ volatile("" : "+r,m"(value) : : "memory")
#define USE(value) __asm__ volatile("" : : "r,m"(value) : "memory")

__attribute__((naked)) static long naked_sum(long a, long b) {
  __asm__("leaq (%rdi,%rsi), %rax\nret");
}

static int called;
static void count_call(void) { called += IS_ALIGNED(__builtin_frame_address(0), 16); }

NOINLINE static int classify(int x) {
  int doubled;
  __asm__ goto("leal (%1,%1), %0\ncmpl $5, %1\njl %l[low]\njg %l[high]"
               : "=&r"(doubled)
               : "r"(x)
               : "cc"
               : low, high);
  return doubled;
low:
  return doubled + 100;
high:
  return doubled + 1000;
}

NOINLINE static int unique_label(int x) {
  __asm__("jmp .Lover%=\nud2\n.Lover%=: incl %0" : "+r"(x) : : "cc");
  return x;
}

// Only two registers are left, so some inputs go to memory.
NOINLINE static long crowded(long a, long b, long c, long d) {
  __asm__("addq %1, %0\naddq %2, %0\naddq %3, %0\nxorl %%ebx, %%ebx\nxorl %%esi, %%esi"
          : "+&r"(a)
          : "rm"(b), "rm"(c), "rm"(d)
          : "rbx", "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "cc");
  return a + b;
}

NOINLINE static int without_rbp(int length) {
  volatile int numbers[length];
  numbers[0] = length;
  __asm__ volatile("jmp .Lover%=\n.Lover%=: xorl %%ebp, %%ebp" : : : "rbp", "cc");
  return numbers[0] + length;
}

static void check_x87(void) {
  long double root;
  __asm__("fsqrt" : "=t"(root) : "0"(OPAQUE(16.0L)));
  CHECK(root == 4);
  // Ten rounds would overflow the stack if one left anything on it.
  for (int i = 0; i < OPAQUE(10); ++i) {
    double scaled, sine, cosine;
    float sum;
    long rounded;
    __asm__("fscale" : "=t"(scaled) : "0"(3.0), "u"((double)i));
    __asm__("fsubp" : "=t"(root) : "0"(5.0L), "u"(2.0L) : "st(1)");
    __asm__("fsincos" : "=t"(cosine), "=u"(sine) : "0"(0.0));
    __asm__("fadd %2, %0" : "=&t"(sum) : "0"(1.5f), "f"(2.0L));
    __asm__("fistpq %0" : "=m"(rounded) : "t"(7.25) : "st");
    CHECK(scaled == 3 << i && root == 3 && cosine == 1 && sine == 0 && sum == 3.5f && rounded == 7);
  }
}

static void check_banks(void) {
  unsigned bits;
  __asm__("movl %1, %0" : "=r"(bits) : "r"(OPAQUE(1.0f)));
  CHECK(bits == 0x3f800000);
  double negated = OPAQUE(2.0);
  __asm__("btcq $63, %0" : "+r"(negated) : : "cc");
  CHECK(negated == -2);
  long twice = OPAQUE(1L << 40);
  __asm__("paddq %0, %0" : "+x"(twice));
  CHECK(twice == 1L << 41);
  Floats floats = {1, 2, 3, 4};
  __asm__("addps %1, %0" : "+Yz"(floats) : "xm"((Floats){10, 20, 30, 40}));
  CHECK(floats[0] == 11 && floats[3] == 44);
  Shorts shorts = {1, 2, 3, 4};
  __asm__("paddw %0, %0" : "+y"(shorts));
  __asm__ volatile("emms");
  CHECK(shorts[0] == 2 && shorts[3] == 8);
  unsigned __int128 product;
  __asm__("mulq %2" : "=A"(product) : "a"(1UL << 63), "r"(6UL) : "cc");
  CHECK(product == (unsigned __int128)3 << 64);
}

static void check_memory(void) {
  long pair[2] = {OPAQUE(1), 2};
  long second;
  __asm__("movq %H1, %0" : "=r"(second) : "o"(pair));
  CHECK(second == 2);
  _Alignas(64) int aligned = 4;
  __asm__("addl $1, %0\naddl $1, %1\naddl $1, %2"
          : "+m"(aligned), "+m"(per_thread), "+m"(table[OPAQUE(2)])
          :
          : "cc");
  CHECK(aligned == 5 && per_thread == 4 && table[2] == 4);
  int either = OPAQUE(6);
  __asm__("negl %0" : "+g"(either) : : "cc");
  CHECK(either == -6);
  __asm__("movl %a1, %0" : "=r"(either) : "p"(OPAQUE(&table[0]) + 1), "m"(table));
  CHECK(either == 2);
  void *self, *first;
  __asm__("movq %%fs:0, %0" : "=r"(self));
  __asm__("movq %1, %0" : "=r"(first) : "m"(*(void* __seg_fs*)OPAQUE(0L)));
  CHECK(self == first);

  struct Large large = {{1, 2, 3, 4, 5}};
  long double extended = 1.5L;
  __int128 wide = (__int128)1 << 100;
  Floats floats = {1, 2, 3, 4};
  KEEP(extended);
  KEEP(wide);
  KEEP(floats);
  KEEP(large);
  USE(large);
  USE(extended);
  USE(wide);
  USE(floats);
  CHECK(large.words[4] == 5 && extended == 1.5L && wide >> 100 == 1 && floats[2] == 3);
}

int main(void) {
  CHECK(naked_sum(2, 3) == 5);
  CHECK(classify(OPAQUE(1)) == 102 && classify(OPAQUE(5)) == 10 && classify(OPAQUE(9)) == 1018);
  CHECK(unique_label(OPAQUE(1)) == 2);
  CHECK(crowded(OPAQUE(1), OPAQUE(20), OPAQUE(300), OPAQUE(4000)) == 4341);
  CHECK(without_rbp(OPAQUE(3)) == 6);

  long x = OPAQUE(1L);
  __asm__("shlq %1, %0\naddq $%n2, %0\nandq %3, %0" : "+r"(x) : "J"(40), "K"(-7), "L"(0xff) : "cc");
  CHECK(x == 7);
  __asm__("addq %1, %0" : "+r"(x) : "g"(1L << 50) : "cc");
  CHECK(x == (1L << 50) + 7);
  register long r9 __asm__("r9") = OPAQUE(8L);
  __asm__("movq %%r9, %0\nincq %%r9" : "=&r"(x), "+r"(r9) : : "cc");
  CHECK(x == 8 && r9 == 9);
  int less, different;
  __asm__("cmpq %2, %3" : "=@ccl"(less), "=@ccne"(different) : "r"(x), "r"(OPAQUE(-1L)));
  CHECK(less == 1 && different == 1);
  __asm__ volatile(
      "movq %%rsp, %%rbx\nsubq $128, %%rsp\nandq $-16, %%rsp\ncall %P0\nmovq %%rbx, %%rsp"
      :
      : "i"(count_call)
      : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
  CHECK(called == 1);
  check_x87();
  check_banks();
  check_memory();
}
