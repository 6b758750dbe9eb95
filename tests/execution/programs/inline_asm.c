// Constraints, modifiers, labels, asm goto, and what asm statements share with module asm.
#include "check.h"

__asm__(
    ".att_syntax\n"
    ".macro add_twice amount, to\n.rept 2\naddl $\\amount, \\to\n.endr\n.endm\n"
    ".text\n.globl written_in_asm\nwritten_in_asm: leal 1(%rdi), %eax\nret\n"
    ".data\n.globl asm_value\nasm_value: .long 77\n");
int written_in_asm(int);
extern int asm_value;
static int counter = 5;
extern const int __start_marks[], __stop_marks[];

NOINLINE static int is_zero(int x) {
  __asm__ goto("testl %0, %0\njz %l1\n.fill 200, 1, 0x90" : : "r"(x) : "cc" : zero);
  return 0;
zero:
  return 1;
}

NOINLINE static long keeps_registers(long a, long b) {
  __asm__ volatile("xorl %%ebx, %%ebx\nxorl %%r12d, %%r12d\nxorl %%edi, %%edi"
                   :
                   :
                   : "rbx", "r12", "rdi", "cc");
  return a - b;
}

int main(void) {
  CHECK(written_in_asm(1) == 2 && asm_value == 77);
  int x = OPAQUE(1);
  __asm__("add_twice 3, %0" : "+r"(x) : : "cc");
  CHECK(x == 7);
  __asm__("addl %1, %0" : "+m"(counter) : "ir"(10) : "cc");
  CHECK(counter == 15);

  unsigned long low, high;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(1UL << 63), "rm"(OPAQUE(6UL)) : "cc");
  CHECK(low == 0 && high == 3);
  unsigned short halves = 0x1234;
  __asm__("addb %b0, %h0" : "+Q"(halves) : : "cc");
  CHECK(halves == 0x4634);
  _Bool carry;
  __asm__("addq %2, %0" : "+r"(high), "=@ccc"(carry) : "e"(-1L));
  CHECK(carry && high == 2);
  double root;
  __asm__("sqrtsd %1, %0" : "=x"(root) : "x"(OPAQUE(9.0)));
  CHECK(root == 3);

  int sum;
  __asm__("xorl %0, %0\n1: addl %1, %0\ndecl %1\njnz 1b\njmp .Lend%=\nud2\n.Lend%=:"
          : "=&r"(sum), "+r"(x)
          :
          : "cc");
  CHECK(sum == 28);
  int* address;
  __asm__("leaq %c1(%%rip), %0" : "=r"(address) : "i"(&counter));
  CHECK(address == &counter);
  __asm__ volatile(".intel_syntax noprefix\nmov eax, 12\n.att_syntax" : "=a"(x));
  CHECK(x == 12);
  __asm__ volatile(".pushsection marks, \"aR\"\n.balign 4\n.long %c0\n.popsection" : : "i"(33));
  CHECK(__stop_marks - __start_marks == 1 && __start_marks[0] == 33);
  CHECK(is_zero(OPAQUE(0)) && !is_zero(OPAQUE(4)));
  CHECK(keeps_registers(OPAQUE(9), OPAQUE(4)) == 5);
}
