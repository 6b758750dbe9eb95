// Puts operands into the text of inline asm.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "targets/x86/function_info.h"

namespace dagd::x86 {

// Where an operand is while the asm runs.
struct AsmPlace {
  enum class Kind : uint8_t { kNowhere, kRegister, kNamed, kImmediate, kMemory, kLabel };

  Kind kind = Kind::kNowhere;
  uint32_t bytes = 0;
  Reg reg = kNoReg;   // Or the base of memory.
  int64_t value = 0;  // A number, a label's edge, or what is added to the anchor or the base.
  Anchor anchor = Anchor::kNothing;
  uint32_t index = 0;  // The anchor's.
  uint8_t segment = 0;
  uint32_t operand = kNone;  // Of the instruction, if the allocator picks the register instead.
  std::string name;          // Of a register that the allocator does not know.
};

// Appends `text`, in the IR's notation, to `code`, whose syntax is set.
void AppendAsmText(std::string_view text, std::span<const AsmPlace> places, InlineAsm& code);

}  // namespace dagd::x86
