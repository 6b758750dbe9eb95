// Runs the functions of flow_functions.py and prints a hash for each. It also steps through them,
// and checks at each instruction that the unwinder finds the caller and its registers.

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unwind.h>

#include <bit>

constexpr int kAreaBytes = 128;
constexpr int kRuns = 24;
constexpr int kSteppedRuns = 2;
constexpr int kMaxSteps = 300;
constexpr uint64_t kTrapFlag = 0x100;

using Case = uint64_t (*)(uint64_t);

extern "C" {
extern const Case entries[];
extern const char cases_begin[] asm("__start_cases");
extern const char cases_end[] asm("__stop_cases");
extern const char after_case[];
alignas(32) uint8_t shared[kAreaBytes];
alignas(32) uint8_t near[kAreaBytes];
alignas(32) thread_local uint8_t own[kAreaBytes];

// Calls `function` with `flags` set and its DWARF number in each callee-saved register.
uint64_t Enter(uint64_t seed, Case function, uint64_t flags);
// Takes every register that a callee may take.
void Scramble();
}

asm(R"(
  .text
Enter:
  .cfi_startproc
  .irp r, rbx, rbp, r12, r13, r14, r15
  push %\r
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %\r, 0
  .endr
  push %rax
  .cfi_adjust_cfa_offset 8
  mov $3, %ebx
  mov $6, %ebp
  .irp n, 12, 13, 14, 15
  mov $\n, %r\n
  .endr
  pushf
  or %rdx, (%rsp)
  popf
  call *%rsi
after_case:
  lea -63(%rbx, %rbp), %rcx
  .irp n, 12, 13, 14, 15
  add %r\n, %rcx
  .endr
  jz 1f
  ud2
1:
  .irp r, rcx, r15, r14, r13, r12, rbp, rbx
  pop %\r
  .endr
  ret
  .cfi_endproc
Scramble:
  .irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  mov $-77, %\r
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  pcmpeqd %xmm\n, %xmm\n
  .endr
  ret
)");

namespace {

uint64_t hash;
volatile int steps_left;
bool is_stepping;

uint64_t Mix(uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^= hash >> 29;
}

[[noreturn]] void Die(const char* reason, uintptr_t address) {
  fprintf(stderr, "%s at %#lx\n", reason, address);
  _Exit(1);
}

_Unwind_Reason_Code VisitFrame(_Unwind_Context* frame, void* found) {
  if (_Unwind_GetIP(frame) != reinterpret_cast<uintptr_t>(after_case)) return _URC_NO_REASON;
  bool right = true;
  constexpr int kCalleeSaved[] = {3, 6, 12, 13, 14, 15};
  for (const int reg : kCalleeSaved) right &= _Unwind_GetGR(frame, reg) == uintptr_t(reg);
  *static_cast<bool*>(found) = right;
  return _URC_END_OF_STACK;
}

void Step(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto* next = std::bit_cast<const char*>(registers[REG_RIP]);
  steps_left = steps_left - 1;
  if (next == after_case || steps_left == 0) registers[REG_EFL] &= ~kTrapFlag;
  if (next < cases_begin || next >= cases_end) return;
  bool found = false;
  _Unwind_Backtrace(VisitFrame, &found);
  if (!found) Die("wrong unwind information", next - cases_begin);
}

}  // namespace

extern "C" uint64_t Observe(uint64_t value) {
  if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16 != 0) {
    Die("a misaligned stack", static_cast<const char*>(__builtin_return_address(0)) - cases_begin);
  }
  Scramble();
  return Mix(value);
}

extern "C" uint64_t MayThrow(uint64_t value) {
  if (Observe(value) % 4 == 0 && !is_stepping) throw 0;
  return hash;
}

extern "C" void Fill(uint8_t* area, uint64_t alignment) {
  if (reinterpret_cast<uintptr_t>(area) % alignment != 0) Die("a misaligned alloca", alignment);
  for (int i = 0; i < kAreaBytes; i += 8) {
    const uint64_t word = Mix(i);
    __builtin_memcpy(area + i, &word, sizeof word);
  }
}

// With any argument, it steps.
int main(int argc, char**) {
  struct sigaction action = {};
  action.sa_sigaction = Step;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  uint8_t* const areas[] = {shared, near, own};
  for (const Case* function = entries; *function != nullptr; ++function) {
    hash = 1;
    for (int run = 0; run < kRuns; ++run) {
      for (uint8_t* area : areas) Fill(area, 1);
      is_stepping = run < kSteppedRuns;
      steps_left = kMaxSteps;
      const uint64_t seed = run % 3 == 2 ? run / 3 - 2 : hash;
      try {
        Mix(Enter(seed, *function, is_stepping && argc > 1 ? kTrapFlag : 0));
      } catch (int) {
        Mix(0);
      }
      for (const uint8_t* area : areas) {
        for (int i = 0; i < kAreaBytes; ++i) Mix(area[i]);
      }
    }
    printf("%lx\n", hash);
    fflush(stdout);
  }
}
