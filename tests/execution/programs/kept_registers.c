// Conventions that keep more registers than C does, checked by a caller in assembly.
#include "check.h"

typedef struct {
  long general[3];  // rsi, rdi, r8
  long vectors[16][2];
} Registers;

// Calls `function` with these values in the registers, and puts back what they hold after it.
void CallWith(Registers* registers, void* function);
asm(".intel_syntax noprefix\n.text\n"
    "CallWith: push rbx; sub rsp, 32; mov rbx, rdi; mov rax, rsi\n"
    "mov rsi, [rbx]; mov rdi, [rbx + 8]; mov r8, [rbx + 16]\n"
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "movups xmm\\n, [rbx + 24 + 16 * \\n]\n.endr\n"
    "call rax\n"
    "mov [rbx], rsi; mov [rbx + 8], rdi; mov [rbx + 16], r8\n"
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "movups [rbx + 24 + 16 * \\n], xmm\\n\n.endr\n"
    "add rsp, 32; pop rbx; ret\n.att_syntax");

NOINLINE static void Overwrite(void) {
  asm volatile(
      "xor %%esi, %%esi; xor %%edi, %%edi; xor %%r8d, %%r8d\n"
      ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\npxor %%xmm\\n, %%xmm\\n\n.endr" ::
          : "rsi", "rdi", "r8", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
            "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

static volatile double number = 3;

__attribute__((ms_abi)) static void Windows(void) { Overwrite(); }
__attribute__((preserve_all)) static void All(void) { Overwrite(); }
__attribute__((preserve_all)) static void Leaf(void) { number = number * number + 1; }
__attribute__((preserve_all)) static double Returns(double x) {
  Overwrite();
  return x;
}

static void Check(void* function, int general, int first_vector) {
  Registers before = {{11, 12, 13}};
  for (int i = 0; i < 32; ++i) before.vectors[i / 2][i % 2] = 100 + i;
  Registers after = before;
  CallWith(&after, function);
  CHECK(memcmp(before.general, after.general, 8 * general) == 0);
  CHECK(memcmp(before.vectors[first_vector], after.vectors[first_vector],
               16 * (16 - first_vector)) == 0);
}

int main(void) {
  Check(Windows, 2, 6);
  Check(All, 3, 0);
  Check(Leaf, 3, 0);
  Check(Returns, 3, 1);
  CHECK(number == 10);
  CHECK(OPAQUE(&Returns)(2.5) == 2.5);
  return 0;
}
