// What the constraint letters and register names of inline asm allow.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "targets/x86/isa/opcodes.h"

namespace dagd::x86 {

struct AsmConstraint {
  explicit AsmConstraint(std::string_view codes);

  // The number that a constant of `bits` bits stands for, if it is allowed.
  std::optional<int64_t> AsImmediate(uint64_t value, uint32_t bits) const;

  RegMask registers = 0;
  bool is_pair = false;  // Two parts go in rax and rdx.
  bool memory = false;
  bool address = false;  // The value is the address of a memory operand.
  bool symbol = false;
  std::string ranges;  // The letters that take a number.
  std::optional<Condition> flag;
  bool x87 = false;
  std::optional<uint32_t> x87_depth;
  // A register that the allocator does not know, as "k2" or "xmm20"; or "k" or "mm" for any.
  std::string foreign;

 private:
  void AddLetter(char letter);
  void AddNamed(std::string_view name);
};

// By its name in "jne" and the like.
std::optional<Condition> ConditionNamed(std::string_view name);

}  // namespace dagd::x86
