// What selection finds out about a function, for the frame and the listing.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "dagcore/emit/listing.h"
#include "dagcore/machine/inst.h"
#include "targets/x86/isa/opcode_info.h"

namespace dagd::x86 {

// Stands for an instruction's def among the indexes of its sources.
inline constexpr uint32_t kDefOperand = Inst::kSources;

// Where in the text of inline asm the name of a register goes, once it has been allocated.
struct AllocatedAsmOperand {
  size_t position = 0;
  uint32_t operand = 0;
  Slot width = Slot::kR64;
};

// An operand that needs a symbol's or a label's name is a kOperandMark in `text`.
struct InlineAsm {
  std::string text;
  std::vector<ListingOperand> operands;
  // Where in `text` a frame object's address is to go, in order.
  std::vector<std::pair<size_t, Location>> frame_operands;
  std::vector<AllocatedAsmOperand> allocated_operands;  // In order. Never with frame operands.
  bool intel_syntax = false;
  bool clobbers_rbp = false;
};

struct FunctionInfo {
  bool has_calls = false;
  bool needs_frame_pointer = false;
  bool asm_needs_rbp = false;
  bool moves_stack_pointer = false;
  bool uses_wide_vectors = false;
  uint32_t outgoing_bytes = 0;
  uint32_t stack_alignment = 16;
  RegMask result_registers = 0;
  std::vector<InlineAsm> inline_asms;
  std::vector<Range> jump_tables;  // In Function::masks.
  std::vector<PoolConstant> constants;
  std::string constant_bytes;
};

}  // namespace dagd::x86
